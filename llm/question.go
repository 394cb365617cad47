package llm

import "encoding/json"

// A Question is something that a run needs a person to settle: an approval if
// it has a Proposal, and otherwise a question to answer in words.
type Question struct {
	ID       string // set by the Runner
	Asker    string // the name of the agent, however deep; set by the Runner
	Text     string
	Choices  []string // suggested answers, if any
	Proposal *Proposal
}

// String returns the question labelled with its asker: "[poet] Your name?".
func (q Question) String() string {
	if q.Asker == "" {
		return q.Text
	}
	return "[" + q.Asker + "] " + q.Text
}

// A Proposal is a call that waits for approval.
type Proposal struct {
	Tool      string
	Arguments json.RawMessage
	Preview   string // from the tool: a diff, for an edit

	// Reasoning is the call's "reasoning" argument if the tool asks for one,
	// and otherwise what the model said or thought before making the call.
	Reasoning string

	// Confidence is the call's "confidence" argument, if the tool asks for one.
	Confidence *float64
}

// An Answer settles a [Question]. The zero value rejects a proposal.
type Answer struct {
	Question string // its ID
	Author   string
	Text     string // the answer, or the reason for a decision

	Approve   bool
	Arguments json.RawMessage // with Approve: run with these instead
}
