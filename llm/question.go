package llm

import "encoding/json"

// A Question is something that a run needs a person to settle: an approval if
// it has a Proposal, and otherwise a question to answer in words. It and its
// [Answer] can be sent to a front end as JSON.
type Question struct {
	ID       string    `json:"id,omitempty"`    // set by the Runner
	Asker    string    `json:"asker,omitempty"` // the name of the agent, however deep; set by the Runner
	Text     string    `json:"text,omitempty"`
	Choices  []string  `json:"choices,omitempty"` // suggested answers, if any
	Proposal *Proposal `json:"proposal,omitempty"`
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
	Tool      string          `json:"tool,omitempty"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
	Preview   string          `json:"preview,omitempty"` // from the tool: a diff, for an edit

	// Reasoning is the call's "reasoning" argument if the tool asks for one,
	// and otherwise what the model said or thought before making the call.
	Reasoning string `json:"reasoning,omitempty"`

	// Confidence is the call's "confidence" argument, if the tool asks for one.
	Confidence *float64 `json:"confidence,omitempty"`
}

// An Answer settles a [Question]. The zero value rejects a proposal.
type Answer struct {
	QuestionID string `json:"question,omitempty"`
	Author     string `json:"author,omitempty"`
	Text       string `json:"text,omitempty"` // the answer, or the reason for a decision

	Approve   bool            `json:"approve,omitempty"`
	Arguments json.RawMessage `json:"arguments,omitempty"` // with Approve: run with these instead, unless null
}
