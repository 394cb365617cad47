// Package compact shortens a history that is outgrowing the model's window.
//
// An agent.Runner calls a [Compactor], checks what it returns, and logs the
// change. Nothing is lost: the log keeps every message that leaves the history.
package compact

import (
	"context"

	"github.com/hardy/hardy/llm"
)

// A Compactor shortens histories. It must be safe for concurrent use.
type Compactor interface {
	// Compact returns a shorter history. It must not modify the request or
	// its messages: it keeps a message by returning the same pointer, and
	// changes one by making a new one.
	//
	// The Runner keeps the old history if Compact fails, or if the new one is
	// no smaller, fails [llm.Check], does not begin with a user message or
	// newly ends with the assistant's.
	Compact(context.Context, *Request) (*Result, error)
}

// An Eager compactor also works before the history reaches the limit, because
// a shorter prompt is a cheaper one.
type Eager interface {
	Compactor

	// Due reports whether to compact now. It is asked before every model call
	// that is under the limit, with a Target equal to the Limit, so it must
	// be quick. Each compaction costs the provider's prompt cache.
	Due(*Request) bool
}

// A Request is a history to compact. Sizes are in tokens, by [Request.Size],
// and leave out the system prompt and the tools.
type Request struct {
	Messages []*llm.Message
	Target   int // the size to get down to
	Limit    int // the size at which the Runner compacts

	// Estimate returns the size of a message. The Runner corrects it by what
	// the provider has reported. Nil means [llm.Message.Estimate].
	Estimate func(*llm.Message) int

	// Model writes summaries. It retries, and what it uses is logged and
	// counts towards the budget. Its window may differ from the agent's.
	Model llm.Model

	// Current is the user's latest message, which should stay verbatim. It is
	// among Messages unless an earlier compaction dropped it.
	Current *llm.Message

	// Read and Changed are the files that the session's tools have touched,
	// the most recent last.
	Read, Changed []string

	// Lookup names a tool that returns an old result, given its call's ID as
	// "id". It is empty if the model has none.
	Lookup string

	followed bool // by another compactor in a Chain
}

// Size returns the estimated size of the messages.
func (r *Request) Size(messages ...*llm.Message) int {
	estimate := r.Estimate
	if estimate == nil {
		estimate = (*llm.Message).Estimate
	}
	n := 0
	for _, m := range messages {
		n += estimate(m)
	}
	return n
}

// Cuts returns, in order, each i between 1 and len(Messages)-1 at which the
// history can be split into Messages[:i] and Messages[i:] without parting a
// call from its result.
func (r *Request) Cuts() []int {
	var cuts []int
	for i := 1; i < len(r.Messages); i++ {
		if r.Messages[i].Role != llm.Tool {
			cuts = append(cuts, i)
		}
	}
	return cuts
}

// A Result is a compacted history.
type Result struct {
	Messages []*llm.Message // any mix of kept and new ones
	Strategy string         // what was done, for the log, such as "mask"
}
