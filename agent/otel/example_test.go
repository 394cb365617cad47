package otel_test

import (
	"context"
	"fmt"
	"log"

	"github.com/hardy/hardy/agent"
	"github.com/hardy/hardy/agent/otel"
	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/llm/llmtest"
)

// Spans and metrics go to the global providers, which the program sets up with
// OpenTelemetry's SDK. Until it does, they go nowhere.
func Example() {
	model := llmtest.Script(llmtest.Say("It has shipped."))

	runner := &agent.Runner{
		Agent: &agent.Agent{Name: "support", Model: model},
		Trace: otel.Trace(&otel.Options{Meta: []string{"tenant"}}),
	}

	result, err := runner.Run(context.Background(), llm.Text("Where is my order?"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Text)
	// Output: It has shipped.
}
