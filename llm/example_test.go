package llm_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/llm/llmtest"
)

func ExampleGenerate() {
	model := llmtest.Script(llmtest.Say("Oslo.")) // it neither streams nor reports usage
	resp, err := llm.Generate(context.Background(), model, &llm.Request{
		Messages: []*llm.Message{{Role: llm.User, Parts: []llm.Part{llm.Text("What is the capital of Norway?")}}},
		OnDelta:  func(d llm.Delta) { fmt.Println("delta:", d.Text) },
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("estimated:", resp.Usage.Estimated, "priced:", resp.Usage.Priced)
	// Output:
	// delta: Oslo.
	// estimated: true priced: false
}

func ExampleFallback() {
	first := &llmtest.Model{Then: llmtest.Fail(&llm.Error{Kind: llm.Transient, Message: "overloaded"})}
	second := llmtest.Script(llmtest.Say("Hello from the second."))

	model := llm.Fallback{llm.Retry{Model: first, Attempts: 2, Delay: 10 * time.Millisecond}, second}

	resp, err := model.Generate(context.Background(), &llm.Request{
		Messages: []*llm.Message{{Role: llm.User, Parts: []llm.Part{llm.Text("Hello.")}}},
		OnRetry:  func(e *llm.Error) error { fmt.Println(e); return nil },
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(resp.Message.Text())
	// Output:
	// scripted/model: transient: overloaded
	// scripted/model: transient after 2 attempts: overloaded
	// Hello from the second.
}

// Timed is a Model that logs how long another takes.
type Timed struct{ llm.Model }

func (t Timed) Generate(ctx context.Context, req *llm.Request) (*llm.Response, error) {
	start := time.Now()
	resp, err := llm.Generate(ctx, t.Model, req)
	log.Printf("%s took %v", t.Info(), time.Since(start))
	return resp, err
}

func Example_wrapper() {
	model := Timed{llmtest.Script(llmtest.Say("Hello."))}
	resp, err := model.Generate(context.Background(), &llm.Request{
		Messages: []*llm.Message{{Role: llm.User, Parts: []llm.Part{llm.Text("Hello.")}}},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(resp.Message.Text())
	// Output: Hello.
}
