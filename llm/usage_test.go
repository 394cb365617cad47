package llm_test

import (
	"math"
	"testing"

	"github.com/hardy/hardy/llm"
)

func TestPrice(t *testing.T) {
	const m = 1_000_000
	full := &llm.Price{Input: 3, Output: 15, CacheRead: 0.3, CacheWrite: 3.75, CacheWriteHour: 6}
	tiered := &llm.Price{Input: 1, Output: 10, LongAbove: m, Long: &llm.Price{Input: 2, Output: 20, LongAbove: 2 * m, Long: &llm.Price{Input: 4}}}
	for name, tt := range map[string]struct {
		price *llm.Price
		usage llm.Usage
		want  float64
	}{
		"every rate":               {full, llm.Usage{Input: m, Output: m, Reasoning: m, CacheRead: m, CacheWrite: 3 * m, CacheWriteHour: m}, 3 + 15 + 0.3 + 7.5 + 6},
		"no cache rates":           {&llm.Price{Input: 2}, llm.Usage{CacheRead: m, CacheWrite: 2 * m, CacheWriteHour: m}, 6},
		"free":                     {&llm.Price{}, llm.Usage{Input: m}, 0},
		"reported":                 {full, llm.Usage{Input: m, Cost: 1, Priced: true}, 1},
		"at the threshold":         {tiered, llm.Usage{Input: m, Output: m}, 11},
		"over it, counting cached": {tiered, llm.Usage{Input: m, CacheRead: m, Output: m}, 24},
		"over the next":            {tiered, llm.Usage{Input: 3 * m}, 12},
	} {
		if got := tt.price.Apply(tt.usage); !got.Priced || math.Abs(got.Cost-tt.want) > 1e-9 {
			t.Errorf("%s: got %+v, want $%v", name, got, tt.want)
		}
	}
	if got := (*llm.Price)(nil).Apply(llm.Usage{Input: m}); got.Priced {
		t.Errorf("no price made it free: %+v", got)
	}
}

func TestUsageAdd(t *testing.T) {
	priced := llm.Usage{Input: 1, CacheRead: 2, CacheWrite: 3, Output: 4, CacheWriteHour: 1, Reasoning: 1, Cost: 0.5, Priced: true}
	want := llm.Usage{Input: 2, CacheRead: 4, CacheWrite: 6, Output: 8, CacheWriteHour: 2, Reasoning: 2, Cost: 1, Priced: true}
	if got := (llm.Usage{}).Add(priced).Add(llm.Usage{}).Add(priced); got != want || got.Prompt() != 12 || got.Total() != 20 {
		t.Errorf("got %+v", got)
	}
	if got := priced.Add(llm.Usage{Input: 1, Estimated: true}); got.Priced || !got.Estimated || got.Cost != 0.5 {
		t.Errorf("with an unpriced estimate: %+v", got)
	}
}
