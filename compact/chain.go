package compact

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Default returns the compactor that a Runner uses when it is given none. It
// masks old results, and summarizes the older half when that is not enough. In
// a long session it does both well before the limit, which halves the cost.
func Default() Compactor { return Chain{Mask{}, Half{Above: 48_000}} }

// A Chain runs its compactors in order, each on what the one before left, and
// each only if the history is still over the target or it is [Eager] and due.
//
// A compactor that fails is passed over. If the others bring the history under
// the limit, the failure is noted in the result's Strategy, and otherwise it
// is returned.
type Chain []Compactor

// Due implements [Eager].
func (c Chain) Due(r *Request) bool {
	return slices.ContainsFunc(c, func(step Compactor) bool { return due(step, r) })
}

// Compact implements [Compactor].
func (c Chain) Compact(ctx context.Context, r *Request) (*Result, error) {
	var (
		req        = *r
		strategies []string
		failed     error
	)
	for i, step := range c {
		req.followed = r.followed || i < len(c)-1
		if req.Size(req.Messages...) <= req.Target && !due(step, &req) {
			continue
		}
		res, err := step.Compact(ctx, &req)
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case err != nil:
			failed = errors.Join(failed, err)
		case res == nil:
			failed = errors.Join(failed, fmt.Errorf("%T returned neither a result nor an error", step))
		case !slices.Equal(res.Messages, req.Messages):
			req.Messages = res.Messages
			strategies = append(strategies, res.Strategy)
		}
	}
	res := &Result{Messages: req.Messages, Strategy: strings.Join(strategies, "+")}
	if failed != nil {
		if len(strategies) == 0 || req.Size(req.Messages...) > max(req.Target, req.Limit-1) {
			return nil, failed
		}
		res.Strategy += fmt.Sprintf(" (%v)", failed)
	}
	return res, nil
}

func due(c Compactor, r *Request) bool {
	e, ok := c.(Eager)
	return ok && e.Due(r)
}
