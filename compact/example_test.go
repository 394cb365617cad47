package compact_test

import (
	"context"
	"fmt"
	"log"
	"slices"
	"strings"

	"github.com/hardy/hardy/compact"
	"github.com/hardy/hardy/llm"
)

// A chain tries the cheap way first, and has a way out if the summary fails.
func ExampleChain() {
	compactor := compact.Chain{
		compact.Mask{Keep: 5},
		compact.Half{Instructions: "Keep every order number."},
		compact.Rolling{Batch: -1},
	}

	// A Runner does this when the compactor is its Compactor.
	req := longSession()
	res, err := compactor.Compact(context.Background(), req)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(res.Strategy, req.Size(req.Messages...), "->", req.Size(res.Messages...))
	fmt.Println(res.Messages[2].Parts[0].Result.Text)
	// Output:
	// mask 6808 -> 2328
	// [Old result removed: 50 lines; see read_result(id="c0")]
}

// newest keeps the user's request and as many of the newest rounds as fit.
type newest struct{}

func (newest) Compact(_ context.Context, r *compact.Request) (*compact.Result, error) {
	for _, cut := range r.Cuts() {
		kept := r.Messages[cut:]
		if r.Current != nil && !slices.Contains(kept, r.Current) {
			kept = slices.Concat([]*llm.Message{r.Current}, kept)
		}
		if kept[0].Role == llm.User && r.Size(kept...) <= r.Target {
			return &compact.Result{Messages: kept, Strategy: "newest"}, nil
		}
	}
	return &compact.Result{Messages: r.Messages}, nil
}

// A Compactor is one method.
func ExampleCompactor() {
	req := longSession()
	res, err := newest{}.Compact(context.Background(), req)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(req.Messages), "->", len(res.Messages), "messages")
	// Output: 41 -> 19 messages
}

// longSession returns a request to halve a history of twenty file reads.
func longSession() *compact.Request {
	task := &llm.Message{Role: llm.User, Parts: []llm.Part{llm.Text("Fix the build.")}}
	r := &compact.Request{Messages: []*llm.Message{task}, Current: task, Lookup: "read_result"}
	for n := range 20 {
		call := &llm.Call{ID: fmt.Sprint("c", n), Name: "read_file", Arguments: `{"path":"main.go"}`}
		result := &llm.Result{CallID: call.ID, Name: call.Name, Text: strings.Repeat("a line of the program\n", 50)}
		r.Messages = append(r.Messages,
			&llm.Message{Role: llm.Assistant, Parts: []llm.Part{{Call: call}}},
			&llm.Message{Role: llm.Tool, Parts: []llm.Part{{Result: result}}})
	}
	r.Limit = r.Size(r.Messages...)
	r.Target = r.Limit / 2
	return r
}
