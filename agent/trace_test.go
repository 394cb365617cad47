package agent_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/hardy/hardy/agent"
	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/llm/llmtest"
	"github.com/hardy/hardy/logjson"
)

func TestTraceSeesRequestsFailuresAndRefusals(t *testing.T) {
	var effects, traced journal
	model := llmtest.Script(
		llmtest.Fail(&llm.Error{Kind: llm.Transient}),
		llmtest.Reply(call("missing", `{}`), call("note", `{"text":"a"}`)),
		say("done"))
	r := newRunner(llm.Retry{Model: model, Delay: time.Millisecond}, effects.tool("note"))
	r.Trace = func(ctx context.Context, begin logjson.Event) (context.Context, func(logjson.Event)) {
		line := string(begin.Kind)
		if req := agent.RequestFrom(ctx); req != nil {
			line += fmt.Sprintf("(%d)", len(req.Messages))
		}
		return ctx, func(end logjson.Event) { traced.add(line + " " + string(end.Kind)) }
	}
	run(t, r, "go")
	equal(t, "traced", traced.list(), []string{
		"failure(1) failure", "config(1) reply", "result result", "call result", "config(3) reply", "start end",
	})
}
