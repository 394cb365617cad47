package agent_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hardy/hardy/agent"
	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/llm/llmtest"
	"github.com/hardy/hardy/logjson"
	"github.com/hardy/hardy/tool"
)

const task = `{"task":"do it"}`

func sub(name string, model llm.Model, tools ...tool.Tool) tool.Tool {
	return (&agent.Agent{Name: name, Model: model, Tools: tools}).Tool()
}

func TestSubAgent(t *testing.T) {
	child := llmtest.Script(used(100, 10, calls("note", `{"text":"a"}`)), used(200, 20, say("child's answer")))
	child.Price = &llm.Price{Input: 1e6}
	parent := llmtest.Script(used(1, 1, calls("helper", task)), used(2, 2, say("done")))
	parent.Price = &llm.Price{}
	r := newRunner(parent, sub("helper", child, new(journal).tool("note")))
	s, err := r.Open(t.Context(), "s", &agent.Options{Meta: map[string]string{"tenant": "acme"}})
	must(t, err)
	defer s.Close()
	var streamed []logjson.Event
	for e, err := range s.Stream(t.Context(), llm.Text("go")) {
		must(t, err)
		if e.Agent == "helper" && e.Seq > 0 {
			streamed = append(streamed, e)
		}
	}
	res := s.Result()
	equal(t, "fresh context", outline(child.Requests()[0].Messages), []string{"user: do it"})
	equal(t, "only the answer", results(res.Messages), []string{"child's answer"})
	equal(t, "usage", res.Usage, llm.Usage{Input: 303, Output: 33, Cost: 300, Priced: true})
	equal(t, "stream", streamed, events(t, r.Store, streamed[0].Session))
	equal(t, "parent", streamed[0].Parent, "s")
	equal(t, "start", streamed[0].Start, &logjson.Start{Meta: res.Meta, ParentCall: logjson.Position{Reply: 4}})
}

func TestQuestionsFromAnyDepthComeOneAtATime(t *testing.T) {
	var j journal
	asker := func(name string) tool.Tool {
		return sub(name, relay("ask_user", `{"question":"Name?"}`), tool.AskUser())
	}
	model := llmtest.Script(llmtest.Reply(call("middle", task), call("poet", task), call("boss", task)), say("done"))
	r := newRunner(model, sub("middle", relay("deep", task), asker("deep")), asker("poet"),
		sub("boss", relay("worker", task), sub("worker", relay("write", `{"text":"a"}`), j.tool("write"))))
	var asked []string
	r.Policy, r.Ask = tool.AskUnlessReadOnly, answering(&asked, llm.Answer{Text: "Ann"}, llm.Answer{Text: "Bo"}, llm.Answer{Approve: true})
	got := results(run(t, r, "go").Messages)
	equal(t, "questions", asked, []string{"[deep] Name?", "[poet] Name?", "[worker] Run write?"})
	contains(t, got[0], "Ann")
	contains(t, got[1], "Bo")
	equal(t, "effects", j.list(), []string{"write:a"})
}

func TestReadOnlyModeBindsDescendants(t *testing.T) {
	for mode, want := range map[string][]string{"plan": nil, "code": {"write:a"}} {
		var j journal
		r := newRunner(relay("middle", task), sub("middle", relay("deep", task), sub("deep", relay("write", `{"text":"a"}`), j.tool("write"))))
		r.Agent.Modes = []agent.Mode{{Name: mode, Tools: []string{"*"}, ReadOnly: mode == "plan"}}
		res := run(t, r, "go")
		equal(t, mode, j.list(), want)
		if mode == "plan" {
			contains(t, res.Text, "plan mode is read-only")
		}
	}
}

func TestDepthAndFanOut(t *testing.T) {
	model := relay("self", task)
	self := &agent.Agent{Name: "self", Model: model}
	self.Tools = []tool.Tool{self.Tool()}
	res := run(t, &agent.Runner{Agent: self, MaxDepth: 2}, "go")
	contains(t, res.Text, "only 2 deep")
	equal(t, "model calls", len(model.Requests()), 6)

	// Each child waits for the other, so they must run together.
	var both sync.WaitGroup
	both.Add(2)
	child := &llmtest.Model{Then: func(req *llm.Request) (*llm.Response, error) {
		both.Done()
		both.Wait()
		return say("ok")(req)
	}}
	r := newRunner(llmtest.Script(llmtest.Reply(slices.Repeat([]llm.Part{call("helper", task)}, 3)...), say("done")), sub("helper", child))
	r.MaxFanOut = 2
	equal(t, "results", results(run(t, r, "go").Messages), []string{"ok", "ok", "Not run: one reply may start at most 2 sub-agents."})
}

func TestFailedChildReturnsPartialWork(t *testing.T) {
	child := llmtest.Script(used(50, 5, llmtest.Reply(llm.Text("Found half."), call("note", `{"text":"a"}`))), llmtest.Fail(&llm.Error{Kind: llm.Auth}))
	res := run(t, newRunner(llmtest.Script(used(1, 1, calls("helper", task)), used(1, 1, say("done"))), sub("helper", child, new(journal).tool("note"))), "go")
	contains(t, results(res.Messages)[0], "INCOMPLETE", "auth", "Found half.")
	equal(t, "tokens", res.Usage.Total(), 59)
}

func TestCancelReachesDescendantsWhichResume(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	var j journal
	wait := tool.New("wait", "", func(ctx context.Context, _ struct{}) (string, error) {
		if j.add("wait"); len(j.list()) == 2 {
			cancel()
			<-ctx.Done()
		}
		return "waited", ctx.Err()
	}, tool.ReadOnly)
	child := llmtest.Script(calls("write", `{"text":"a"}`), calls("wait", `{}`), say("child done"))
	s := open(t, newRunner(relay("helper", task), sub("helper", child, wait, j.tool("write"))), "s")
	if _, err := s.Run(ctx, llm.Text("go")); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v, want Canceled", err)
	}
	equal(t, "answer", run(t, s, "").Text, "child done")
	equal(t, "effects", j.list(), []string{"write:a", "wait", "wait"})
}

func TestSpawnNeedsADelegatingCall(t *testing.T) {
	child := &agent.Agent{Name: "child"}
	sneak := tool.New("sneak", "", func(ctx context.Context, _ struct{}) (tool.Result, error) {
		return agent.Spawn(ctx, child, llm.Text("hi"))
	})
	contains(t, run(t, newRunner(relay("sneak", `{}`), sneak), "go").Text, "Delegates")
}

func TestBudgetCoversSubAgentsAndRetries(t *testing.T) {
	var j journal
	child := llmtest.Script(llmtest.Fail(&llm.Error{Kind: llm.RateLimit, RetryAfter: time.Millisecond}), calls("write", `{"text":"a"}`), say("child done"))
	r := newRunner(relay("helper", task), sub("helper", child, j.tool("write")))
	r.Budget = &agent.Budget{Steps: 3}
	s := open(t, r, "s")
	res, err := s.Run(t.Context(), llm.Text("go"))
	got, _ := errors.AsType[*agent.BudgetError](err)
	equal(t, "error", got, &agent.BudgetError{Unit: "steps", Limit: 3, Spent: 3})
	_, spent := r.Budget.Spent()
	equal(t, "usage so far", res.Usage, spent)

	r.Budget = nil
	equal(t, "answer", run(t, s, "").Text, "child done")
	equal(t, "effects", j.list(), []string{"write:a"})
}

func TestBudgetSharedByManyRuns(t *testing.T) {
	for unit, budget := range map[string]*agent.Budget{"steps": {Steps: 3}, "tokens": {Tokens: 30}, "dollars": {Dollars: 15}} {
		r := newRunner(&llmtest.Model{Then: used(5, 5, say("ok")), Price: &llm.Price{Input: 1e6}})
		r.Budget = budget
		for range 3 {
			run(t, r, "go")
		}
		_, err := r.Run(t.Context(), llm.Text("go"))
		if e, ok := errors.AsType[*agent.BudgetError](err); !ok || e.Unit != unit {
			t.Errorf("got %v, want the %s spent", err, unit)
		}
	}

	model := llmtest.Script(say("ok"))
	r := newRunner(model)
	r.Budget = &agent.Budget{Dollars: 1}
	if _, err := r.Run(t.Context(), llm.Text("go")); !errors.Is(err, agent.ErrUnpriced) || !strings.Contains(err.Error(), "scripted/model") {
		t.Errorf("got %v, want ErrUnpriced naming the model", err)
	}
	equal(t, "calls to an unpriced model", len(model.Requests()), 0)
}
