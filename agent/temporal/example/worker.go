package main

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"

	"github.com/hardy/hardy/agent"
	"github.com/hardy/hardy/agent/temporal"
	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/llm/connect"
	"github.com/hardy/hardy/llm/llmtest"
	"github.com/hardy/hardy/logjson"
	"github.com/hardy/hardy/tool"
)

// serve runs sessions until ctx ends, and then lets their steps finish.
func serve(ctx context.Context, conn client.Client, store logjson.Store, modelName string) (err error) {
	model := scripted()
	if modelName != "" {
		if model, err = connect.Open(ctx, modelName, nil); err != nil {
			return err
		}
	}
	support := &agent.Agent{
		Name:         "support",
		Model:        model,
		Instructions: "You are a shop's support agent. Refund an order when the customer has good reason.",
		Tools:        []tool.Tool{tool.New("refund", "Refund an order.", refund)},
	}
	tenants := map[string]*agent.Runner{
		"acme": {Agent: support, Policy: tool.AskUnlessReadOnly},
		"bolt": {Agent: support},
	}

	w := worker.New(conn, taskQueue, worker.Options{WorkerStopTimeout: 5 * time.Minute})
	temporal.Worker{
		Store: store,
		Resolve: func(_ context.Context, session *agent.Result) (*agent.Runner, error) {
			if runner, ok := tenants[session.Meta["tenant"]]; ok {
				return runner, nil
			}
			return nil, fmt.Errorf("no tenant %q", session.Meta["tenant"])
		},
	}.Register(w)
	if err := w.Start(); err != nil {
		return err
	}
	<-ctx.Done()
	w.Stop()
	return nil
}

type order struct {
	ID string `json:"order"`
}

func refund(ctx context.Context, o order) (string, error) {
	call := tool.CallFrom(ctx)
	slog.Info("refund", "tenant", call.Session.Meta["tenant"], "order", o.ID, "key", call.Key)
	return "Refunded.", nil
}

func scripted() llm.Model {
	return &llmtest.Model{Then: func(req *llm.Request) (*llm.Response, error) {
		if last := req.Messages[len(req.Messages)-1]; last.Role == llm.Tool {
			return llmtest.Say("About your order: " + last.Parts[0].Result.Text)(req)
		}
		return llmtest.Reply(llmtest.Call("refund", `{"order":"A-1001"}`))(req)
	}}
}
