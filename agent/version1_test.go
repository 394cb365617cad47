package agent_test

import (
	"os"
	"testing"

	"github.com/hardy/hardy/agent"
	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/logjson"
)

// The fixture is the rich session as version 1 of the log format stored it,
// waiting on its sub-agent's question with a message queued. It is never
// rewritten: each later release must open it and go on.
func TestVersion1SessionGoesOn(t *testing.T) {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("testdata/v1")))
	var j journal
	r := richRunner(logjson.Dir(dir), j.add)
	r.Agent.Modes = []agent.Mode{{Name: "other"}, {Name: "work", Tools: []string{"*"}}}
	s := open(t, r, "rich")

	res := s.Result()
	equal(t, "history", outline(res.Messages), []string{
		"user: go",
		`assistant: pay{"text":"charge"}`,
		"tool: charge done\n\n[Your JSON was mended (quoted a bare key); send plain, valid JSON next time.]",
		"user: Compacted.",
		`assistant: helper{"task":"do it"}`,
	})
	equal(t, "state", []string{string(res.Status), res.Mode, res.Meta["tenant"], res.Questions[0].String()}, []string{"waiting", "work", "acme", "[helper] Colour?"})
	equal(t, "usage", res.Usage, llm.Usage{Input: 9702, Output: 70, Estimated: true})
	saved, err := r.Store.Load(t.Context(), "rich", "5-2")
	must(t, err)
	equal(t, "size of the saved result", len(saved), 701)

	res = run(t, s, "")
	contains(t, res.Text, "helper heard", "teal")
	equal(t, "the queued message", outline(res.Messages)[6], "user: and hurry")
	equal(t, "effects", j.list(), []string{"child"})
}
