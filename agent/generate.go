package agent

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/logjson"
)

// generate makes a model call with retries. Every attempt is checked against
// the budget and logged. With no purpose it is a step, and the reply enters
// the history.
func (r *run) generate(ctx context.Context, model llm.Model, req *llm.Request, purpose string) (*llm.Response, error) {
	budget, info := r.runner.Budget, model.Info()
	if err := budget.reserve(info); err != nil {
		return nil, err
	}
	ctx, end := r.trace(context.WithValue(ctx, requestKey{}, req), logjson.Event{Kind: logjson.KindConfig,
		Config: &logjson.Config{Model: info.String(), System: req.System, Tools: req.Tools}})

	var (
		began    = time.Now()
		streamed int           // bytes, in this attempt
		last     logjson.Event // the latest attempt
	)
	conclude := func(kind logjson.Kind, reply *logjson.Reply) error {
		reply.Purpose, reply.Duration = purpose, max(time.Since(began), 0)
		budget.charge(reply.Model, reply.Usage)
		last = logjson.Event{Kind: kind, Reply: reply}
		if kind == logjson.KindFailure {
			r.traceInstant(ctx, last)
		}
		return r.record(ctx, last)
	}
	defer func() { end(last) }()

	attempt := *req
	attempt.OnDelta = func(d llm.Delta) {
		streamed += len(d.Text) + len(d.Reasoning) + len(d.Tool)
		if r.emit != nil && purpose == "" {
			e := logjson.Event{Kind: logjson.KindDelta, Delta: d}
			r.stamp(&e)
			r.emit(e)
		}
	}
	var stopped error // why a retry was refused
	attempt.OnRetry = func(e *llm.Error) error {
		reply := r.failure(e, info, req, streamed)
		reply.RetryAfter = e.RetryAfter
		if stopped = conclude(logjson.KindFailure, reply); stopped == nil {
			stopped = budget.reserve(info)
		}
		began, streamed = time.Now().Add(e.RetryAfter), 0
		return stopped
	}

	resp, err := llm.Retry{Model: model}.Generate(ctx, &attempt)
	switch {
	case stopped != nil:
		return nil, stopped
	case err != nil && time.Now().Before(began):
		return nil, err // canceled between attempts
	case err != nil:
		if logErr := conclude(logjson.KindFailure, r.failure(err, info, req, streamed)); logErr != nil {
			return nil, logErr
		}
		return nil, err
	}
	kind, reply := logjson.KindAside, &logjson.Reply{Model: resp.Info.String(), Finish: resp.Finish, Usage: resp.Usage}
	if purpose == "" {
		kind = logjson.KindReply
		reply.Message, reply.Written = r.mend(resp, req)
	}
	return resp, conclude(kind, reply)
}

// failure describes an attempt that failed after streaming so many bytes.
func (r *run) failure(err error, info llm.Info, req *llm.Request, streamed int) *logjson.Reply {
	reply := &logjson.Reply{Model: info.String(), Error: cleanText(err.Error())}
	if e, ok := errors.AsType[*llm.Error](err); ok {
		reply.Model, reply.ErrorKind, reply.Usage = cmp.Or(e.Model, reply.Model), e.Kind, e.Usage
		if h := &r.state.history; e.Kind == llm.Overflow {
			// With no figure from the provider, all we know is that this was too
			// much. The floor keeps a freak error from crippling the session.
			const smallestWindow = 4096
			reply.Window = cmp.Or(e.Window, max(h.scale(req.Estimate()), h.accepted, smallestWindow))
		}
	}
	// A reply that had begun is billed, even if its error cannot say so, as
	// when it was canceled.
	if streamed > 0 && reply.Usage.Total() == 0 {
		reply.Usage = info.Price.Apply(llm.Usage{Input: req.Estimate(), Output: streamed/4 + 1, Estimated: true})
	}
	return reply
}

// metered is a model whose calls are logged and charged to a run.
type metered struct {
	llm.Model
	run     *run
	purpose string
}

func (m metered) Generate(ctx context.Context, req *llm.Request) (*llm.Response, error) {
	return m.run.generate(ctx, m.Model, req, m.purpose)
}
