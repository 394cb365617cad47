package agent_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/hardy/hardy/agent"
	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/llm/llmtest"
	"github.com/hardy/hardy/logjson"
	"github.com/hardy/hardy/tool"
)

// Whatever other goroutines do to a running session, each request is valid, a
// side effect happens once and with approval, each message is heard once, and
// the session can be finished.
func TestMeddling(t *testing.T) {
	for seed := range uint64(40) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { meddle(t, seed) })
	}
}

func meddle(t *testing.T, seed uint64) {
	ctx := t.Context()
	var paid, approved, sent journal
	pay := tool.New("pay", "", func(ctx context.Context, _ struct{}) (string, error) {
		paid.add(tool.CallFrom(ctx).Key)
		runtime.Gosched()
		return "paid", nil
	}, tool.Confirm(), tool.Parallel)
	model := func(parts ...llm.Part) llm.Model {
		return &llmtest.Model{Then: func(req *llm.Request) (*llm.Response, error) {
			if err := llm.Check(req.Messages); err != nil {
				t.Error(err)
			}
			if req.Messages[len(req.Messages)-1].Role == llm.Tool {
				return say("done")(req)
			}
			return llmtest.Reply(parts...)(req)
		}}
	}
	r := newRunner(model(call("helper", task), call("pay", `{}`), call("helper", task), call("note", `{"text":"a"}`)),
		pay, new(journal).tool("note"), sub("helper", model(call("pay", `{}`), call("ask_user", `{"question":"Sure?"}`)), pay, tool.AskUser()))
	r.Agent.Modes = []agent.Mode{{Name: "code", Tools: []string{"*"}}, {Name: "chat"}}
	r.Trace = func(ctx context.Context, _ logjson.Event) (context.Context, func(logjson.Event)) {
		return ctx, func(logjson.Event) {}
	}
	s := open(t, r, "s")
	ok := func(err error) bool {
		expected := []error{nil, agent.ErrBusy, agent.ErrClosed, agent.ErrNotOpen, context.Canceled}
		if !slices.ContainsFunc(expected, func(want error) bool { return errors.Is(err, want) }) {
			t.Error(err)
		}
		return err == nil
	}
	answer := func(approve bool) {
		for _, q := range s.Result().Questions {
			if ok(s.Answer(ctx, llm.Answer{QuestionID: q.ID, Approve: approve})) && approve {
				approved.add(q.ID[:strings.LastIndex(q.ID, ".q")])
			}
		}
	}

	var wg sync.WaitGroup
	for meddler := range uint64(3) {
		rng := rand.New(rand.NewPCG(seed, meddler))
		wg.Go(func() {
			for i := range 30 {
				switch n := rng.IntN(20); {
				case n < 2:
					said := fmt.Sprint("message ", meddler, "-", i)
					if ok(s.Send(ctx, agent.Message{Parts: []llm.Part{llm.Text(said)}, Interrupt: rng.IntN(3) == 0})) {
						sent.add("user: " + said)
					}
				case n < 3:
					ok(s.SetMode(ctx, r.Agent.Modes[rng.IntN(4)/3].Name))
				case n < 4:
					ok(s.Close())
					ok(s.Reopen(ctx))
				case n < 10:
					answer(rng.IntN(4) > 0)
				case n < 13:
					_, err := s.Step(ctx)
					ok(err)
				default:
					left := rng.IntN(60)
					for _, err := range s.Stream(ctx) {
						if left--; !ok(err) || left < 0 {
							break
						}
					}
				}
				runtime.Gosched()
			}
		})
	}
	wg.Wait()

	must(t, s.Reopen(ctx))
	for tries := 0; run(t, s, "").Status != logjson.Done; tries++ {
		if answer(true); tries == 10 {
			t.Fatalf("stuck: %+v", s.Result())
		}
	}
	res := s.Result()
	must(t, s.Close())
	equal(t, "resumed", open(t, r, "s").Result(), res)
	keys := slices.Sorted(slices.Values(paid.list()))
	equal(t, "payments", keys, slices.Compact(slices.Clone(keys)))
	for _, key := range keys {
		if !slices.Contains(approved.list(), key) {
			t.Errorf("%s ran unapproved", key)
		}
	}
	heard := slices.DeleteFunc(outline(res.Messages), func(line string) bool { return !strings.HasPrefix(line, "user: ") })
	equal(t, "messages", slices.Sorted(slices.Values(heard)), slices.Sorted(slices.Values(sent.list())))
}
