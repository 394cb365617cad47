package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/logjson"
	"github.com/hardy/hardy/tool"
)

// dispatch takes the open batch as far as it can go: to its end, or to a
// question that there is nobody to put to.
func (r *run) dispatch(ctx context.Context) error {
	for {
		var ready []pending
		r.mu.Lock()
		b, interrupted := r.state.batch, r.state.interrupted()
		if b != nil {
			ready = b.ready()
		}
		r.mu.Unlock()

		var err error
		switch {
		case b == nil:
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case interrupted:
			err = r.abandon(ctx, interruption)
		case len(ready) > 0:
			err = r.runGroup(ctx, b, ready)
		case r.attended():
			err = r.ask(ctx)
		default:
			return r.record(ctx)
		}
		if err != nil {
			return err
		}
	}
}

// runGroup makes the first of the ready calls, and with it any neighbours
// that may run in parallel.
func (r *run) runGroup(ctx context.Context, b *batch, ready []pending) error {
	offered, withheld, err := r.tools(ctx)
	if err != nil {
		return err
	}
	view, delegated := r.view(), b.delegated()
	var group []*invocation
	for _, p := range ready {
		in := &invocation{run: r, pending: p, reply: b.reply}
		in.prepare(offered, withheld, view)
		parallel := in.call.Effects.Has(tool.Parallel) || in.outcome != ""
		if len(group) > 0 && !parallel {
			break
		}
		if most := limit(r.runner.MaxFanOut, 8); in.outcome == "" && p.begun == nil && in.call.Effects.Has(tool.Delegates) {
			if delegated++; delegated > most {
				in.refuse(logjson.OutcomeDenied, fmt.Sprintf("Not run: one reply may start at most %d sub-agents.", most))
			}
		}
		if group = append(group, in); !parallel {
			break
		}
	}
	if len(group) == 1 {
		return group[0].complete(ctx)
	}

	var wg sync.WaitGroup
	errs := make([]error, len(group))
	slots := make(chan struct{}, min(limit(r.runner.MaxParallel, 8), len(group)))
	for i, in := range group {
		slots <- struct{}{}
		wg.Go(func() {
			defer func() { <-slots }()
			errs[i] = in.complete(ctx)
		})
	}
	wg.Wait()
	return cmp.Or(errs...)
}

// ask puts the first open question to the person, for as long as it is open.
func (r *run) ask(ctx context.Context) error {
	asking, stop := context.WithCancel(ctx)
	defer stop()
	r.mu.Lock()
	open := r.state.questions()
	r.logged = func() {
		if len(open) > 0 && !r.state.isOpen(open[0].ID) {
			stop()
		}
	}
	r.mu.Unlock()
	if err := r.record(ctx); err != nil || len(open) == 0 || asking.Err() != nil {
		return err
	}
	answer, err := r.runner.Ask(asking, open[0])
	switch {
	case err != nil && asking.Err() != nil && ctx.Err() == nil:
		return nil // it was settled some other way
	case err != nil:
		return fmt.Errorf("agent: asking: %w", err)
	}
	answer.QuestionID = open[0].ID
	if err := r.Answer(ctx, answer); !errors.Is(err, ErrNotOpen) { // someone else may have been quicker
		return err
	}
	return nil
}

// abandon gives each unfinished call the result that why returns for it, if any.
func (r *run) abandon(ctx context.Context, why func(*pending) (logjson.Outcome, string)) error {
	var events []logjson.Event
	r.mu.Lock()
	for _, p := range r.state.batch.calls {
		if outcome, text := why(&p); p.result == nil && outcome != "" {
			events = append(events, logjson.Event{Kind: logjson.KindResult, Result: &logjson.Result{
				Position: p.position, Outcome: outcome,
				Result: llm.Result{CallID: p.call.ID, Name: p.call.Name, Text: text, Error: true},
			}})
		}
	}
	r.mu.Unlock()
	return r.record(ctx, events...)
}

// interruption says what became of a call that a message has overtaken.
func interruption(p *pending) (logjson.Outcome, string) {
	switch {
	case p.inFlight:
		return logjson.OutcomeUnknown, outcomeUnknown
	case p.begun != nil:
		return logjson.OutcomeRejected, "Stopped partway: the call had a question, and the user sent a message instead. What it did before asking stands."
	case p.waiting():
		return logjson.OutcomeRejected, "Not run: the user sent a message instead of approving."
	}
	return logjson.OutcomeSkipped, userInterrupted
}

const userInterrupted = "Not run: the user interrupted."

const outcomeUnknown = "The outcome of this call is unknown: the run stopped while it was in progress. " +
	"It may have taken effect in full, in part or not at all. Check before you try it again."
