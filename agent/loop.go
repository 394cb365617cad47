package agent

import (
	"context"
	"errors"

	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/logjson"
)

// answer sends the input and takes steps until there are no more to take.
func (r *run) answer(ctx context.Context, input Message, answers ...llm.Answer) (err error) {
	if ctx, err = r.acquire(ctx, input, answers...); err != nil {
		return err
	}
	defer r.release()
	ctx, end := r.trace(ctx, logjson.Event{Kind: logjson.KindStart, Start: &r.start})
	defer func() { end(r.ending(ctx, err)) }()

	for r.canStep() {
		err = r.step(ctx)
		if e := r.ending(ctx, err); e.End.Status != logjson.Running {
			if logErr := r.record(ctx, e); err == nil || errors.Is(logErr, ErrClosed) {
				err = logErr
			}
		}
		if err != nil || r.once {
			return err
		}
	}
	return nil
}

// step advances the session by one batch of calls or one model call.
func (r *run) step(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if r.state.batch != nil {
		return r.dispatch(ctx)
	}
	const maxRefusals = 3
	for refusals := 0; ; refusals++ {
		req, err := r.prepare(ctx)
		if err != nil {
			return err
		}
		_, err = r.generate(ctx, r.agent().Model, req, "")
		if err == nil || refusals == maxRefusals {
			return err
		}
		if err := r.lighten(ctx, err); err != nil {
			return err
		}
	}
}

// prepare returns the next request, compacting first if it would be too big.
// The messages and notices that follow a compaction may call for one more.
func (r *run) prepare(ctx context.Context) (*llm.Request, error) {
	for compactions := 0; ; compactions++ {
		req, err := r.request(ctx)
		if err != nil || compactions == 2 {
			return req, err
		}
		c := r.compactionDue()
		if c == nil {
			return req, nil
		}
		// A compaction that fails is logged, and the old history may still fit.
		if err := r.compact(ctx, r.compactor(), c); err != nil && !errors.Is(err, errNotCompacted) {
			return nil, err
		}
	}
}
