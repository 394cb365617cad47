//go:build unix

package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/hardy/hardy/agent"
	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/llm/llmtest"
	"github.com/hardy/hardy/logjson"
)

func heap() float64 {
	runtime.GC()
	runtime.GC() // the second empties the pools
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	return float64(m.HeapAlloc)
}

// idle returns the bytes that an open session on the file store holds after a run.
func idle(ctx context.Context, url, dir string) (float64, error) {
	const sessions = 200
	runner := hardyRunner(url, logjson.Dir(dir), new(tally))
	before := heap()
	for range sessions {
		s, err := runner.Open(ctx, "", nil)
		if err != nil {
			return 0, err
		}
		defer s.Close()
		if _, err := s.Run(ctx, llm.Text(prompt)); err != nil {
			return 0, err
		}
	}
	return (heap() - before) / sessions, nil
}

// reopen writes a log of 10,000 events, and returns its size and the time to open it.
func reopen(ctx context.Context, dir string) (size int64, took time.Duration, _ error) {
	memory := new(logjson.Memory)
	runner := hardyRunner("", memory, new(tally))
	runner.Agent.Model = scripted{}
	s, err := runner.Open(ctx, "long", nil)
	if err != nil {
		return 0, 0, err
	}
	defer s.Close()
	err = s.Send(ctx, agent.Message{Parts: []llm.Part{llm.Text(prompt)}})
	for res := s.Result(); err == nil && res.Seq < 10_000; {
		res, err = s.Step(ctx)
	}
	if err == nil {
		err = logjson.Copy(ctx, logjson.Dir(dir), memory, "long")
	}
	if err != nil {
		return 0, 0, err
	}

	runner.Store = logjson.Dir(dir)
	var times []float64
	for range 7 {
		runtime.GC()
		began := time.Now()
		s, err := runner.Open(ctx, "long", &agent.Options{Existing: true})
		if err != nil {
			return 0, 0, err
		}
		times = append(times, float64(time.Since(began)))
		s.Close()
	}
	info, err := os.Stat(filepath.Join(dir, "long.jsonl"))
	if err != nil {
		return 0, 0, err
	}
	return info.Size(), time.Duration(median(times)), nil
}

// scripted makes the server's replies without a server.
type scripted struct{}

func (scripted) Info() llm.Info { return llm.Info{Name: "bench"} }

func (scripted) Generate(_ context.Context, req *llm.Request) (*llm.Response, error) {
	resp, err := llmtest.Reply(llm.Text(content("")[:5*deltas]), llmtest.Call(toolName, fmt.Sprintf(`{"path":"src/file%d.go"}`, len(req.Messages))))(req)
	resp.Usage = llm.Usage{Input: 300 * len(req.Messages), Output: 60}
	return resp, err
}

func reportSessions(ctx context.Context, url string) error {
	dir, err := os.MkdirTemp("", "hardy-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	for _, steps := range []int{1, 20} {
		held, err := idle(ctx, fmt.Sprint(url, "/", steps), dir)
		if err != nil {
			return err
		}
		fmt.Printf("An idle open session on the file store, after %d steps: %.1f KB\n", steps, held/1e3)
	}
	size, took, err := reopen(ctx, dir)
	if err == nil {
		fmt.Printf("Reopening a log of 10,000 events (%.1f MB): %v\n", float64(size)/1e6, took.Round(time.Millisecond))
	}
	return err
}
