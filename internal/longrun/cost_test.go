package longrun_test

import (
	"fmt"
	"testing"

	"github.com/hardy/hardy/agent"
	"github.com/hardy/hardy/compact"
	"github.com/hardy/hardy/llm"
)

// Rates, in uncached input tokens.
const (
	cacheRead  = 0.1
	cacheWrite = 1.25
	output     = 5 // charged only for summaries, since the rest is the same for all
)

// A bill is what a session's prompts cost under two kinds of cache.
type bill struct {
	prefix float64 // any prefix of the last request is a hit
	strict float64 // after any edit, only the system prompt and the tools are

	edits, summaries int
	first            int // the step of the first edit
	peak             int

	// The last request, and the size of each prefix of its messages.
	fixed    int
	messages []*llm.Message
	sums     []int
}

func (b *bill) step(n int, req *llm.Request) {
	fixed := (&llm.Request{System: req.System, Tools: req.Tools}).Estimate()
	same, hit := 0, 0
	for same < min(len(b.messages), len(req.Messages)) && b.messages[same] == req.Messages[same] {
		same++
	}
	size := fixed
	if b.sums = b.sums[:same]; same > 0 {
		size += b.sums[same-1]
	}
	if fixed == b.fixed {
		hit = size
	}
	whole := hit
	if same < len(b.messages) {
		whole = min(hit, fixed)
		if b.edits++; b.edits == 1 {
			b.first = n
		}
	}
	for _, m := range req.Messages[same:] {
		size += m.Estimate()
		b.sums = append(b.sums, size-fixed)
	}
	b.prefix += cacheRead*float64(hit) + cacheWrite*float64(size-hit)
	b.strict += cacheRead*float64(whole) + cacheWrite*float64(size-whole)
	b.peak, b.fixed, b.messages = max(b.peak, size), fixed, req.Messages
}

func (b *bill) summary(req *llm.Request, reply string) {
	cost := float64(req.Estimate() + output*(&llm.Request{System: reply}).Estimate())
	b.prefix, b.strict, b.summaries = b.prefix+cost, b.strict+cost, b.summaries+1
}

// billFor runs a session under a Runner. With no compactor the window has no end.
func billFor(tb testing.TB, c compact.Compactor, window, steps int, seed uint64) *bill {
	w := workload{seed: seed, result: 500, reply: 60}
	b, step := new(bill), 0
	m := model{window, func(req *llm.Request) []llm.Part {
		if summary, ok := summaryFor(req); ok {
			b.summary(req, summary)
			return []llm.Part{llm.Text(summary)}
		}
		step++
		if b.step(step, req); step == steps {
			return []llm.Part{llm.Text("Done.")}
		}
		return w.turn(step)
	}}
	runner := &agent.Runner{Agent: &agent.Agent{Model: m, Instructions: text(3000)}, Compactor: c, MaxSteps: -1}
	runner.Agent.Tools = append(runner.Agent.Tools, w.tool())
	if c == nil {
		runner.CompactAt = -1
	}
	if _, err := runner.Run(tb.Context(), llm.Text("Port the service.")); err != nil {
		tb.Fatal(err)
	}
	return b
}

// report gives the mean over five sessions of 500 steps.
func report(b *testing.B, c compact.Compactor, window int) {
	const sessions = 5
	var sum bill
	for b.Loop() {
		sum = bill{}
		for seed := range uint64(sessions) {
			got := billFor(b, c, window, 500, seed)
			sum.prefix += got.prefix
			sum.strict += got.strict
			sum.edits += got.edits
			sum.summaries += got.summaries
			sum.first += got.first
			sum.peak = max(sum.peak, got.peak)
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(sum.prefix/sessions/1e6, "Mtok-prefix")
	b.ReportMetric(sum.strict/sessions/1e6, "Mtok-strict")
	b.ReportMetric(float64(sum.edits)/sessions, "compactions")
	b.ReportMetric(float64(sum.summaries)/sessions, "summaries")
	b.ReportMetric(float64(sum.first)/sessions, "first-step")
	b.ReportMetric(float64(sum.peak)/1e3, "peak-ktok")
}

// BenchmarkBilled reports billed input tokens under a simulated prompt cache.
// It measures cost, and says nothing of the quality of summaries.
func BenchmarkBilled(b *testing.B) {
	b.Run("none", func(b *testing.B) { report(b, nil, 0) })
	for _, window := range []int{32_000, 200_000, 1_000_000} {
		for _, c := range compactors {
			b.Run(fmt.Sprintf("%dk/%s", window/1000, c.name), func(b *testing.B) { report(b, c.Compactor, window) })
		}
	}
}

// BenchmarkParameters is the search from which the default was chosen.
func BenchmarkParameters(b *testing.B) {
	for _, keep := range []int{5, 10, 20} {
		for _, batch := range []int{20_000, 30_000, 40_000} {
			for _, above := range []int{0, 40_000, 48_000, 64_000} {
				b.Run(fmt.Sprintf("keep=%d/batch=%d/above=%d", keep, batch, above), func(b *testing.B) {
					report(b, compact.Chain{compact.Mask{Keep: keep, Batch: batch}, compact.Half{Above: above}}, 200_000)
				})
			}
		}
	}
}

// The bill is counted in tokens, so this holds on any machine.
func TestDefaultHalvesTheCost(t *testing.T) {
	if race {
		t.Skip("it is slow under the race detector, and nothing in it is concurrent")
	}
	var half, standard float64
	for seed := range uint64(3) {
		half += billFor(t, compact.Half{}, 200_000, 500, seed).prefix
		standard += billFor(t, compact.Default(), 200_000, 500, seed).prefix
	}
	if standard > half/2 {
		t.Errorf("the default costs %.0f%% of Half", 100*standard/half)
	}
}
