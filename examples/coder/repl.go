package main

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/hardy/hardy/examples/coder/internal/console"
	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/logjson"
)

// repl converses until the input ends. If that is a pipe, the error is the
// last turn's.
func (c *coder) repl(ctx context.Context) error {
	var failed error
	report := func(err error) {
		if failed = nil; err != nil {
			c.screen.Warn(err)
			failed = errors.Join(err, errReported)
		}
	}

	terminal := c.input.Terminal()
	if terminal {
		c.input.Commands = c.completions()
		c.screen.Printf(console.Bold, "Hardy coder · %s · %s", c.runner.Agent.Model.Info(), c.dir)
		c.screen.Printf(console.Dim, "/help lists the commands. Ctrl-C stops a turn, and Ctrl-D quits.")
		defer func() {
			if res := c.session.Result(); len(res.Messages) > 0 {
				c.screen.Printf(console.Dim, "To come back: %s", c.restart("-resume "+res.Session))
			}
		}()
	}
	if c.latest || c.resume != "" {
		report(interruptible(ctx, c.pickUp))
	}
	for ctx.Err() == nil {
		var line string
		err := interruptible(ctx, func(ctx context.Context) (err error) {
			if terminal {
				c.screen.Printf(console.Plain, "")
			}
			line, err = c.input.Message(ctx, c.currentMode().Name+"> ")
			return err
		})
		switch line = strings.TrimSpace(line); {
		case errors.Is(err, io.EOF), line == "/exit", line == "/quit":
			if !terminal {
				return failed
			}
			return nil
		case errors.Is(err, context.Canceled) && (!terminal || ctx.Err() != nil):
			return console.ErrInterrupt
		case errors.Is(err, console.ErrInterrupt), errors.Is(err, context.Canceled): // a dumb terminal sends SIGINT
			c.screen.Printf(console.Dim, "Ctrl-D or /exit quits.")
		case err != nil:
			return err
		case line != "":
			report(interruptible(ctx, func(ctx context.Context) error { return c.handle(ctx, line) }))
		}
	}
	return errors.Join(console.ErrInterrupt, errReported)
}

// say sends a message and shows the reply.
func (c *coder) say(ctx context.Context, text string) error {
	input, err := c.attach(text)
	if err != nil {
		return err
	}
	if c.findings != "" {
		input, c.findings = append(input, llm.Text("\n\nThe findings of a review that I just ran:\n"+c.findings)), ""
	}
	defer c.showUsage()
	return c.explain(c.turn(ctx, input...))
}

// pickUp reminds the user of a resumed session, and finishes its last turn.
func (c *coder) pickUp(ctx context.Context) error {
	res := c.session.Result()
	c.screen.Printf(console.Dim, "Resumed session %s, in %s mode.", res.Session, res.Mode)
	if res.Status == logjson.Done && res.Text != "" {
		c.screen.Quote(console.Plain, res.Text)
	}
	if res.Status == logjson.Done {
		return nil
	}
	return c.proceed(ctx, "")
}

// proceed goes on with a turn that was stopped.
func (c *coder) proceed(ctx context.Context, _ string) error {
	if c.session.Result().Status == logjson.Done {
		return errors.New("there is no stopped turn to continue")
	}
	defer c.showUsage()
	return c.explain(c.turn(ctx))
}
