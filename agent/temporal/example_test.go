package temporal_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"

	"github.com/hardy/hardy/agent"
	"github.com/hardy/hardy/agent/temporal"
	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/llm/llmtest"
	"github.com/hardy/hardy/logjson"
)

// A worker and a client, here in one process. On several machines the Store
// would be logjson/postgres, as in the folder example.
func Example() {
	ctx, store := context.Background(), logjson.Dir("sessions")
	agents := map[string]*agent.Agent{"acme": {Model: llmtest.Script(llmtest.Say("Done."))}}
	conn, err := client.Dial(client.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer conn.Close()

	w := worker.New(conn, "agents", worker.Options{WorkerStopTimeout: 5 * time.Minute})
	temporal.Worker{
		Store: store,
		Resolve: func(_ context.Context, session *agent.Result) (*agent.Runner, error) {
			return &agent.Runner{Agent: agents[session.Meta["tenant"]]}, nil
		},
	}.Register(w)
	if err := w.Start(); err != nil {
		log.Fatal(err)
	}
	defer w.Stop()

	sessions := &temporal.Client{Temporal: conn, TaskQueue: "agents", Store: store}
	session, err := sessions.Open(ctx, "order-17", &agent.Options{Meta: map[string]string{"tenant": "acme"}})
	if err != nil {
		log.Fatal(err)
	}
	result, err := session.Run(ctx, llm.Text("Refund my order."))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Status, result.Text, result.Questions)
}
