package tool

import "context"

// An Extension adds behaviour to an agent at the three points where its loop
// is open. Any field may be nil. One Extension may serve many sessions at
// once; what it must remember of a session belongs in [Session.State].
type Extension struct {
	// Tools returns more tools, and is asked again at every step. A change
	// costs the provider's prompt cache, so keep the order stable.
	Tools func(context.Context, Session) ([]Tool, error)

	// Notices returns what the model should be told, and is asked before
	// every model call and again after a compaction. An error ends the run.
	Notices func(context.Context, Session) ([]Notice, error)

	// Wrap stands around each prepared call that the mode permits. It may
	// answer the call itself, or call next, which consults the policy, asks a
	// person if need be and runs the tool. A result with Questions is a pause:
	// return it as it is, and expect the call again.
	Wrap func(ctx context.Context, call *Call, next func(context.Context) Result) Result
}

// A Notice is a message to the model from the program rather than the user.
type Notice struct {
	Source string            // a label for logs and displays, such as "rule go.md"
	Text   string            // may be empty, to record only State
	State  map[string]string // as in [Result]
}
