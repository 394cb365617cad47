package wire_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/llm/anthropic"
	"github.com/hardy/hardy/llm/gemini"
	"github.com/hardy/hardy/llm/llmtest"
	"github.com/hardy/hardy/llm/openai"
)

// The plumbing is tested through the four clients, as their users meet it.

type config struct {
	url, key string
	client   *http.Client
	header   http.Header
	extra    map[string]any
	stall    time.Duration
	window   int
	noCache  bool
}

type client struct {
	name string
	make func(config) llm.Model
}

func chat(name string, q openai.Quirks) client {
	return client{name, func(c config) llm.Model {
		return &openai.Chat{
			Name: name, BaseURL: c.url, APIKey: c.key, HTTPClient: c.client, Header: c.header, Extra: c.extra,
			StallTimeout: c.stall, Window: c.window, NoCache: c.noCache, Quirks: q,
		}
	}}
}

var protocols = []client{
	chat("chat", openai.Quirks{}),
	{"responses", func(c config) llm.Model {
		return &openai.Responses{
			Name: "gpt-5", BaseURL: c.url, APIKey: c.key, HTTPClient: c.client, Header: c.header, Extra: c.extra,
			StallTimeout: c.stall, Window: c.window, NoCache: c.noCache,
		}
	}},
	{"anthropic", func(c config) llm.Model {
		return &anthropic.Model{
			Name: "claude-sonnet-4-5", BaseURL: c.url, APIKey: c.key, HTTPClient: c.client, Header: c.header, Extra: c.extra,
			StallTimeout: c.stall, Window: c.window, NoCache: c.noCache,
		}
	}},
	{"gemini", func(c config) llm.Model {
		return &gemini.Model{
			Name: "gemini-3-flash", BaseURL: c.url, APIKey: c.key, HTTPClient: c.client, Header: c.header, Extra: c.extra,
			StallTimeout: c.stall, Window: c.window,
		}
	}},
}

// dialects are the protocols, and the settings that change a history's form.
var dialects = append([]client{
	chat("mistral", openai.Quirks{ShortIDs: true, Alternate: true}),
	chat("claude", openai.Quirks{CacheMarkers: true}),
	{"gemini-2.5", func(c config) llm.Model {
		return &gemini.Model{Name: "gemini-2.5-flash", BaseURL: c.url, APIKey: c.key, Window: c.window}
	}},
}, protocols...)

func each(t *testing.T, clients []client, test func(*testing.T, func(config) llm.Model)) {
	t.Helper()
	for _, c := range clients {
		t.Run(c.name, func(t *testing.T) { test(t, c.make) })
	}
}

func strict(t *testing.T, m llm.Model) *llmtest.Server {
	t.Helper()
	s := llmtest.NewServer(m)
	t.Cleanup(s.Close)
	return s
}

func always(parts ...llm.Part) *llmtest.Model { return &llmtest.Model{Then: llmtest.Reply(parts...)} }

// serve starts a server that reads each request before it calls handle.
func serve(t *testing.T, handle http.HandlerFunc) string {
	t.Helper()
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		handle(w, r)
	}))
	t.Cleanup(s.Close)
	return s.URL
}

func user(parts ...llm.Part) *llm.Message { return &llm.Message{Role: llm.User, Parts: parts} }

func hello() *llm.Request { return &llm.Request{Messages: []*llm.Message{user(llm.Text("Hello"))}} }

var tools = []llm.ToolSpec{{Name: "read", Description: "Reads a file."}}
