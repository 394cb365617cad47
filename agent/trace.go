package agent

import (
	"context"

	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/logjson"
)

type requestKey struct{}

// RequestFrom returns, to [Runner.Trace], the request of the model call that is
// beginning. It is read-only. Outside a model call it is nil.
func RequestFrom(ctx context.Context) *llm.Request {
	req, _ := ctx.Value(requestKey{}).(*llm.Request)
	return req
}

// traceInstant tells the Runner's tracer of something that has no beginning.
func (r *run) traceInstant(ctx context.Context, e logjson.Event) {
	_, end := r.trace(ctx, e)
	end(e)
}
