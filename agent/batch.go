package agent

import (
	"errors"
	"slices"

	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/logjson"
)

// A batch is the calls of one reply, and how far each has come.
type batch struct {
	reply *llm.Message
	calls []pending
}

// pending is one call of a batch.
type pending struct {
	position logjson.Position
	call     llm.Call // as in the history
	written  llm.Call // as the model wrote it
	cutOff   bool
	blocked  bool   // by the provider, which is why it was cut off
	hint     string // on what was mended before it was written down

	begun     *logjson.Call // the last intent to run it
	inFlight  bool          // nothing has been heard since
	questions []question
	result    *logjson.Result
}

type question struct {
	llm.Question
	approval bool
	answer   *llm.Answer
	answered int64 // the Seq of the answer
}

// newBatch returns the calls of a reply, or nil if it has none.
func newBatch(seq int64, r *logjson.Reply) *batch {
	calls := r.Message.Calls()
	if len(calls) == 0 {
		return nil
	}
	b := &batch{reply: r.Message, calls: make([]pending, len(calls))}
	for i, c := range calls {
		b.calls[i] = pending{position: logjson.Position{Reply: seq, Index: i}, call: c, written: c}
	}
	for _, w := range r.Written {
		if w.Index >= 0 && w.Index < len(calls) {
			p := &b.calls[w.Index]
			p.written.Name, p.written.Arguments, p.cutOff, p.hint = w.Name, w.Arguments, w.CutOff, w.Hint
			p.blocked = w.CutOff && r.Finish == llm.FinishBlocked
		}
	}
	return b
}

// apply folds a call, a pause, an answer or a result.
func (b *batch) apply(e *logjson.Event) error {
	var at logjson.Position
	switch {
	case e.Answer != nil:
		if q := b.open(e.Answer.QuestionID); q != nil {
			q.answer, q.answered = e.Answer, e.Seq
		}
		return nil
	case e.Call != nil:
		at = e.Call.Position
	case e.Pause != nil:
		at = e.Pause.Position
	default:
		at = e.Result.Position
	}
	if b == nil || at.Index < 0 || at.Index >= len(b.calls) || b.calls[at.Index].position != at || b.calls[at.Index].result != nil {
		return errors.New("it belongs to no unfinished call")
	}
	p := &b.calls[at.Index]
	p.inFlight, p.result = e.Call != nil, e.Result
	if e.Call != nil {
		p.begun = e.Call
	}
	if e.Pause != nil {
		for _, q := range e.Pause.Questions {
			p.questions = append(p.questions, question{Question: q, approval: e.Pause.Approval})
		}
	}
	return nil
}

func (p *pending) waiting() bool {
	return p.result == nil && slices.ContainsFunc(p.questions, func(q question) bool { return q.answer == nil })
}

// ready returns copies of the calls that can be made now. A call that waits
// holds up those after it, except the ones that began alongside it.
func (b *batch) ready() []pending {
	var ready []pending
	held := false
	for _, p := range b.calls {
		switch {
		case p.waiting():
			held = true
		case p.result == nil && (!held || len(p.questions) > 0):
			ready = append(ready, p)
		}
	}
	return ready
}

// open returns the open question with the given ID, or nil.
func (b *batch) open(id string) *question {
	if b == nil {
		return nil
	}
	for _, p := range b.calls {
		for i, q := range p.questions {
			if q.ID == id && q.answer == nil && p.result == nil {
				return &p.questions[i]
			}
		}
	}
	return nil
}

// questions returns the open questions, in call order.
func (b *batch) questions() []llm.Question {
	if b == nil {
		return nil
	}
	var open []llm.Question
	for _, p := range b.calls {
		for _, q := range p.questions {
			if q.answer == nil && p.result == nil {
				open = append(open, q.Question)
			}
		}
	}
	return open
}

// results returns the message that answers the batch, or nil if it is too early.
func (b *batch) results() *llm.Message {
	if slices.ContainsFunc(b.calls, func(p pending) bool { return p.result == nil }) {
		return nil
	}
	m := &llm.Message{Role: llm.Tool, Parts: make([]llm.Part, len(b.calls))}
	for i, p := range b.calls {
		m.Parts[i].Result = &p.result.Result
	}
	return m
}

// approval returns the last time that a person was asked whether p may run,
// or nil.
func (p *pending) approval() *question {
	for i, q := range slices.Backward(p.questions) {
		if q.approval && q.answer != nil && q.Proposal != nil {
			return &p.questions[i]
		}
	}
	return nil
}

// delegated returns how many sub-agents the batch has started.
func (b *batch) delegated() int {
	n := 0
	for i := range b.calls {
		if c := b.calls[i].begun; c != nil && c.Delegates {
			n++
		}
	}
	return n
}
