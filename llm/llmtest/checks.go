package llmtest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/hardy/hardy/llm"
)

// checks are the steps of TestModel, each with the features that it needs.
var checks = []struct {
	name  string
	run   func(*checker, context.Context) error
	needs []Feature
}{
	{"text", (*checker).text, nil},
	{"history", (*checker).history, nil},
	{"concurrency", (*checker).concurrency, nil},
	{"cancellation", (*checker).cancellation, nil},
	{"streaming", (*checker).streaming, []Feature{Streaming}},
	{"usage", (*checker).usage, []Feature{Usage}},
	{"output limit", (*checker).outputLimit, []Feature{OutputLimit}},
	{"overflow", (*checker).overflow, []Feature{OverflowErrors}},
	{"one call", func(c *checker, ctx context.Context) error { return c.calls(ctx, "Tromsø") }, []Feature{Tools}},
	{"parallel calls", func(c *checker, ctx context.Context) error { return c.calls(ctx, "Oslo", "Lima") }, []Feature{Tools, ParallelCalls}},
	{"tool choice", (*checker).toolChoice, []Feature{Tools, ToolChoice}},
	{"another provider's history", (*checker).foreignHistory, []Feature{Tools}},
	{"image", (*checker).image, nil},
	{"PDF", (*checker).pdf, nil},
	{"image in a result", (*checker).resultImage, []Feature{Tools}},
}

func user(parts ...llm.Part) *llm.Message { return &llm.Message{Role: llm.User, Parts: parts} }

func ask(prompt string) *llm.Request {
	return &llm.Request{Messages: []*llm.Message{user(llm.Text(prompt))}}
}

func (c *checker) text(ctx context.Context) error {
	const awkward = `say "héllo" <b> & 世界`
	return c.expect(ctx, ask(askRepeat+awkward), awkward)
}

// history also rewrites a message, which a misused cache would hide.
func (c *checker) history(ctx context.Context) error {
	req := &llm.Request{System: "The first code is K-101.", Cache: new(llm.Cache), Session: "conformance"}
	first, last := user(llm.Text("The second code is K-102."), llm.Text("Make up a third.")), user(llm.Text(askCodes))
	for _, code := range []string{"K-103", "K-104"} {
		req.Messages = []*llm.Message{first, {Role: llm.Assistant, Parts: []llm.Part{llm.Text("The third code is " + code + ".")}}, last}
		if err := c.expect(ctx, req, "K-101", "K-102", code); err != nil {
			return err
		}
	}
	return nil
}

func (c *checker) concurrency(ctx context.Context) error {
	errs := make([]error, 3)
	var wg sync.WaitGroup
	for i := range errs {
		word := fmt.Sprint("K-20", i)
		wg.Go(func() { errs[i] = c.expect(ctx, ask(askRepeat+word), word) })
	}
	wg.Wait()
	return errors.Join(errs...)
}

func (c *checker) cancellation(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	cancel()
	if _, err := c.generate(ctx, ask(askRepeat+"K-300")); !errors.Is(err, context.Canceled) {
		return fmt.Errorf("a cancelled call returned %s, which does not wrap context.Canceled", describe(err))
	}
	return nil
}

func describe(err error) string {
	if err == nil {
		return "no error"
	}
	return fmt.Sprintf("the error %q", err)
}

func (c *checker) streaming(ctx context.Context) error {
	r, err := c.generate(ctx, ask(askRepeat+"one small step at a time"))
	if err == nil && r.streamed == "" {
		return errors.New("no text reached OnDelta")
	}
	return err
}

func (c *checker) usage(ctx context.Context) error {
	r, err := c.generate(ctx, ask(askRepeat+"K-400"))
	if err != nil {
		return err
	}
	if u := r.Usage; u.Prompt() <= 0 || u.Output <= 0 || u.Input < 0 || u.Reasoning > u.Output || u.CacheWriteHour > u.CacheWrite {
		return fmt.Errorf("the usage %+v is incomplete or inconsistent", u)
	}
	return nil
}

func (c *checker) outputLimit(ctx context.Context) error {
	req := ask(askCount)
	req.MaxOutput = 16
	r, err := c.generate(ctx, req)
	if err == nil && r.Finish != llm.FinishLength {
		return fmt.Errorf("a reply over MaxOutput finished with %q", r.Finish)
	}
	return err
}

func (c *checker) overflow(ctx context.Context) error {
	window := c.model.Info().Window
	if window == 0 || window > 100_000 {
		return nil
	}
	_, err := c.generate(ctx, ask(strings.Repeat("word ", 2*max(window, obedientWindow))))
	if llm.KindOf(err) != llm.Overflow {
		return fmt.Errorf("a prompt over the window returned %s, not an *llm.Error of kind Overflow", describe(err))
	}
	return nil
}

func lookupTools() []llm.ToolSpec {
	return []llm.ToolSpec{{
		Name:        "lookup",
		Description: "Returns the code of a city.",
		Schema:      json.RawMessage(`{"type":"object","properties":{"city":{"type":"string"}},"required":["city"]}`),
	}}
}

// calls has the model look up the cities, and answer from the results.
func (c *checker) calls(ctx context.Context, cities ...string) error {
	req := ask(askLookup + strings.Join(cities, ", "))
	req.Tools, req.Cache = lookupTools(), new(llm.Cache)
	r, err := c.generate(ctx, req)
	if err != nil {
		return err
	}
	if n := len(r.Message.Calls()); n != len(cities) {
		return fmt.Errorf("the reply has %d calls, not %d", n, len(cities))
	}
	r.Message.Role = llm.Assistant
	results := &llm.Message{Role: llm.Tool}
	var codes []string
	seen := map[string]bool{"": true}
	for _, p := range r.Message.Parts {
		call := p.Call
		if call == nil {
			continue
		}
		var args struct{ City string }
		city := cities[len(codes)]
		if json.Unmarshal([]byte(call.Arguments), &args) != nil || call.Name != "lookup" || args.City != city {
			return fmt.Errorf("got the call %s(%s), not a lookup of %s", call.Name, call.Arguments, city)
		}
		if call.ID == "" && c.lacking(CallIDs) {
			call.ID = fmt.Sprint("call_", len(codes))
		}
		if seen[call.ID] {
			return fmt.Errorf("the call id %q is empty or repeated; a provider that gives none lacks llmtest.CallIDs", call.ID)
		}
		seen[call.ID] = true
		code := fmt.Sprint("K-50", len(codes))
		codes = append(codes, code)
		results.Parts = append(results.Parts, llm.Part{Result: &llm.Result{CallID: call.ID, Name: call.Name, Text: code}})
	}
	req.Messages = append(req.Messages, r.Message, results)
	return c.expect(ctx, req, codes...)
}

func (c *checker) toolChoice(ctx context.Context) error {
	for _, choice := range []llm.ToolChoice{llm.AnyTool, "lookup", llm.NoTool} {
		req := ask(askRepeat + "Oslo")
		if choice == llm.NoTool {
			req = ask(askLookup + "Oslo")
		}
		req.Tools, req.ToolChoice = lookupTools(), choice
		r, err := c.generate(ctx, req)
		if err != nil {
			return err
		}
		if n := len(r.Message.Calls()); (n == 0) != (choice == llm.NoTool) {
			return fmt.Errorf("the reply to ToolChoice %q has %d calls", choice, n)
		}
	}
	return nil
}

// answered returns a request whose history has a call and its result.
func answered(prompt string, before []llm.Part, r llm.Result) *llm.Request {
	r.Name = "lookup"
	req := ask(prompt)
	req.Tools = lookupTools()
	req.Messages = append(req.Messages,
		&llm.Message{Role: llm.Assistant, Parts: append(before, llm.Part{Call: &llm.Call{ID: r.CallID, Name: r.Name, Arguments: `{"city":"Oslo"}`}})},
		&llm.Message{Role: llm.Tool, Parts: []llm.Part{{Result: &r}}})
	return req
}

// foreignHistory is what a model meets after a switch: reasoning signed by
// another provider, an id in that one's style, and a message after a result.
func (c *checker) foreignHistory(ctx context.Context) error {
	req := answered(askLookup+"Oslo", []llm.Part{
		{Text: "I should look it up.", Reasoning: true, Signature: &llm.Signature{Origin: "elsewhere", Data: "opaque"}},
		llm.Text("The first code is K-601."),
	}, llm.Result{CallID: "functions.lookup:0/" + strings.Repeat("x", 60), Text: "K-602"})
	req.Messages = append(req.Messages, user(llm.Text(askCodes)))
	return c.expect(ctx, req, "K-601", "K-602")
}

// sees checks that a file gets through, or is refused if it is known not to.
func (c *checker) sees(ctx context.Context, f Feature, req *llm.Request, want string) error {
	if c.lacking(f) {
		if _, err := c.generate(ctx, req); err != nil {
			return nil
		}
	}
	if err := c.expect(ctx, req, want); err != nil {
		return fmt.Errorf("%w (a provider that cannot send it lacks llmtest.%s, and must return an error)", err, f)
	}
	return nil
}

func (c *checker) image(ctx context.Context) error {
	req := &llm.Request{Messages: []*llm.Message{user(llm.Text(askColour), llm.Part{File: new(purpleImage())})}}
	return c.sees(ctx, Images, req, "purple")
}

func (c *checker) pdf(ctx context.Context) error {
	req := &llm.Request{Messages: []*llm.Message{user(llm.Text(askCodes), llm.Part{File: new(onePagePDF("K-700"))})}}
	return c.sees(ctx, PDFs, req, "K-700")
}

func (c *checker) resultImage(ctx context.Context) error {
	req := answered(askColour, nil, llm.Result{CallID: "call_image", Text: "The image is attached.", Files: []llm.File{purpleImage()}})
	return c.sees(ctx, ResultImages, req, "purple")
}
