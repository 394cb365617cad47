package compact_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/hardy/hardy/compact"
	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/llm/llmtest"
)

// grow adds random rounds, answers, requests and notices to a history.
func grow(rng *rand.Rand, r *compact.Request) {
	text := func(most int) string {
		unit := []string{"word ", "line\n", "日本語", "x"}[rng.IntN(4)]
		return strings.Repeat(unit, 1+rng.IntN(1+rng.IntN(1+rng.IntN(most))))
	}
	add := func(role llm.Role, parts ...llm.Part) {
		r.Messages = append(r.Messages, &llm.Message{Role: role, Parts: parts})
	}
	for len(r.Messages) == 0 || r.Size(r.Messages...) < r.Limit {
		switch n := rng.IntN(10); {
		case len(r.Messages) == 0, n == 0:
			if len(r.Messages) > 0 {
				add(llm.Assistant, llm.Text(text(500)))
			}
			r.Current = user(text(r.Target / 8))
			r.Messages = append(r.Messages, r.Current)
		case n == 1:
			add(llm.User, llm.Text(text(r.Limit/2)))
		default:
			calls := []llm.Part{{Text: text(200), Reasoning: true}}
			var results []llm.Part
			for i := range 1 + rng.IntN(1+rng.IntN(12)) {
				id := fmt.Sprint("call", i) // ids repeat, as some providers' do
				args, _ := json.Marshal(map[string]string{"text": text([]int{20, 20, 20, r.Limit / 2}[rng.IntN(4)])})
				res := &llm.Result{CallID: id, Name: "t", Text: text(r.Limit), Error: rng.IntN(9) == 0}
				if rng.IntN(20) == 0 {
					res.Files = []llm.File{{MediaType: "image/png"}}
				}
				calls = append(calls, llm.Part{Call: &llm.Call{ID: id, Name: "t", Arguments: string(args)}})
				results = append(results, llm.Part{Result: res})
				r.Read = append(r.Read, fmt.Sprint("file", rng.IntN(500)))
			}
			add(llm.Assistant, calls...)
			add(llm.Tool, results...)
		}
	}
}

func TestRandomHistories(t *testing.T) {
	compactors := []compact.Compactor{
		compact.Summarize{}, compact.Half{}, compact.Mask{}, compact.Rolling{}, compact.Default(),
		compact.Chain{compact.Mask{Keep: 1}, compact.Rolling{Lines: 50}},
	}
	for seed := range uint64(300) {
		rng := rand.New(rand.NewPCG(seed, 1))
		c := compactors[seed%uint64(len(compactors))]
		r := &compact.Request{Limit: 1500 + rng.IntN(15_000), Lookup: "read_result"}
		r.Target = r.Limit / 2
		for pass := range 4 {
			grow(rng, r)
			r.Model = &llmtest.Model{Window: max(r.Limit*5/4, 4000), Then: llmtest.Say("SUMMARY")}
			if err := invariants(t, c, r); err != nil {
				t.Fatalf("seed %d, pass %d, %T: %v", seed, pass, c, err)
			}
		}
	}
}

// invariants compacts r, checks the result, and makes it r's history.
func invariants(t *testing.T, c compact.Compactor, r *compact.Request) error {
	before, _ := json.Marshal(r.Messages)
	res, err := c.Compact(t.Context(), r)
	if err != nil {
		return err
	}
	after, _ := json.Marshal(r.Messages)
	got := res.Messages
	most := r.Target
	rounds := 0
	for _, m := range got {
		if m.Role == llm.Assistant {
			rounds++
		}
	}
	if _, masks := c.(compact.Mask); masks || rounds <= 1 {
		most = (r.Target + r.Limit) / 2 // only above this does Mask drop rounds, or the newest get clipped
	}
	switch size := r.Size(got...); {
	case !slices.Equal(before, after):
		return fmt.Errorf("the request was modified")
	case got[0].Role != llm.User || got[len(got)-1].Role == llm.Assistant:
		return fmt.Errorf("the history runs from %s to %s", got[0].Role, got[len(got)-1].Role)
	case !slices.Contains(got, r.Current):
		return fmt.Errorf("the user's request is gone")
	case size > r.Size(r.Messages...), size > most:
		return fmt.Errorf("%q left %d of %d tokens for a target of %d", res.Strategy, size, r.Size(r.Messages...), r.Target)
	}
	for _, m := range got {
		for _, p := range m.Parts {
			if !utf8.ValidString(p.Text) || p.Result != nil && !utf8.ValidString(p.Result.Text) {
				return fmt.Errorf("a character was split")
			}
		}
	}
	r.Messages = got
	return llm.Check(got)
}
