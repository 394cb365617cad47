package agent_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/hardy/hardy/agent"
	"github.com/hardy/hardy/compact"
	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/llm/llmtest"
	"github.com/hardy/hardy/logjson"
	"github.com/hardy/hardy/tool"
)

type compactFunc func(context.Context, *compact.Request) (*compact.Result, error)

func (f compactFunc) Compact(ctx context.Context, req *compact.Request) (*compact.Result, error) {
	return f(ctx, req)
}

// lastRound keeps the request and the newest call and result.
var lastRound = compactFunc(func(_ context.Context, req *compact.Request) (*compact.Result, error) {
	cuts := req.Cuts()
	return &compact.Result{Messages: append([]*llm.Message{req.Current}, req.Messages[cuts[len(cuts)-1]:]...)}, nil
})

var bulky = tool.New("bulky", "", func(_ context.Context, in text) (tool.Result, error) {
	return tool.Result{Text: in.Text + strings.Repeat(" filler", 100), Read: []string{"file" + in.Text}}, nil
}, tool.ReadOnly)

// working returns a model that calls bulky n times and says "done".
func working(n int) *llmtest.Model {
	m := counting("bulky")
	more := m.Then
	m.Then = func(req *llm.Request) (*llm.Response, error) {
		if len(m.Requests()) > n {
			return say("done")(req)
		}
		return more(req)
	}
	return m
}

func TestCompactsBeforeTheWindowFills(t *testing.T) {
	model := working(40)
	model.Window = 3000
	r := newRunner(model, bulky)
	r.Compactor = compact.Half{}
	r.SummaryModel = &llmtest.Model{Then: used(1e6, 1, say("## Current State\nok\n## Key Decisions\nnone\n## Pending Work\nmore"))}
	r.Budget = new(agent.Budget)
	res := run(t, r, "the request")
	for _, req := range model.Requests() {
		if n := req.Estimate(); n > 2400 || !slices.Contains(outline(req.Messages), "user: the request") {
			t.Fatalf("a request of %d tokens: %q", n, outline(req.Messages))
		}
	}
	log := events(t, r.Store, res.Session)
	summaries := len(ofKind(log, logjson.KindAside))
	if summaries < 2 || len(ofKind(log, logjson.KindFailure)) > 0 {
		t.Errorf("%d summaries and %d failures", summaries, len(ofKind(log, logjson.KindFailure)))
	}
	steps, spent := r.Budget.Spent()
	equal(t, "budget", []int{steps, spent.Input / 1e6, res.Usage.Input / 1e6}, []int{41 + summaries, summaries, summaries})
	contains(t, res.Messages[0].Text()+res.Messages[1].Text(), "file30")
}

func TestReportedUsageTriggersCompaction(t *testing.T) {
	for reported, want := range map[int]int{500: 0, 4900: 1} {
		model := llmtest.Script(calls("bulky", `{"text":"1"}`), used(reported, 1, calls("bulky", `{"text":"2"}`)), say("done"))
		r := newRunner(model, bulky)
		r.Compactor, r.CompactAt = lastRound, 5000
		res := run(t, r, "go")
		equal(t, "compactions", len(ofKind(events(t, r.Store, res.Session), logjson.KindCompaction)), want)
	}
}

func TestIncrediblyLowUsageIsIgnored(t *testing.T) {
	model := working(40)
	model.Window, model.Then = 3000, used(10, 1, model.Then)
	r := newRunner(model, bulky)
	r.Compactor = lastRound
	log := events(t, r.Store, run(t, r, "go").Session)
	equal(t, "overflows", len(ofKind(log, logjson.KindFailure)), 0)
	if len(ofKind(log, logjson.KindCompaction)) == 0 {
		t.Error("nothing was compacted")
	}
}

// silent hides a model's window.
type silent struct{ llm.Model }

func (silent) Info() llm.Info { return llm.Info{Name: "silent"} }

func TestOverflowIsLearnedFrom(t *testing.T) {
	model := working(40)
	model.Window = 2000
	r := newRunner(silent{model}, bulky)
	r.Compactor = lastRound
	res := run(t, r, "go")
	equal(t, "overflows", len(ofKind(events(t, r.Store, res.Session), logjson.KindFailure)), 1)
	equal(t, "window after reopening", open(t, r, res.Session).Result().Window, 2000)

	hopeless := &llmtest.Model{Then: llmtest.Fail(&llm.Error{Kind: llm.Overflow})}
	_, err := newRunner(hopeless).Run(t.Context(), llm.Text("go"))
	equal(t, "kind", llm.KindOf(err), llm.Overflow)
	if n := len(hopeless.Requests()); n > 20 {
		t.Errorf("%d attempts", n)
	}
}

func TestBadCompactorsChangeNothing(t *testing.T) {
	keep := func(pick func([]*llm.Message) []*llm.Message) compactFunc {
		return func(_ context.Context, req *compact.Request) (*compact.Result, error) {
			return &compact.Result{Messages: pick(req.Messages)}, nil
		}
	}
	type ms = []*llm.Message
	for want, compactor := range map[string]compactFunc{
		"kaput":         func(context.Context, *compact.Request) (*compact.Result, error) { return nil, errors.New("kaput") },
		"no history":    keep(func(ms) ms { return nil }),
		"nil message":   keep(func(m ms) ms { clear(m); return m }),
		"no smaller":    keep(func(m ms) ms { return m }),
		"has no result": keep(func(m ms) ms { return m[:2] }),
		"has no call":   keep(func(m ms) ms { return ms{m[0], m[2]} }),
		"begin with":    keep(func(m ms) ms { return m[1:3] }),
		"ends with": keep(func(m ms) ms {
			return ms{m[0], {Role: llm.Assistant, Parts: []llm.Part{llm.Text("so")}}}
		}),
	} {
		r := newRunner(working(30), bulky)
		r.Compactor, r.CompactAt = compactor, 5000
		res := run(t, r, "go")
		equal(t, want+": messages", len(res.Messages), 62)
		tries := ofKind(events(t, r.Store, res.Session), logjson.KindCompaction)
		if len(tries) == 0 || len(tries) > 4 {
			t.Fatalf("%s: %d tries", want, len(tries))
		}
		contains(t, tries[0].Compaction.Error, want)
	}
}

func TestStaleReasoningIsDropped(t *testing.T) {
	thought := llm.Part{Text: "hm", Reasoning: true, Signature: &llm.Signature{Origin: "x", Data: "sig"}}
	model := &llmtest.Model{Then: llmtest.Reply(thought, llm.Text("ok"))}
	r := newRunner(model)
	r.Compactor = compactFunc(func(_ context.Context, req *compact.Request) (*compact.Result, error) {
		return &compact.Result{Messages: slices.Delete(req.Messages, 2, 4)}, nil
	})
	s := open(t, r, "s")
	signed := func() (at []int) {
		for i, m := range s.Result().Messages {
			if m.Parts[0].Reasoning {
				at = append(at, i)
			}
		}
		return at
	}
	for range 3 {
		run(t, s, "go")
	}
	equal(t, "while requests only grow", signed(), []int{1, 3, 5})
	must(t, s.Compact(t.Context()))
	equal(t, "after a compaction", signed(), []int{1})
	r.Agent.Instructions = "New."
	run(t, s, "go")
	equal(t, "after a new prompt", signed(), []int{5})
}

func TestMessagesAndNoticesFollowACompaction(t *testing.T) {
	var s *agent.Session
	r := newRunner(working(3), bulky)
	r.CompactAt = 700
	r.Compactor = compactFunc(func(ctx context.Context, req *compact.Request) (*compact.Result, error) {
		must(t, s.Send(ctx, agent.Message{ID: "once", Parts: []llm.Part{llm.Text("typed meanwhile")}}))
		return lastRound(ctx, req)
	})
	r.Agent.Extensions = []tool.Extension{{Notices: func(_ context.Context, s tool.Session) ([]tool.Notice, error) {
		if s.Compactions == 0 || s.State["told"] != "" {
			return nil, nil
		}
		return []tool.Notice{{Text: "the rules", State: map[string]string{"told": "yes"}}}, nil
	}}}
	s = open(t, r, "s")
	equal(t, "history", outline(run(t, s, "go").Messages)[3:], []string{"user: typed meanwhile", "user: the rules", "assistant: done"})
}
