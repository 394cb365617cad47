package llm

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"time"
)

// Retry is a Model that retries the rate limits and transient failures of
// another, with exponential backoff and jitter, or after the delay that the
// provider asks for.
//
// An agent.Runner retries by itself. Wrap its model in a Retry only to change
// how: an error that one Retry has given up on is not retried by another.
type Retry struct {
	Model    Model
	Attempts int           // in all; default 6, and 1 turns retries off
	Delay    time.Duration // the first wait, which then doubles; default 500ms
	MaxDelay time.Duration // default 2m; if the provider asks for more, Retry gives up
}

// Info describes the model that r wraps.
func (r Retry) Info() Info {
	if r.Model == nil {
		return Info{}
	}
	return r.Model.Info()
}

// Generate implements [Model].
func (r Retry) Generate(ctx context.Context, req *Request) (*Response, error) {
	backoff := cmp.Or(r.Delay, 500*time.Millisecond)
	maxDelay := cmp.Or(r.MaxDelay, 2*time.Minute)
	for attempt := 1; ; attempt++ {
		resp, err := Generate(ctx, r.Model, req)
		e, ok := errors.AsType[*Error](err)
		if !ok || !e.Retryable() || ctx.Err() != nil {
			return resp, err
		}
		failed := *e
		if attempt >= cmp.Or(r.Attempts, 6) || failed.RetryAfter > maxDelay {
			failed.Attempts = attempt
			return nil, amend(err, &failed)
		}
		if failed.RetryAfter <= 0 {
			backoff = min(max(backoff, 1), maxDelay)
			failed.RetryAfter = backoff - rand.N(backoff/4+1)
			backoff *= 2
		}
		if err := req.retrying(&failed); err != nil {
			return nil, err
		}
		select {
		case <-time.After(failed.RetryAfter):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (r *Request) retrying(e *Error) error {
	if r.OnRetry == nil {
		return nil
	}
	return r.OnRetry(e)
}
