package longrun_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/hardy/hardy/compact"
	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/tool"
)

var compactors = []struct {
	name string
	compact.Compactor
}{
	{"Summarize", compact.Summarize{}},
	{"Half", compact.Half{}},
	{"Mask", compact.Mask{}},
	{"Rolling", compact.Rolling{}},
	{"Default", compact.Default()},
}

// A workload is a seeded stand-in for a coding session. Sizes are log-normal,
// so that most results are short and a few are very long.
type workload struct {
	seed   uint64
	result int // the median of a result, in tokens
	reply  int // the median of what the model writes
}

func (w workload) rand(step, stream int) *rand.Rand {
	return rand.New(rand.NewPCG(w.seed, uint64(step)<<8|uint64(stream)))
}

// text returns about so many tokens, in lines like those of code.
func text(tokens int) string {
	const line = "\tif err := store.Put(ctx, key); err != nil {\n"
	return strings.Repeat(line, tokens*7/2/len(line)+1)
}

func logNormal(r *rand.Rand, median int) int {
	return min(int(float64(median)*math.Exp(1.2*r.NormFloat64())), 16*median)
}

// turn returns the model's reply at a step. One in eight makes two calls.
func (w workload) turn(step int) []llm.Part {
	r := w.rand(step, 0)
	var parts []llm.Part
	if w.reply > 0 {
		parts = append(parts, llm.Text(text(logNormal(r, w.reply))))
	}
	for call := range 1 + r.IntN(8)/7 {
		parts = append(parts, llm.Part{Call: &llm.Call{
			ID: fmt.Sprintf("call_%d_%d", step, call), Name: "look", Arguments: fmt.Sprintf(`{"step":%d,"call":%d}`, step, call),
		}})
	}
	return parts
}

const fact = "The staging password hint is heliotrope-4417."

// tool returns the tool that turn calls. Its result at step 3 holds the fact.
func (w workload) tool() tool.Tool {
	type args struct {
		Step int `json:"step"`
		Call int `json:"call"`
	}
	return tool.New("look", "Read a file.", func(_ context.Context, in args) (tool.Result, error) {
		res := tool.Result{
			Text: text(logNormal(w.rand(in.Step, 1+in.Call), w.result)),
			Read: []string{fmt.Sprintf("pkg%d/file%d.go", in.Step%7, in.Step%300)},
		}
		if in.Step == 3 {
			res.Text = fact + "\n" + res.Text + text(100)
		}
		return res, nil
	}, tool.ReadOnly)
}

// summaryFor returns a summary as long as the request asks for, if it asks for one.
func summaryFor(req *llm.Request) (string, bool) {
	_, rest, ok := strings.Cut(req.System, "Write at most ")
	if !ok {
		return "", false
	}
	var words int
	_, _ = fmt.Sscanf(rest, "%d", &words)
	return "## Current State\n" + strings.Repeat("detail ", words) + "\n## Key Decisions\nNone.\n## Pending Work\nGo on.", true
}

// A model is a function with a window. Unlike a scripted one, it keeps no requests.
type model struct {
	window int
	reply  func(*llm.Request) []llm.Part
}

func (m model) Info() llm.Info {
	return llm.Info{Provider: "simulated", Name: "model", Window: m.window}
}

func (m model) Generate(_ context.Context, req *llm.Request) (*llm.Response, error) {
	// A nominal usage spares the Runner a second estimate of the whole prompt.
	return &llm.Response{Usage: llm.Usage{Input: 1, Estimated: true}, Message: &llm.Message{Role: llm.Assistant, Parts: m.reply(req)}}, nil
}
