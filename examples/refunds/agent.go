package main

import (
	"context"
	"fmt"

	"github.com/hardy/hardy/agent"
	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/llm/llmtest"
	"github.com/hardy/hardy/logjson"
	"github.com/hardy/hardy/tool"
)

type refund struct {
	Order string `json:"order"`
	Cents int    `json:"cents" jsonschema:"minimum=1"`
}

// newRunner returns the one Runner that serves every tenant. It has no Ask, so
// a run that needs approval returns, and holds nothing while it waits.
func newRunner(model llm.Model, store logjson.Store, pay func(tenant, key string, r refund)) *agent.Runner {
	refundOrder := tool.New("refund", "Refund an order.", func(ctx context.Context, r refund) (string, error) {
		// The tenant is the session's, whoever approved and in whichever process.
		call := tool.CallFrom(ctx)
		pay(call.Session.Meta["tenant"], call.Key, r)
		return "Refunded.", nil
	}, tool.Preview(func(_ context.Context, r refund) (string, error) {
		return fmt.Sprintf("Refund $%d.%02d on order %s", r.Cents/100, r.Cents%100, r.Order), nil
	}))
	return &agent.Runner{
		Agent: &agent.Agent{
			Name:         "support",
			Model:        model,
			Instructions: "You are a shop's support agent. Refund an order when the customer has good reason.",
			Tools:        []tool.Tool{refundOrder},
		},
		Store:  store,
		Policy: tool.AskUnlessReadOnly,
	}
}

func scripted() llm.Model {
	return &llmtest.Model{Then: func(req *llm.Request) (*llm.Response, error) {
		if last := req.Messages[len(req.Messages)-1]; last.Role == llm.Tool {
			return llmtest.Say("About your refund: " + last.Parts[0].Result.Text)(req)
		}
		return llmtest.Reply(llm.Text("I am sorry to hear that. I will ask for a refund."),
			llmtest.Call("refund", `{"order":"A-1001","cents":2500}`))(req)
	}}
}
