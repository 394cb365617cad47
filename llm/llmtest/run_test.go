package llmtest_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/hardy/hardy/agent"
	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/llm/llmtest"
	"github.com/hardy/hardy/logjson"
	"github.com/hardy/hardy/tool"
)

// These tests put a real Runner and a real client in front of the Server.

// A ledger is a tool with a side effect, which counts its runs.
type ledger struct {
	mu   sync.Mutex
	runs map[string]int
	pad  int // bytes added to each result
}

func (l *ledger) tools() []tool.Tool {
	type payment struct {
		To string `json:"to"`
	}
	l.runs = map[string]int{}
	return []tool.Tool{tool.New("pay", "Pays someone.", func(_ context.Context, p payment) (string, error) {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.runs[p.To]++
		return "paid " + p.To + strings.Repeat(" x", l.pad/2), nil
	})}
}

func pay(to string) llm.Part { return llmtest.Call("pay", fmt.Sprintf(`{"to": %q}`, to)) }

func think(text string) llm.Part { return llm.Part{Text: text, Reasoning: true} }

func quick(m llm.Model) llm.Model { return llm.Retry{Model: m, Delay: time.Millisecond} }

func TestRunSurvivesFaults(t *testing.T) {
	for fault, want := range map[llmtest.Fault]struct{ failures, resets int }{
		llmtest.RateLimited:   {2, 0},
		llmtest.ServerError:   {2, 0},
		llmtest.Overloaded:    {2, 0},
		llmtest.CutStream:     {2, 2},
		llmtest.NoFinish:      {2, 2},
		llmtest.ErrorInStream: {2, 2},
		llmtest.Comments:      {},
		llmtest.HugeEvent:     {},
		llmtest.Interleaved:   {},
	} {
		for _, p := range protocols {
			t.Run(string(fault)+"/"+string(p), func(t *testing.T) {
				server := serve(t, llmtest.Script(
					llmtest.Reply(think("Two payments."), llm.Text("Paying both. "), pay("Ada Lovelace"), pay("Grace Hopper")),
					llmtest.Say("Both are paid."),
				))
				if server.Inject(fault); want.failures > 0 { // each of the two steps meets it
					server.Inject("")
				}
				server.Inject(fault)

				var l ledger
				runner := &agent.Runner{Agent: &agent.Agent{Model: quick(client(p, server.URL, 0)), Tools: l.tools()}}
				var kept, shown string
				failures, resets := 0, 0
				for e, err := range runner.Stream(t.Context(), llm.Text("Pay them.")) {
					switch {
					case err != nil:
						t.Fatal(err)
					case e.Kind == logjson.KindFailure:
						failures++
						if fault == llmtest.RateLimited && e.Reply.RetryAfter != 10*time.Millisecond {
							t.Errorf("waited %v, not as the server asked", e.Reply.RetryAfter)
						}
					case e.Kind == logjson.KindReply:
						kept, shown = kept+shown, ""
					case e.Delta.Reset:
						resets, shown = resets+1, ""
					default:
						shown += e.Delta.Text
					}
				}
				if kept != "Paying both. Both are paid." {
					t.Errorf("a display that obeys resets shows %q", kept)
				}
				if failures != want.failures || resets != want.resets {
					t.Errorf("%d failures and %d resets, want %+v", failures, resets, want)
				}
				if diff := cmp.Diff(map[string]int{"Ada Lovelace": 1, "Grace Hopper": 1}, l.runs); diff != "" {
					t.Errorf("runs of the tool:\n%s", diff)
				}
			})
		}
	}
}

// payer makes n payments, one a step, and summarizes when asked to.
func payer(n int) llmtest.Turn {
	paid := 0
	return func(req *llm.Request) (*llm.Response, error) {
		switch {
		case len(req.Tools) == 0 || req.ToolChoice == llm.NoTool:
			return llmtest.Say("## Current State\nPaying.\n## Key Decisions\nNone.\n## Pending Work\nThe rest.")(req)
		case paid == n:
			return llmtest.Say("All paid.")(req)
		}
		paid++
		return llmtest.Reply(think("Next."), pay(fmt.Sprint("person ", paid)))(req)
	}
}

func TestRunSurvivesOverflow(t *testing.T) {
	const payments, window = 30, 8000
	for _, p := range protocols {
		for _, named := range []bool{true, false} {
			t.Run(fmt.Sprintf("%s/window named %t", p, named), func(t *testing.T) {
				backend := &llmtest.Model{Then: payer(payments)}
				if named {
					backend.Window = window
				}
				server := serve(t, backend)
				if !named {
					server.Inject(append(make([]llmtest.Fault, 20), llmtest.Overflow)...)
				}
				l := ledger{pad: 3000}
				// The client believes in a far larger window than the server has.
				runner := &agent.Runner{Agent: &agent.Agent{Model: client(p, server.URL, 1_000_000), Tools: l.tools()}}
				overflows, compactions, answer := 0, 0, ""
				for e, err := range runner.Stream(t.Context(), llm.Text("Pay everyone.")) {
					switch {
					case err != nil:
						t.Fatal(err)
					case e.Kind == logjson.KindFailure && e.Reply.ErrorKind == llm.Overflow:
						overflows++
					case e.Kind == logjson.KindCompaction:
						compactions++
					case e.Kind == logjson.KindReply:
						answer = e.Reply.Message.Text()
					}
				}
				if answer != "All paid." || overflows != 1 || compactions == 0 || named && compactions < 2 {
					t.Errorf("answer %q after %d overflows and %d compactions; the first overflow should teach the limit", answer, overflows, compactions)
				}
				for i := range payments {
					if n := l.runs[fmt.Sprint("person ", i+1)]; n != 1 {
						t.Errorf("person %d was paid %d times", i+1, n)
					}
				}
			})
		}
	}
}

// TestSwitching takes one session through every ordered pair of protocols, both
// between messages and between a call's result and the next reply.
func TestSwitching(t *testing.T) {
	var order []llmtest.Protocol
	for _, i := range "0102031213230" {
		order = append(order, protocols[i-'0'])
	}
	for name, ids := range map[string]func(step, i int) string{
		"fresh ids": func(int, int) string { return "" },
		"awkward ids": func(step, i int) string {
			return fmt.Sprintf("functions.pay:%d/%d%s", step, i, strings.Repeat("=", 70))
		},
		"repeated ids": func(_, i int) string { return fmt.Sprint("call_", i) },
	} {
		for _, stepsEach := range []int{1, 2} {
			t.Run(fmt.Sprintf("%s/%d replies each", name, stepsEach), func(t *testing.T) {
				step := 0
				backend := &llmtest.Model{Then: func(req *llm.Request) (*llm.Response, error) {
					if step++; step%(4-stepsEach) == 0 {
						return llmtest.Reply(think("Finished."), llm.Text("Paid."))(req)
					}
					parts := []llm.Part{think("Pay two."), llm.Text("Paying.")}
					for i := range 2 {
						call := pay(fmt.Sprint("person ", step, "-", i))
						call.Call.ID = ids(step, i)
						parts = append(parts, call)
					}
					return llmtest.Reply(parts...)(req)
				}}
				server := serve(t, backend)
				var l ledger
				runner := &agent.Runner{Agent: &agent.Agent{Tools: l.tools()}, Store: new(logjson.Memory)}
				for _, p := range order {
					runner.Agent.Model = client(p, server.URL, 0)
					advance(t, runner, step+stepsEach, func() int { return step })
				}

				results := 0
				for _, m := range backend.Requests()[step-1].Messages {
					for _, p := range m.Parts {
						if p.Result != nil && strings.HasPrefix(p.Result.Text, "paid person") {
							results++
						}
					}
				}
				if results < len(order) || results < len(l.runs)-2 || server.Count() != step {
					t.Errorf("the last of %d requests for %d replies has %d of %d results", server.Count(), step, results, len(l.runs))
				}
			})
		}
	}
}

// advance reopens the session and steps it until the model has replied enough.
func advance(t *testing.T, runner *agent.Runner, until int, replies func() int) {
	t.Helper()
	session, err := runner.Open(t.Context(), "switching", nil)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	for replies() < until {
		if r := session.Result(); len(r.Messages) == 0 || r.Status == logjson.Done {
			if err := session.Send(t.Context(), agent.Message{Parts: []llm.Part{llm.Text("Pay some more.")}}); err != nil {
				t.Fatal(err)
			}
		}
		if _, err := session.Step(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
}

func TestFallbackAcrossProtocols(t *testing.T) {
	server := serve(t, llmtest.Script(llmtest.Reply(think("Pay."), pay("Ada")), llmtest.Reply(think("Again."), pay("Grace")), llmtest.Say("Paid.")))
	server.Inject("", llmtest.OutOfCredit, llmtest.CutStream)
	var seen []llmtest.Protocol
	server.OnRequest = func(r *llmtest.Received) { seen = append(seen, r.Protocol) }
	models := llm.Fallback{client(llmtest.Anthropic, server.URL, 0), client(llmtest.Responses, server.URL, 0), client(llmtest.Gemini, server.URL, 0)}

	var l ledger
	result, err := (&agent.Runner{Agent: &agent.Agent{Model: models, Tools: l.tools()}}).Run(t.Context(), llm.Text("Pay."))
	if err != nil || result.Text != "Paid." {
		t.Fatal(result.Text, err)
	}
	if diff := cmp.Diff([]llmtest.Protocol{llmtest.Anthropic, llmtest.Anthropic, llmtest.Responses, llmtest.Gemini}, seen); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(map[string]int{"Ada": 1}, l.runs); diff != "" { // the reply that was cut pays nobody
		t.Error(diff)
	}
}
