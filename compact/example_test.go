package compact_test

import (
	"context"
	"fmt"
	"log"
	"slices"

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
	req := request(20, 50)
	res, err := compactor.Compact(context.Background(), req)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(res.Strategy, req.Size(req.Messages...), "->", req.Size(res.Messages...))
	fmt.Println(res.Messages[2].Parts[0].Result.Text)
	// Output:
	// mask 10488 -> 3233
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
	req := request(20, 50)
	res, err := newest{}.Compact(context.Background(), req)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(req.Messages), "->", len(res.Messages), "messages")
	// Output: 41 -> 19 messages
}
