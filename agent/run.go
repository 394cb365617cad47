package agent

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"

	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/logjson"
	"github.com/hardy/hardy/tool"
)

// A run is one use of a session, from a call such as Run to its return.
//
// While there is a run, others may only queue messages, answer questions and
// switch mode. So between batches the run reads the rest of the state freely.
type run struct {
	*Session
	parent *run                // of a sub-agent
	once   bool                // take one step only
	schema json.RawMessage     // of a typed answer
	emit   func(logjson.Event) // nil if nobody listens
	unsent []logjson.Event     // logged and not yet emitted; guarded by the session's lock
	order  sync.Mutex          // keeps the stream in the order of the log
	start  logjson.Start       // the session's, for the tracer
	cancel context.CancelFunc  // for Close
	logged func()              // if set, is called after each append, with the session's lock held
}

// acquire makes r the session's one run, and logs its input, if it has parts,
// and those of the answers that are to open questions. It returns the run's
// context, which ends at release or when the session is closed.
func (r *run) acquire(ctx context.Context, input Message, answers ...llm.Answer) (_ context.Context, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.active != nil {
		return nil, ErrBusy
	}
	if err := r.writable(ctx); err != nil {
		return nil, err
	}
	if r.agent().Model == nil {
		return nil, errors.New("agent: the Agent has no Model")
	}
	r.active = r
	if len(input.Parts) > 0 {
		input.Interrupt = r.state.canceled
		err = r.send(ctx, input, false)
	}
	for _, a := range answers {
		if err == nil && r.state.isOpen(a.QuestionID) {
			err = r.log(ctx, logjson.Event{Kind: logjson.KindAnswer, Answer: &a})
		}
	}
	if err != nil {
		r.active = nil
		return nil, err
	}
	r.start = r.state.start
	ctx, r.cancel = context.WithCancel(ctx)
	return ctx, nil
}

func (r *run) release() {
	r.mu.Lock()
	if r.active == r {
		r.active = nil
	}
	r.mu.Unlock()
	r.cancel()
	for _, e := range r.unsent {
		r.emit(e)
	}
}

// canStep reports whether there is a step to take. If not, the session is free
// from that instant, so that a sender who finds it busy is sure to be heard.
func (r *run) canStep() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	status := r.state.status()
	if status == logjson.Running || status == logjson.Waiting && r.attended() {
		return true
	}
	r.active = nil
	return false
}

// attended reports whether there is a person to ask. A sub-agent asks through
// its parents, which is what makes questions come one at a time.
func (r *run) attended() bool { return r.runner.Ask != nil && r.parent == nil }

// ending describes where the session stands after a step that returned err.
func (r *run) ending(ctx context.Context, err error) logjson.Event {
	end := &logjson.End{Status: logjson.Failed}
	switch {
	case err == nil:
		r.mu.Lock()
		end.Status = r.state.status()
		r.mu.Unlock()
	case ctx.Err() != nil || errors.Is(err, context.Canceled):
		end.Status = logjson.Canceled
		fallthrough
	default:
		end.Error = cleanText(err.Error())
	}
	return logjson.Event{Kind: logjson.KindEnd, End: end}
}

// record logs the events and streams them, after any that others have logged.
func (r *run) record(ctx context.Context, events ...logjson.Event) error {
	r.order.Lock()
	defer r.order.Unlock()
	r.mu.Lock()
	err := r.log(ctx, events...)
	unsent := r.unsent
	r.unsent = nil
	r.mu.Unlock()
	for _, e := range unsent {
		r.emit(e)
	}
	return err
}

// trace tells the Runner's tracer that something begins.
func (r *run) trace(ctx context.Context, begin logjson.Event) (context.Context, func(logjson.Event)) {
	if r.runner.Trace == nil {
		return ctx, func(logjson.Event) {}
	}
	r.stamp(&begin)
	ctx, end := r.runner.Trace(ctx, begin)
	return ctx, func(e logjson.Event) {
		r.stamp(&e)
		end(e)
	}
}

// view returns the session as tools see it.
func (r *run) view() tool.Session {
	room := r.room()
	r.mu.Lock()
	defer r.mu.Unlock()
	st := &r.state
	return tool.Session{
		ID: r.id, Parent: st.parent, Agent: r.agent().Name,
		Meta: st.start.Meta, State: st.vars,
		Messages: slices.Clip(st.history.messages), Request: st.request, Compactions: st.compactions, Room: room,
	}
}
