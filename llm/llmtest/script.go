// Package llmtest helps to test agents and providers with no network: a
// scripted [Model], a strict loopback server, and a conformance check.
package llmtest

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/hardy/hardy/llm"
)

// A Turn makes one reply of a scripted model.
type Turn func(*llm.Request) (*llm.Response, error)

// Say returns a Turn that answers with text.
func Say(text string) Turn { return Reply(llm.Text(text)) }

// Reply returns a Turn that answers with the given parts.
func Reply(parts ...llm.Part) Turn {
	return func(*llm.Request) (*llm.Response, error) {
		return &llm.Response{Message: &llm.Message{Role: llm.Assistant, Parts: parts}}, nil
	}
}

// Fail returns a Turn that fails with err.
func Fail(err error) Turn {
	return func(*llm.Request) (*llm.Response, error) { return nil, err }
}

// Call returns a part that calls a tool. The arguments need not be valid JSON.
func Call(name, arguments string) llm.Part {
	return llm.Part{Call: &llm.Call{Name: name, Arguments: arguments}}
}

// A Model plays a script, one Turn for each call. Like a real provider, it
// rejects a history that fails [llm.Check] or exceeds its window. It is safe
// for concurrent use.
type Model struct {
	Turns []Turn

	// Then, if set, makes every reply after the last of Turns. A function
	// that looks only at its request can serve many sessions, and resumed ones.
	Then Turn

	Window int        // in estimated tokens; zero is unlimited
	Price  *llm.Price // nil is unpriced

	mu       sync.Mutex
	requests []*llm.Request
	played   int
}

// Script returns a Model that plays the given turns.
func Script(turns ...Turn) *Model { return &Model{Turns: turns} }

// Info implements [llm.Model].
func (m *Model) Info() llm.Info {
	return llm.Info{Provider: "scripted", Name: "model", Window: m.Window, Price: m.Price}
}

// Generate implements [llm.Model].
func (m *Model) Generate(ctx context.Context, req *llm.Request) (*llm.Response, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if err := llm.Check(req.Messages); err != nil {
		return nil, &llm.Error{Kind: llm.Invalid, Err: err}
	}
	if m.Window > 0 {
		if n := req.Estimate(); n > m.Window {
			return nil, &llm.Error{Kind: llm.Overflow, Window: m.Window, Message: fmt.Sprintf("the prompt has %d tokens and the window %d", n, m.Window)}
		}
	}
	turn := m.next(req)
	if turn == nil {
		return nil, &llm.Error{Kind: llm.Invalid, Message: fmt.Sprintf("the script has only %d turns", len(m.Turns))}
	}
	return turn(req)
}

func (m *Model) next(req *llm.Request) Turn {
	m.mu.Lock()
	defer m.mu.Unlock()
	kept := *req
	kept.Cache, kept.OnDelta, kept.OnRetry = nil, nil, nil
	m.requests = append(m.requests, &kept)
	if m.played == len(m.Turns) {
		return m.Then
	}
	m.played++
	return m.Turns[m.played-1]
}

// Requests returns the requests that m has accepted, in order.
func (m *Model) Requests() []*llm.Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}
