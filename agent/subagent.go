package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/logjson"
	"github.com/hardy/hardy/tool"
)

type invocationKey struct{}

// Tool returns a as a tool, named after it, with which another agent can
// delegate a task. See [Spawn].
func (a *Agent) Tool() tool.Tool {
	type input struct {
		Task string `json:"task" jsonschema:"description=The whole task. The agent sees nothing of this conversation.,minLength=1"`
	}
	description := cmp.Or(a.Description, fmt.Sprintf("Hand a task to the %s agent and get its answer.", a.Name))
	return tool.New(a.Name, description, func(ctx context.Context, in input) (tool.Result, error) {
		return Spawn(ctx, a, llm.Text(in.Task))
	}, tool.Delegates)
}

// Spawn runs child as a sub-agent of the tool call that ctx belongs to, and
// returns what that tool should: the child's answer, its open questions, or
// its partial work marked as incomplete. It is for tools that build an agent
// for each call; they must have the effect [tool.Delegates].
//
// The child starts with a fresh context, and shares its parent's Runner,
// budget, metadata and mode. Its session's id derives from the call, so when
// the call is made again, after a pause or a crash, Spawn resumes it. A tool
// that spawns more than once must do so in the same order each time.
func Spawn(ctx context.Context, child *Agent, input ...llm.Part) (tool.Result, error) {
	in, _ := ctx.Value(invocationKey{}).(*invocation)
	if in == nil || !in.call.Effects.Has(tool.Delegates) {
		return tool.Result{}, errors.New("agent: Spawn works only under a Runner, in a tool with the effect Delegates")
	}
	if child == nil || len(input) == 0 {
		return tool.Result{}, errors.New("agent: Spawn needs an agent and a task")
	}
	depth := 0
	for r := in.run; r != nil; r = r.parent {
		depth++
	}
	if most := limit(in.run.runner.MaxDepth, 3); depth > most {
		return tool.Result{}, fmt.Errorf("sub-agents may nest only %d deep, so do this task yourself", most)
	}

	r := in.child(child)
	// These would recur if the call were made again, so they are its result.
	if err := cmp.Or(logjson.CheckID(r.id), ctx.Err()); err != nil {
		return tool.Result{}, fmt.Errorf("agent: cannot start a sub-agent: %w", err)
	}
	if err := r.Reopen(ctx); err != nil {
		return tool.Result{}, in.fail(err)
	}
	defer r.Close()
	if r.state.parent != in.run.id {
		return tool.Result{}, fmt.Errorf("agent: session %s exists and is not a sub-agent of this one", r.id)
	}
	err := r.answer(ctx, Message{ID: "task", Author: in.run.agent().Name, Parts: input}, in.answers(true)...)
	rollup := &logjson.Rollup{Session: r.id, Usage: r.state.spent()}
	if err := in.run.record(ctx, logjson.Event{Kind: logjson.KindRollup, Rollup: rollup}); err != nil {
		return tool.Result{}, in.fail(err)
	}

	// What stops the child would stop the parent too, so end the run in a
	// state from which both can go on.
	if _, spent := errors.AsType[*BudgetError](err); spent || errors.Is(err, ErrUnpriced) || r.broken != nil {
		return tool.Result{}, in.fail(err)
	}
	return r.handBack(err), nil
}

// child returns the run of the call's next sub-agent, with its session closed.
func (in *invocation) child(a *Agent) *run {
	in.mu.Lock()
	defer in.mu.Unlock()
	id := in.key()
	if in.spawned++; in.spawned > 1 {
		id += fmt.Sprint("-", in.spawned)
	}
	parent, sub := in.run, *a
	if sub.Model == nil {
		sub.Model = parent.agent().Model
	}
	s := &Session{runner: parent.runner, store: parent.store, id: id, sub: &sub, parentID: parent.id}
	s.state.parent = parent.id
	s.state.start = logjson.Start{Meta: parent.state.start.Meta, ParentCall: in.position}
	return &run{Session: s, parent: parent, emit: parent.emit}
}

// fail ends the run with err, and leaves the call to be made again.
func (in *invocation) fail(err error) error {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.fatal = cmp.Or(in.fatal, err)
	return err
}

// handBack returns what a sub-agent that stopped with err has for its parent.
func (r *run) handBack(err error) tool.Result {
	st := &r.state
	res := tool.Result{Text: st.text, Read: st.read, Changed: st.changed}
	if err == nil && st.batch != nil {
		return tool.Result{Questions: st.batch.questions()}
	}
	if err == nil && st.finish != llm.FinishStop {
		err = fmt.Errorf("its answer ended early (%s)", st.finish)
	}
	if err == nil {
		res.Text = cmp.Or(res.Text, "The agent finished without saying anything.")
		return res
	}
	res.Error, res.Text = true, fmt.Sprintf("INCOMPLETE: %s stopped before finishing: %v", r.agent().Name, err)
	if len(st.changed) > 0 {
		res.Text += "\n\nFiles that it changed: " + strings.Join(st.changed, ", ")
	}
	if st.text != "" {
		res.Text += "\n\nThe last thing that it said:\n" + st.text
	}
	return res
}
