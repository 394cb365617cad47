package agent

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/logjson"
	"github.com/hardy/hardy/tool"
)

// maxAsked stops a program that answers every proposal with the same bad edit.
const maxAsked = 10

// permit consults the policy and the person. If the call may not run now, it
// returns the refusal or the question.
func (in *invocation) permit(ctx context.Context) (_ tool.Result, ok bool) {
	decision := tool.Decision{Verdict: tool.Allow}
	if policy := in.run.runner.Policy; policy != nil {
		decision = policy(ctx, in.call)
	}
	approval := in.approval()
	switch {
	case decision.Verdict == tool.Deny:
		return in.refuse(logjson.OutcomeDenied, "Not run: "+cmp.Or(decision.Reason, "the policy denies this call.")), false
	case in.badEdit != nil && len(in.questions) >= maxAsked:
		return in.refuse(logjson.OutcomeRejected, fmt.Sprintf("Not run: the user kept editing the arguments into invalid ones: %v", in.badEdit)), false
	case in.badEdit != nil:
		return in.propose(ctx, fmt.Sprintf("The edited arguments are not valid: %v", in.badEdit)), false
	case approval != nil && approval.answered <= in.run.state.start.OriginSeq:
		return in.propose(ctx, "It was approved in the session that this one is a fork of, and may have run there."), false
	case approval != nil && in.ran && !in.call.Effects.Has(tool.Repeatable): // a wrapper is trying again
		return in.propose(ctx, "It has run once already."), false
	case approval != nil:
		return in.stillHolds(ctx, approval.Proposal)
	case decision.Verdict != tool.Allow || in.call.Tool.Spec().Confirm:
		return in.propose(ctx, decision.Reason), false
	}
	return tool.Result{}, true
}

// stillHolds checks that what a person approved is what is about to happen.
func (in *invocation) stillHolds(ctx context.Context, shown *llm.Proposal) (_ tool.Result, ok bool) {
	proposed := cmp.Or(in.proposed, in.call)
	if shown.Tool != proposed.Name || !bytes.Equal(shown.Arguments, proposed.Arguments) {
		return in.propose(ctx, "The tool has changed since this call was approved."), false
	}
	if in.begun != nil {
		return tool.Result{}, true // its own work may have changed the preview
	}
	preview, err := proposed.Preview(ctx)
	if err == nil && in.run.runner.scrub(preview) == shown.Preview {
		return tool.Result{}, true
	}
	text := "Not run: something changed while the call waited for approval, so it would no longer do what was approved. Look again, then repeat it if it is still right."
	if err != nil {
		text += "\n" + err.Error()
	}
	return in.refuse(logjson.OutcomeDenied, text), false
}

// propose returns the question of whether the call may run.
func (in *invocation) propose(ctx context.Context, reason string) tool.Result {
	c := cmp.Or(in.proposed, in.call)
	preview, err := c.Preview(ctx)
	if err != nil {
		return in.refuse(logjson.OutcomeInvalid, err.Error())
	}
	var own struct {
		Reasoning  string
		Confidence json.RawMessage
	}
	_ = json.Unmarshal(c.Arguments, &own) // a tool may use these names for other types
	p := &llm.Proposal{
		Tool:      c.Name,
		Arguments: c.Arguments,
		Preview:   in.run.runner.scrub(preview),
		Reasoning: cmp.Or(own.Reasoning, reasoning(in.reply)),
	}
	if json.Unmarshal(own.Confidence, &p.Confidence) != nil {
		p.Confidence = nil
	}
	in.asking = true
	text := strings.TrimSpace(fmt.Sprintf("Run %s? %s", c.Name, reason))
	return tool.Result{Questions: []llm.Question{{Text: text, Proposal: p}}}
}

// reasoning returns what the model said beside its calls, or else what it thought.
func reasoning(m *llm.Message) string {
	if said := strings.TrimSpace(m.Text()); said != "" {
		return said
	}
	var thought strings.Builder
	for _, p := range m.Parts {
		thought.WriteString(p.Text)
	}
	return strings.TrimSpace(thought.String())
}

// edit replaces the call's arguments with a person's, if they are valid.
func (in *invocation) edit(offered []tool.Tool, a *llm.Answer) {
	edited, err := tool.Prepare(offered, llm.Call{ID: in.call.ID, Name: in.call.Name, Arguments: string(a.Arguments)}, false)
	switch {
	case err != nil:
		in.badEdit = cmp.Or(errors.Unwrap(err), err) // its advice is for a model
	case !bytes.Equal(edited.Arguments, in.call.Arguments):
		in.call, in.proposed = edited, in.call
	}
}

func rejection(a *llm.Answer) string {
	if a.Text == "" {
		return "Not run: the user rejected this call. Do not try it again unless they ask."
	}
	return "Not run: the user rejected this call, saying: " + a.Text
}
