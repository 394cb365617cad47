package agenttest_test

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hardy/hardy/agent"
	"github.com/hardy/hardy/agent/agenttest"
	"github.com/hardy/hardy/compact"
	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/llm/llmtest"
	"github.com/hardy/hardy/logjson"
	"github.com/hardy/hardy/tool"
)

// spy keeps a test's failure instead of reporting it.
type spy struct {
	testing.TB
	failure string
}

func (s *spy) Errorf(format string, args ...any) { s.failure = fmt.Sprintf(format, args...) }
func (s *spy) Fatalf(format string, args ...any) { s.Errorf(format, args...); runtime.Goexit() }

// check expects f to fail with each of want in its message, or to pass if there are none.
func check(t *testing.T, f func(testing.TB), want ...string) {
	t.Helper()
	s, done := &spy{TB: t}, make(chan struct{})
	go func() { defer close(done); f(s) }()
	<-done
	if len(want) == 0 && s.failure != "" {
		t.Error(s.failure)
	}
	for _, w := range want {
		if !strings.Contains(s.failure, w) {
			t.Errorf("missing %q in the failure:\n%s", w, s.failure)
		}
	}
}

// A world is an agent, with what can change between a recording and its replay.
type world struct {
	instructions, description, rule, stock string
	ran                                    *atomic.Int64
}

func newWorld() world {
	return world{"Keep shop.", "Look up an item.", "Mind the till.", "3 left", new(atomic.Int64)}
}

func (w world) agent() *agent.Agent {
	type item struct {
		Name string `json:"name"`
	}
	lookup := tool.New("lookup", w.description, func(_ context.Context, in item) (string, error) {
		if w.ran.Add(1); in.Name == "all" {
			return strings.Repeat(w.stock+"\n", 1000), nil
		}
		return in.Name + ": " + w.stock, nil
	}, tool.ReadOnly, tool.MaxResult(2000))
	sell := tool.New("sell", "Sell an item.", func(_ context.Context, in item) (string, error) {
		w.ran.Add(1)
		return "sold " + in.Name, nil
	})
	clerk := &agent.Agent{Name: "clerk", Model: llmtest.Script(llmtest.Say("filed"))}
	return &agent.Agent{
		Instructions: w.instructions,
		Tools:        []tool.Tool{lookup, sell, tool.AskUser(), clerk.Tool()},
		Modes:        []agent.Mode{{Name: "open", Tools: []string{"*"}}, {Name: "closed", Instructions: "Sell nothing."}},
		Extensions: []tool.Extension{{Notices: func(_ context.Context, s tool.Session) ([]tool.Notice, error) {
			if now := fmt.Sprint(s.Compactions); s.State["rule"] != now {
				return []tool.Notice{{Source: "rule", Text: w.rule, State: map[string]string{"rule": now}}}, nil
			}
			return nil, nil
		}}},
	}
}

// record runs a session with a retry, broken and parallel calls, a big result,
// people, a sub-agent, a compaction and a change of mode.
func record(t *testing.T) logjson.Store {
	call, reply := llmtest.Call, llmtest.Reply
	a := newWorld().agent()
	a.Model = llmtest.Script(
		llmtest.Fail(&llm.Error{Kind: llm.Transient, RetryAfter: time.Millisecond}),
		reply(call("lookup", `{name: 'tea',}`), llm.Part{Call: &llm.Call{ID: "big", Name: "lookup", Arguments: `{"name":"all"}`}}, call("nope", `{}`)),
		reply(call("read_result", `{"id":"big","offset":6000}`)),
		reply(call("sell", `{"name":"tea"}`), call("sell", `{"name":"shop"}`), call("ask_user", `{"question":"Bag?"}`)),
		reply(call("clerk", `{"task":"File it."}`)),
		llmtest.Say("Done."),
		reply(call("sell", `{"name":"tea"}`)),
		llmtest.Say("We are closed."),
	)
	answers := []llm.Answer{{Approve: true, Arguments: json.RawMessage(`{"name":"coffee"}`)}, {Text: "no"}, {Text: "yes"}}
	r := &agent.Runner{
		Agent: a, Store: logjson.Dir(t.TempDir()), Policy: tool.AskUnlessReadOnly,
		Compactor: compact.Summarize{}, CompactAt: 1500,
		SummaryModel: &llmtest.Model{Then: llmtest.Say("## Current State\nTea.\n## Key Decisions\n-\n## Pending Work\n-")},
		Ask: func(context.Context, llm.Question) (a llm.Answer, _ error) {
			a, answers = answers[0], answers[1:]
			return a, nil
		},
	}
	s, err := r.Open(t.Context(), "day", nil)
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	for _, mode := range []string{"open", "closed"} {
		if err := s.SetMode(t.Context(), mode); err != nil {
			t.Fatal(err)
		}
		if _, err := s.Run(t.Context(), llm.Text("Some tea, please.")); err != nil {
			t.Fatal(err)
		}
	}
	compactions := 0
	for e, err := range r.Store.Events(t.Context(), "day", 0) {
		if err != nil {
			t.Fatal(err)
		}
		if e.Compaction != nil && e.Compaction.Error == "" {
			compactions++
		}
	}
	if compactions == 0 {
		t.Fatal("the recording has no compaction")
	}
	return r.Store
}

func TestReplay(t *testing.T) {
	store := record(t)
	everything := &agenttest.Live{Tools: []string{"*"}, Notices: true}
	for name, tc := range map[string]struct {
		change func(*world)
		live   *agenttest.Live
		ran    int64
		want   []string
	}{
		"played":           {func(w *world) { w.stock, w.rule = "none", "Other." }, nil, 0, nil},
		"live":             {func(*world) {}, everything, 3, nil},
		"prompt":           {func(w *world) { w.instructions = "Keep bees." }, nil, 0, []string{"at event 5, the prompt", "shop", "bees"}},
		"tool":             {func(w *world) { w.description = "Find." }, everything, 0, []string{"the tools differ", "- Look up an item.\n+ Find.\n"}},
		"result":           {func(w *world) { w.stock = "none" }, everything, -1, []string{"the result of lookup differs", "3 left", "none"}},
		"notice":           {func(w *world) { w.rule = "Smile." }, everything, 0, []string{"Mind the till.", "Smile."}},
		"notice that went": {func(w *world) { w.rule = "" }, everything, 0, []string{"not given", "Mind the till."}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld()
			tc.change(&w)
			check(t, func(t testing.TB) { agenttest.Replay(t, store, "day", w.agent(), tc.live) }, tc.want...)
			if tc.ran >= 0 && w.ran.Load() != tc.ran {
				t.Errorf("%d tools ran, want %d", w.ran.Load(), tc.ran)
			}
		})
	}
	for _, typo := range []string{"lookpu", "[lookup"} {
		live := &agenttest.Live{Tools: []string{"sell", typo}}
		check(t, func(t testing.TB) { agenttest.Replay(t, store, "day", newWorld().agent(), live) }, typo, "matches no tool")
	}
	check(t, func(t testing.TB) { agenttest.Replay(t, store, "absent", newWorld().agent(), nil) }, "not found")
}

// A log may end anywhere, as after a crash.
func TestReplayOfEveryPrefix(t *testing.T) {
	store, part := record(t), new(logjson.Memory)
	w, err := part.Open(t.Context(), "day")
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	for e, err := range store.Events(t.Context(), "day", 0) {
		if err := errors.Join(err, w.Append(t.Context(), e)); err != nil {
			t.Fatal(err)
		}
		agenttest.Replay(t, part, "day", newWorld().agent(), nil)
	}
}

func TestSnapshot(t *testing.T) {
	w := newWorld()
	agenttest.Snapshot(t, "testdata/shop.golden", w.agent())

	update := flag.Lookup("update").Value
	defer func(was string) { _ = update.Set(was) }(update.String())
	golden := filepath.Join(t.TempDir(), "new", "shop.golden")
	snapshot := func(t testing.TB) { agenttest.Snapshot(t, golden, w.agent()) }
	_ = update.Set("false")
	check(t, snapshot, "-update")
	_ = update.Set("true")
	check(t, snapshot)
	_ = update.Set("false")

	data, _ := os.ReadFile(golden)
	if err := os.WriteFile(golden, []byte(strings.ReplaceAll(string(data), "\n", "\r\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	check(t, snapshot)
	w.description = "Find."
	check(t, snapshot, "Look up an item.", "Find.")
}

// Neither of these shows in the prompt.
func TestReplayOfATextCallAndAQuietSwitchOfMode(t *testing.T) {
	sh := tool.New("sh", "", func(_ context.Context, in struct{ Line string }) (string, error) { return "ran " + in.Line, nil },
		tool.EffectsOf(func(struct{ Line string }) tool.Effects { return 0 }))
	a := &agent.Agent{
		Model: llmtest.Script(llmtest.Say("Hello."), llmtest.Say(`<tool_call>{"name":"sh","arguments":{"Line":"rm",}}</tool_call>`), llmtest.Say("Done.")),
		Tools: []tool.Tool{sh},
		Modes: []agent.Mode{{Name: "plan", Tools: []string{"*"}, ReadOnly: true}, {Name: "code", Tools: []string{"*"}}},
	}
	r := &agent.Runner{Agent: a, Store: new(logjson.Memory), TextCalls: true}
	s, err := r.Open(t.Context(), "s", nil)
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	for _, mode := range []string{"plan", "code"} {
		if err := s.SetMode(t.Context(), mode); err != nil {
			t.Fatal(err)
		}
		if _, err := s.Run(t.Context(), llm.Text("Go.")); err != nil {
			t.Fatal(err)
		}
	}
	agenttest.Replay(t, r.Store, "s", a, &agenttest.Live{Tools: []string{"*"}})
}

func TestReplaySeesSmallDifferences(t *testing.T) {
	with := func(text, pixels string) *agent.Agent {
		draw := tool.New("draw", "Draw.", func(context.Context, struct{}) (tool.Result, error) {
			return tool.Result{Text: text, Files: []llm.File{{MediaType: "image/png", Data: []byte(pixels)}}}, nil
		})
		return &agent.Agent{Model: llmtest.Script(llmtest.Reply(llmtest.Call("draw", `{}`)), llmtest.Say("Done.")), Tools: []tool.Tool{draw}}
	}
	r := &agent.Runner{Agent: with("a cat", "ab"), Store: new(logjson.Memory)}
	res, err := r.Run(t.Context(), llm.Text("Draw."))
	if err != nil {
		t.Fatal(err)
	}
	for want, a := range map[string]*agent.Agent{"CRC": with("a cat", "ba"), `+ "a cat "`: with("a cat ", "ab"), `+ "a \x1b[8mcat"`: with("a \x1b[8mcat", "ab")} {
		check(t, func(t testing.TB) {
			agenttest.Replay(t, r.Store, res.Session, a, &agenttest.Live{Tools: []string{"draw"}})
		}, want)
	}
}
