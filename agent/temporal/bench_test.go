package temporal_test

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"go.temporal.io/sdk/worker"

	"github.com/hardy/hardy/agent"
	"github.com/hardy/hardy/agent/temporal"
	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/tool"
)

// BenchmarkSteps runs 50 sessions of 21 steps at once, with a model and a tool
// that take no time: through Temporal, and straight on the same Store.
func BenchmarkSteps(b *testing.B) {
	model, count := counts(10)
	runner := agent.Runner{Agent: &agent.Agent{Model: model, Tools: []tool.Tool{count}}}
	var ids atomic.Int64
	measure := func(b *testing.B, run func() (*agent.Result, error)) {
		var steps atomic.Int64
		for b.Loop() {
			var wg sync.WaitGroup
			for range 50 {
				wg.Go(func() {
					res, err := run()
					if err != nil {
						b.Error(err)
					}
					steps.Add(int64(res.Steps))
				})
			}
			wg.Wait()
		}
		b.ReportMetric(float64(steps.Load())/b.Elapsed().Seconds(), "steps/s")
		b.ReportMetric(0, "ns/op")
	}
	b.Run("temporal", func(b *testing.B) {
		c := newCluster(b)
		c.serve(temporal.Worker{Resolve: fixed(&runner)}, worker.Options{MaxConcurrentActivityTaskPollers: 8, MaxConcurrentWorkflowTaskPollers: 8})
		measure(b, func() (*agent.Result, error) {
			s, err := c.Open(c.ctx, fmt.Sprint(c.TaskQueue, "-", ids.Add(1)), nil)
			if err != nil {
				return new(agent.Result), err
			}
			return s.Run(c.ctx, llm.Text("go"))
		})
	})
	b.Run("store", func(b *testing.B) {
		c, direct := newCluster(b), runner
		direct.Store = c.Store
		measure(b, func() (*agent.Result, error) { return direct.Run(c.ctx, llm.Text("go")) })
	})
}
