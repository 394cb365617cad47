package agent_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/hardy/hardy/agent"
	"github.com/hardy/hardy/internal/golden"
	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/llm/llmtest"
	"github.com/hardy/hardy/tool"
)

// The loop writes prompts of its own, which no first request shows.
func TestSnapshotOfWhatTheLoopSays(t *testing.T) {
	var turns []llmtest.Turn
	for i, c := range []llm.Call{
		{Name: "dump", Arguments: `{}`},
		{Name: "deploy", Arguments: `{"text":"now"}`},
		{Name: "note", Arguments: `{"text":"a"}`},
		{Name: "note", Arguments: `{"text":"a"}`},
		{Name: "note", Arguments: `{"text":"a"}`},
	} {
		c.ID = fmt.Sprint("c", i)
		turns = append(turns, llmtest.Reply(llm.Part{Call: &c}))
	}
	model := llmtest.Script(append(turns, say("Done."), say(`{"text":"done"}`))...)
	dump := tool.New("dump", "Print a lot.", func(context.Context, struct{}) (string, error) {
		return strings.Repeat("a line\n", 100), nil
	}, tool.MaxResult(40))
	var j journal
	r := newRunner(model, dump, j.tool("deploy", tool.Confirm()), j.tool("note"), (&agent.Agent{Name: "helper"}).Tool())
	r.Ask = func(context.Context, llm.Question) (llm.Answer, error) { return llm.Answer{}, nil }
	_, _, err := agent.RunAs[text](t.Context(), r, llm.Text("Go."))
	must(t, err)

	requests := model.Requests()
	last := requests[len(requests)-1]
	lines := outline(last.Messages)
	for _, spec := range last.Tools[3:] {
		lines = append(lines, fmt.Sprintf("offered %s: %s\n%s", spec.Name, spec.Description, spec.Schema))
	}
	golden.Check(t, "loop", strings.Join(lines, "\n\n")+"\n")
}
