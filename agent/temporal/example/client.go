package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/hardy/hardy/agent"
	"github.com/hardy/hardy/agent/temporal"
	"github.com/hardy/hardy/llm"
)

// command does one thing to a session, and shows where it then stands.
func command(ctx context.Context, session *temporal.Session, verb string, words []string) (err error) {
	switch verb {
	case "send":
		err = session.Send(ctx, agent.Message{Parts: []llm.Part{llm.Text(strings.Join(words, " "))}})
	case "approve", "reject":
		err = decide(ctx, session, verb == "approve")
	case "resume":
		err = session.Resume(ctx)
	case "cancel":
		return session.Cancel(ctx)
	case "status":
		status, err := session.Status(ctx)
		if err == nil {
			fmt.Printf("%s after %d steps\n", status.Status, status.Steps)
		}
		return err
	default:
		return errUsage
	}
	if err != nil {
		return err
	}
	result, err := session.Wait(ctx)
	if err != nil {
		return err
	}
	// Quoting keeps what a model wrote from controlling the terminal.
	for _, q := range result.Questions {
		fmt.Printf("%s: %q\n", result.Status, q)
		if q.Proposal != nil {
			fmt.Printf("arguments: %q\n", q.Proposal.Arguments)
		}
	}
	if len(result.Questions) == 0 {
		fmt.Printf("%s: %q\n", result.Status, result.Text)
	}
	return nil
}

// decide answers the session's first open question.
func decide(ctx context.Context, session *temporal.Session, approve bool) error {
	result, err := session.Wait(ctx)
	if err != nil {
		return err
	}
	if len(result.Questions) == 0 {
		return errors.New("the session waits for nothing")
	}
	return session.Answer(ctx, llm.Answer{QuestionID: result.Questions[0].ID, Author: "operator", Approve: approve})
}
