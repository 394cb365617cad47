// Package agent runs a model and its tools in a loop that can always go on.
//
// An [Agent] says what to run: a model, instructions and tools. A [Runner]
// says where and how: the store, the policy, the person to ask, the limits. A
// [Session] is one conversation, whose whole state is its log, so after an
// error, a limit, a pause or a crash any process can open it and continue.
//
// There is one loop. [Session.Step] makes one model call or runs one batch of
// tool calls; Run and Stream only repeat it.
package agent

import (
	"path"
	"slices"

	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/tool"
)

// An Agent is a model with instructions and tools. It holds no state, so one
// Agent can serve many sessions at once.
type Agent struct {
	Name        string // labels its events and questions, and names it as a tool
	Description string // tells a parent when to delegate to it

	Model        llm.Model // a sub-agent's defaults to its parent's
	Instructions string
	Tools        []tool.Tool
	Extensions   []tool.Extension // the first wraps the rest

	// Modes, if any, restrict the tools. A session begins in the first.
	Modes []Mode

	// Options apply to every model call, except that a ToolChoice that forces
	// a call holds only for the first reply to each message.
	Options llm.Options
}

// A Mode is a prompt and the tools that it permits. Its restrictions are
// enforced on every call, and bind sub-agents at any depth.
type Mode struct {
	Name         string
	Description  string
	Instructions string // follow the agent's

	// Tools holds [path.Match] patterns for the names of the permitted tools.
	// "*" permits all of them, and an empty list none.
	Tools []string

	// ReadOnly permits, of those, only calls that change nothing.
	ReadOnly bool
}

func (m *Mode) permits(name string, effects tool.Effects) bool {
	if m.ReadOnly && !effects.Has(tool.ReadOnly) && !effects.Has(tool.Delegates) {
		return false
	}
	if name == readResultName {
		return len(m.Tools) > 0 // it shows only what a permitted tool returned
	}
	return slices.ContainsFunc(m.Tools, func(pattern string) bool {
		ok, _ := path.Match(pattern, name) // a malformed pattern permits nothing
		return ok
	})
}

// mode returns the named mode, or nil if a has none by that name.
func (a *Agent) mode(name string) *Mode {
	for i := range a.Modes {
		if a.Modes[i].Name == name {
			return &a.Modes[i]
		}
	}
	return nil
}
