package tool

import "context"

// A Policy decides whether a call may run. It may be called concurrently, and
// is asked again after an approval, when only Deny still stops the call.
type Policy func(context.Context, *Call) Decision

// A Decision is a policy's answer. The zero value asks.
type Decision struct {
	Verdict Verdict
	Reason  string // shown to the person asked, or to the model if denied
}

// A Verdict is what happens to a call.
type Verdict int

// The verdicts.
const (
	Ask Verdict = iota
	Allow
	Deny
)

// AskUnlessReadOnly is a [Policy] that allows reading and delegating, and asks
// a person about everything else.
func AskUnlessReadOnly(_ context.Context, c *Call) Decision {
	if c.Effects.Has(ReadOnly) || c.Effects.Has(Delegates) {
		return Decision{Verdict: Allow}
	}
	return Decision{Verdict: Ask}
}
