package agent

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/logjson"
	"github.com/hardy/hardy/tool"
)

// An invocation takes one call through its stages: prepare, permit, run and
// bound.
type invocation struct {
	pending
	run   *run
	reply *llm.Message

	call     *tool.Call
	proposed *tool.Call // the model's own, if a person edited it
	badEdit  error

	outcome logjson.Outcome // set if the tool did not give the result
	refusal string
	asking  bool // the result's question is whether the call may run
	ran     bool // the tool has, under this invocation
	took    time.Duration
	end     func(logjson.Event) // of the trace

	mu      sync.Mutex // a tool may spawn from several goroutines
	spawned int
	fatal   error // ends the run, leaving the call unfinished
}

func (in *invocation) refuse(outcome logjson.Outcome, text string) tool.Result {
	in.outcome, in.refusal = outcome, text
	return tool.Result{Text: text, Error: true}
}

// prepare sets in.call, and refuses it if that can be told without running
// anything.
func (in *invocation) prepare(offered []tool.Tool, withheld map[string]*Mode, view tool.Session) {
	var err error
	in.call, err = tool.Prepare(offered, in.written, in.cutOff)
	if in.hint != "" {
		in.call.Hint = strings.TrimSpace(in.hint + " " + in.call.Hint)
	}
	approval := in.approval()
	if err == nil && approval != nil && approval.answer.Approve && len(approval.answer.Arguments) > 0 {
		in.edit(offered, approval.answer)
	}
	for _, c := range []*tool.Call{in.call, in.proposed} {
		if c != nil {
			c.Key, c.Session, c.Answers = in.key(), view, in.answers(false)
		}
	}
	mode := withheld[in.written.Name]
	if mode == nil && err == nil {
		mode = in.run.forbidding(in.call.Name, in.call.Effects)
	}
	switch {
	case in.inFlight && (!in.begun.Repeatable || !in.call.Effects.Has(tool.Repeatable) || mode != nil || err != nil):
		in.refuse(logjson.OutcomeUnknown, outcomeUnknown)
	case approval != nil && !approval.answer.Approve:
		in.refuse(logjson.OutcomeRejected, rejection(approval.answer))
	case mode != nil:
		in.refuse(logjson.OutcomeDenied, forbidden(mode, in.written.Name))
	case in.blocked:
		in.refuse(logjson.OutcomeInvalid, "Not run: the provider blocked the reply that made this call. Do not send it again; tell the user.")
	case err != nil:
		in.refuse(logjson.OutcomeInvalid, err.Error())
	}
}

func forbidden(mode *Mode, name string) string {
	if mode.ReadOnly && mode.permits(name, tool.ReadOnly) {
		return fmt.Sprintf("Not run: %s mode is read-only, and this call could change something.", mode.Name)
	}
	return fmt.Sprintf("Not run: %s mode does not permit %s.", mode.Name, name)
}

// name identifies the call within its session, and key across sessions.
func (in *invocation) name() string {
	return fmt.Sprintf("%d-%d", in.position.Reply, in.position.Index)
}

func (in *invocation) key() string { return in.run.id + "." + in.name() }

// answers returns the answers to the tool's own questions, or else to those of
// its sub-agents, whose IDs begin with their sessions'.
func (in *invocation) answers(ofSubAgents bool) []llm.Answer {
	var answers []llm.Answer
	for _, q := range in.questions {
		rest, ok := strings.CutPrefix(q.ID, in.key())
		if !q.approval && q.answer != nil && ofSubAgents == (ok && !strings.HasPrefix(rest, ".q")) {
			answers = append(answers, *q.answer)
		}
	}
	return answers
}

// complete makes the call and logs its result or its questions.
func (in *invocation) complete(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	res := tool.Result{Text: in.refusal, Error: true}
	if in.outcome == "" {
		res = in.wrapped(context.WithValue(ctx, invocationKey{}, in))
	}
	events, err := in.report(ctx, res)
	if in.end != nil {
		in.end(events[len(events)-1])
	} else if in.outcome != "" && ctx.Err() == nil {
		in.run.traceInstant(ctx, events[len(events)-1])
	}
	// A call that was canceled before it began, or that can begin again, is
	// left for the next run.
	if ctx.Err() != nil && res.Error && (in.end == nil || in.call.Effects.Has(tool.Repeatable)) {
		in.fatal = cmp.Or(in.fatal, ctx.Err())
	}
	if in.fatal != nil {
		return cmp.Or(in.run.record(ctx, events[:len(events)-1]...), in.fatal)
	}
	return cmp.Or(in.run.record(ctx, events...), err)
}

// wrapped passes the call through the extensions to permit and invoke.
func (in *invocation) wrapped(ctx context.Context) (res tool.Result) {
	defer func() {
		if v := recover(); v != nil {
			res = tool.Result{Text: fmt.Sprintf("The call failed: the code around the tool panicked: %v", v), Error: true}
		}
	}()
	next := func(ctx context.Context) tool.Result {
		if res, ok := in.permit(ctx); !ok {
			return res
		}
		return in.invoke(ctx)
	}
	for _, ext := range slices.Backward(in.run.agent().Extensions) {
		if inner := next; ext.Wrap != nil {
			next = func(ctx context.Context) tool.Result { return ext.Wrap(ctx, in.call, inner) }
		}
	}
	return next(ctx)
}

// invoke runs the tool, once the intent to do so is safely logged.
func (in *invocation) invoke(ctx context.Context) tool.Result {
	c := in.call
	if err := ctx.Err(); err != nil {
		return in.refuse(logjson.OutcomeSkipped, "Not run: "+err.Error())
	}
	// Either may have come while the call waited for its turn or its policy.
	if mode := in.run.forbidding(c.Name, c.Effects); mode != nil {
		return in.refuse(logjson.OutcomeDenied, forbidden(mode, c.Name))
	}
	in.run.mu.Lock()
	interrupted := in.run.state.interrupted()
	in.run.mu.Unlock()
	if interrupted {
		return in.refuse(logjson.OutcomeSkipped, userInterrupted)
	}
	intent := logjson.Event{Kind: logjson.KindCall, Call: &logjson.Call{
		Position: in.position, ID: in.pending.call.ID, Name: c.Name, Arguments: c.Arguments,
		Repeatable: c.Effects.Has(tool.Repeatable), Delegates: c.Effects.Has(tool.Delegates),
	}}
	if in.fatal = cmp.Or(in.fatal, in.run.record(ctx, intent)); in.fatal != nil {
		return tool.Result{Text: in.fatal.Error(), Error: true}
	}
	if in.end == nil { // a wrapper may try more than once
		ctx, in.end = in.run.trace(ctx, intent)
	}
	if err := ctx.Err(); err != nil { // a listener may stop the run at the intent
		return in.refuse(logjson.OutcomeSkipped, "Not run: "+err.Error())
	}
	began := time.Now()
	in.ran = true
	res := c.Run(ctx)
	in.took += time.Since(began)
	if res.Error && ctx.Err() != nil {
		res.Text += "\n\nThe call was interrupted, and may have partly taken effect."
	}
	return res
}

// report returns the events that say what came of the call. The last is its
// result or its pause. An error means that part of the result is lost.
func (in *invocation) report(ctx context.Context, res tool.Result) ([]logjson.Event, error) {
	var events []logjson.Event
	if res.Usage != (llm.Usage{}) {
		in.run.runner.Budget.charge("the model of tool "+in.call.Name, res.Usage)
		events = append(events, logjson.Event{Kind: logjson.KindAside, Reply: &logjson.Reply{Purpose: in.call.Name, Usage: res.Usage}})
	}
	if len(res.Questions) > 0 {
		return append(events, logjson.Event{Kind: logjson.KindPause, Pause: in.pause(res.Questions)}), nil
	}
	out := &logjson.Result{
		Position: in.position,
		Result: llm.Result{CallID: in.pending.call.ID, Name: in.pending.call.Name,
			Text: in.run.runner.scrub(res.Text), Files: cleanFiles(res.Files), Error: res.Error},
		Display:  in.run.runner.scrub(res.Display),
		Outcome:  in.outcome,
		Stage:    int(cmp.Or(in.proposed, in.call).Stage),
		Duration: in.took,
		State:    cleanState(res.State),
		Read:     slices.Clone(res.Read),
		Changed:  slices.Clone(res.Changed),
	}
	err := in.bound(ctx, out)
	if note := in.note(); note != "" {
		out.Text = strings.TrimLeft(out.Text+"\n\n", "\n") + cleanText(note)
	}
	return append(events, logjson.Event{Kind: logjson.KindResult, Result: out}), err
}

// note tells the model how the call that ran differs from the one it wrote.
func (in *invocation) note() string {
	switch {
	case in.outcome != "" && in.outcome != logjson.OutcomeUnknown && (in.begun != nil || in.ran):
		return "[An earlier attempt at this call had begun, and may have taken effect.]"
	case in.outcome != "":
		return ""
	case in.proposed != nil:
		return fmt.Sprintf("[The user edited the arguments before approving. The call ran with: %s]", in.call.Arguments)
	case in.call.Hint != "":
		return "[" + in.call.Hint + "]"
	}
	return ""
}

// pause labels the questions of a call. A sub-agent's are labelled already.
func (in *invocation) pause(questions []llm.Question) *logjson.Pause {
	p := &logjson.Pause{Position: in.position, Questions: slices.Clone(questions), Approval: in.asking}
	for i := range p.Questions {
		if q := &p.Questions[i]; in.spawned == 0 || q.ID == "" {
			q.ID = fmt.Sprintf("%s.q%d", in.key(), len(in.questions)+i+1)
			q.Asker, q.Text = in.run.agent().Name, cleanText(q.Text)
		}
	}
	return p
}
