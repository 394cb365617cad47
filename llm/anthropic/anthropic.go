// Package anthropic speaks Anthropic's Messages API, with prompt caching and
// signed thinking. It reads no environment variables; package connect does.
package anthropic

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/hardy/hardy/llm"
)

// Model is an [llm.Model] that speaks the Messages API.
// It is safe for concurrent use once its fields are set.
type Model struct {
	Name    string // of the model, such as "claude-sonnet-4-5"
	APIKey  string `json:"-"` // sent as x-api-key, if set
	BaseURL string // default "https://api.anthropic.com/v1"; it may have a query

	// HTTPClient defaults to one that is shared by all the wire clients.
	HTTPClient *http.Client

	// Header is added to each request, and replaces headers of the same name.
	Header http.Header `json:"-"`

	// Extra is merged into the body of each request: objects member by
	// member, while any other value replaces the client's and nil removes it.
	Extra map[string]any

	// StallTimeout is how long the server may stay silent before the call
	// fails as transient. The default is ten minutes; negative is no limit.
	StallTimeout time.Duration

	Provider  string     // default "anthropic"
	Window    int        // the context window in tokens, if known
	MaxOutput int        // the model's output limit, if known
	Price     *llm.Price // nil is unpriced

	NoCache   bool // do not mark the prompt for caching
	CacheHour bool // keep the cache for an hour, not five minutes; writes cost more
}

// Info implements [llm.Model].
func (m *Model) Info() llm.Info {
	return llm.Info{Provider: cmp.Or(m.Provider, "anthropic"), Name: m.Name, Window: m.Window, MaxOutput: m.MaxOutput, Price: m.Price}
}

// Format prints "provider/name" for every verb, so that no key is shown.
func (m Model) Format(f fmt.State, _ rune) { fmt.Fprint(f, m.Info()) }

// Generate implements [llm.Model].
func (m *Model) Generate(ctx context.Context, req *llm.Request) (*llm.Response, error) {
	return nil, &llm.Error{Kind: llm.Invalid, Message: "not implemented"}
}
