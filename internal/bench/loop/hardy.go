//go:build unix

package main

import (
	"context"
	"os"

	"github.com/hardy/hardy/agent"
	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/llm/openai"
	"github.com/hardy/hardy/logjson"
	"github.com/hardy/hardy/tool"
)

func hardyRunner(url string, store logjson.Store, t *tally) *agent.Runner {
	read := tool.New(toolName, toolHelp, func(_ context.Context, in arguments) (string, error) {
		t.calls++
		return content(in.Path), nil
	})
	return &agent.Runner{
		Agent: &agent.Agent{Model: &openai.Chat{Name: "bench", BaseURL: url, APIKey: "key"}, Instructions: system, Tools: []tool.Tool{read}},
		Store: store, MaxSteps: -1, CompactAt: -1,
	}
}

func hardyOn(ctx context.Context, url string, store logjson.Store) (t tally, _ error) {
	for e, err := range hardyRunner(url, store, &t).Stream(ctx, llm.Text(prompt)) {
		if err != nil {
			return t, err
		}
		if e.Delta.Text != "" {
			t.deltas++
		}
	}
	return t, nil
}

func hardy(ctx context.Context, url string) (tally, error) { return hardyOn(ctx, url, nil) }

func hardyWithLog(ctx context.Context, url string) (tally, error) {
	dir, err := os.MkdirTemp("", "hardy-bench")
	if err != nil {
		return tally{}, err
	}
	defer os.RemoveAll(dir)
	return hardyOn(ctx, url, logjson.Dir(dir))
}
