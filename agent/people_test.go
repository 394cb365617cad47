package agent_test

import (
	"context"
	"encoding/json"
	"errors"
	"testing"

	"github.com/hardy/hardy/agent"
	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/llm/llmtest"
	"github.com/hardy/hardy/logjson"
	"github.com/hardy/hardy/tool"
)

// answering returns an Ask that gives the answers in turn, and notes the questions.
func answering(asked *[]string, answers ...llm.Answer) func(context.Context, llm.Question) (llm.Answer, error) {
	return func(_ context.Context, q llm.Question) (llm.Answer, error) {
		if *asked = append(*asked, q.String()); len(*asked) > len(answers) {
			return llm.Answer{}, errors.New("one question too many: " + q.String())
		}
		return answers[len(*asked)-1], nil
	}
}

func TestApprovalInAnotherProcess(t *testing.T) {
	var j journal
	type refund struct {
		Text       string  `json:"text"`
		Confidence float64 `json:"confidence"`
	}
	pay := tool.New("pay", "", func(ctx context.Context, in refund) (string, error) {
		j.add("pay:" + in.Text + " for " + tool.CallFrom(ctx).Session.Meta["tenant"])
		return "paid", nil
	}, tool.Preview(func(_ context.Context, in refund) (string, error) { return "would pay " + in.Text, nil }))
	model := llmtest.Script(llmtest.Reply(llm.Text("It was broken."),
		call("read", `{"text":"before"}`), call("pay", `{"text":"5","confidence":0.9}`), call("read", `{"text":"after"}`)), say("done"))
	r := newRunner(model, j.tool("read", tool.ReadOnly), pay)
	r.Store, r.Policy = logjson.Dir(t.TempDir()), tool.AskUnlessReadOnly

	s, err := r.Open(t.Context(), "s", &agent.Options{Meta: map[string]string{"tenant": "acme"}})
	must(t, err)
	res := run(t, s, "go")
	equal(t, "status", res.Status, logjson.Waiting)
	equal(t, "proposal", res.Questions[0].Proposal, &llm.Proposal{Tool: "pay", Preview: "would pay 5",
		Arguments: json.RawMessage(`{"text":"5","confidence":0.9}`), Reasoning: "It was broken.", Confidence: new(0.9)})
	equal(t, "running again", run(t, s, "meanwhile").Questions, res.Questions)
	equal(t, "effects while waiting", j.list(), []string{"read:before"})
	must(t, s.Close())

	var listed []llm.Question
	for sum, err := range r.Store.Sessions(t.Context(), logjson.Filter{Waiting: true}) {
		must(t, err)
		listed = append(listed, sum.Questions...)
	}
	equal(t, "listed", listed, res.Questions)
	if _, err := r.Open(t.Context(), "s", &agent.Options{Meta: map[string]string{"tenant": "other"}}); err == nil {
		t.Fatal("another tenant opened the session")
	}

	s = open(t, r, "s")
	must(t, s.Answer(t.Context(), llm.Answer{QuestionID: listed[0].ID, Author: "bo", Approve: true}))
	if err := s.Answer(t.Context(), llm.Answer{QuestionID: listed[0].ID, Author: "cy"}); !errors.Is(err, agent.ErrNotOpen) {
		t.Errorf("second answer: got %v, want ErrNotOpen", err)
	}
	res = run(t, s, "")
	equal(t, "effects", j.list(), []string{"read:before", "pay:5 for acme", "read:after"})
	equal(t, "the waiting message", outline(res.Messages)[3:], []string{"user: meanwhile", "assistant: done"})
	equal(t, "author", ofKind(events(t, r.Store, "s"), logjson.KindAnswer)[0].Answer.Author, "bo")
}

func TestDecisions(t *testing.T) {
	edit := func(s string) llm.Answer { return llm.Answer{Approve: true, Arguments: json.RawMessage(s)} }
	for name, tc := range map[string]struct {
		answers []llm.Answer
		effects []string
		result  string
	}{
		"approve":      {[]llm.Answer{{Approve: true}}, []string{"write:a"}, "write:a"},
		"reject":       {[]llm.Answer{{Text: "too risky"}}, nil, "rejected this call, saying: too risky"},
		"edit":         {[]llm.Answer{edit(`{"text":"b"}`)}, []string{"write:b"}, `edited the arguments before approving. The call ran with: {"text":"b"}`},
		"invalid edit": {[]llm.Answer{edit(`{"text":`), edit(`{}`), edit(`{"text":"c"}`)}, []string{"write:c"}, "edited"},
		"denied edit":  {[]llm.Answer{edit(`{"text":"secret"}`)}, nil, "no secrets"},
	} {
		t.Run(name, func(t *testing.T) {
			var j journal
			var asked []string
			r := newRunner(relay("write", `{"text":"a"}`), j.tool("write"))
			r.Store = logjson.Dir(t.TempDir())
			r.Ask = answering(&asked, tc.answers...)
			r.Policy = func(_ context.Context, c *tool.Call) tool.Decision {
				if string(c.Arguments) == `{"text":"secret"}` {
					return tool.Decision{Verdict: tool.Deny, Reason: "no secrets"}
				}
				return tool.Decision{}
			}
			contains(t, run(t, r, "go").Text, tc.result)
			equal(t, "effects", j.list(), tc.effects)
			equal(t, "questions", len(asked), len(tc.answers))
		})
	}
}

func TestApprovalBindsToThePreview(t *testing.T) {
	var j journal
	file := "old"
	r := newRunner(relay("write", `{"text":"a"}`), j.tool("write", tool.Confirm(),
		tool.Preview(func(context.Context, text) (string, error) { return "-" + file, nil })))
	r.Ask = func(context.Context, llm.Question) (llm.Answer, error) {
		file = "changed meanwhile"
		return llm.Answer{Approve: true}, nil
	}
	contains(t, run(t, r, "go").Text, "something changed")
	equal(t, "effects", j.list(), nil)
}

func TestInterruptRejectsWhatIsOpen(t *testing.T) {
	var j journal
	r := newRunner(llmtest.Script(llmtest.Reply(call("write", `{"text":"a"}`), call("write", `{"text":"b"}`)), say("fine")), j.tool("write"))
	r.Policy = tool.AskUnlessReadOnly
	s := open(t, r, "s")
	q := run(t, s, "go").Questions[0]
	must(t, s.Send(t.Context(), agent.Message{Parts: []llm.Part{llm.Text("stop")}, Interrupt: true}))
	res := run(t, s, "")
	equal(t, "history", outline(res.Messages)[2:], []string{
		"tool: Not run: the user sent a message instead of approving. Not run: the user interrupted.", "user: stop", "assistant: fine"})
	if err := s.Answer(t.Context(), llm.Answer{QuestionID: q.ID, Approve: true}); !errors.Is(err, agent.ErrNotOpen) {
		t.Errorf("late answer: got %v, want ErrNotOpen", err)
	}
	equal(t, "effects", j.list(), nil)
}

func TestPanickingPolicyRunsNothing(t *testing.T) {
	var j journal
	r := newRunner(relay("write", `{"text":"a"}`), j.tool("write"))
	r.Policy = func(context.Context, *tool.Call) tool.Decision { panic("kaput") }
	contains(t, run(t, r, "go").Text, "kaput")
	equal(t, "effects", j.list(), nil)
}

func TestModes(t *testing.T) {
	var j journal
	shell := j.tool("shell", tool.EffectsOf(func(in text) tool.Effects {
		if in.Text == "ls" {
			return tool.ReadOnly
		}
		return 0
	}))
	everything := llmtest.Reply(call("read", `{"text":"r"}`), call("write", `{"text":"w"}`), call("shell", `{"text":"ls"}`), call("Shell", `{"text":"rm"}`))
	model := llmtest.Script(everything, say("1"), everything, say("2"), everything, say("3"))
	r := newRunner(model, j.tool("read", tool.Repeatable), j.tool("write"), shell)
	r.Agent.Instructions = "Be brief."
	r.Agent.Modes = []agent.Mode{
		{Name: "chat", Instructions: "Talk."},
		{Name: "plan", Instructions: "Plan.", Tools: []string{"*"}, ReadOnly: true},
		{Name: "some", Tools: []string{"r*", "write"}},
	}
	for i, tc := range []struct {
		mode, system     string
		offered, effects []string
	}{
		{"chat", "Be brief.\n\nTalk.", nil, nil},
		{"plan", "Be brief.\n\nPlan.", []string{"shell"}, []string{"shell:ls"}},
		{"some", "Be brief.", []string{"read", "write"}, []string{"read:r", "write:w"}},
	} {
		j.entries = nil
		s := open(t, r, "s")
		if i > 0 {
			must(t, s.SetMode(t.Context(), tc.mode))
			must(t, s.Close())
			s = open(t, r, "s")
		}
		res := run(t, s, "go")
		must(t, s.Close())
		req := model.Requests()[2*i]
		equal(t, "mode and prompt", []string{res.Mode, req.System}, []string{tc.mode, tc.system})
		equal(t, tc.mode+" offers", toolNames(req), tc.offered)
		equal(t, tc.mode+" effects", j.list(), tc.effects)
		equal(t, "one history", len(res.Messages), 4*(i+1))
	}

	r.Agent.Modes = nil
	s := open(t, r, "s")
	if _, err := s.Run(t.Context(), llm.Text("go")); err == nil {
		t.Error("a session ran in a mode that the agent has lost")
	}
	if err := s.SetMode(t.Context(), "nope"); err == nil {
		t.Error("an unknown mode was set")
	}
}

func TestNullArgumentsAreNoEdit(t *testing.T) {
	var j journal
	r := newRunner(relay("note", `{"text":"a"}`), j.tool("note", tool.Confirm()))
	r.Ask = func(context.Context, llm.Question) (a llm.Answer, err error) {
		err = json.Unmarshal([]byte(`{"approve":true,"arguments":null}`), &a)
		return a, err
	}
	equal(t, "answer", run(t, r, "go").Text, "note:a")
}

func TestBadEditsEnd(t *testing.T) {
	var j journal
	r := newRunner(relay("note", `{"text":"a"}`), j.tool("note", tool.Confirm()))
	r.Ask = func(context.Context, llm.Question) (llm.Answer, error) {
		return llm.Answer{Approve: true, Arguments: []byte(`{"txt":"b"}`)}, nil
	}
	contains(t, run(t, r, "go").Text, "Not run", "txt")
	equal(t, "effects", j.list(), nil)
}

func TestNegativeBudgetIsSpent(t *testing.T) {
	r := newRunner(llmtest.Script(say("done")))
	r.Budget = &agent.Budget{Tokens: -1}
	_, err := r.Run(t.Context(), llm.Text("go"))
	if _, ok := errors.AsType[*agent.BudgetError](err); !ok {
		t.Errorf("got %v, want a BudgetError", err)
	}
}
