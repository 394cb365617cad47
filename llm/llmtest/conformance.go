package llmtest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/hardy/hardy/llm"
)

// A Feature is something that a working provider may lack.
type Feature string

// The features that [TestModel] checks unless it is told that they are lacking.
const (
	Streaming      Feature = "Streaming"      // delivers the reply to OnDelta
	Usage          Feature = "Usage"          // reports tokens
	Tools          Feature = "Tools"          // makes calls and sends results
	CallIDs        Feature = "CallIDs"        // gives each call an id
	ParallelCalls  Feature = "ParallelCalls"  // several calls in one reply
	ToolChoice     Feature = "ToolChoice"     // honours Options.ToolChoice
	OutputLimit    Feature = "OutputLimit"    // honours Options.MaxOutput, and reports FinishLength
	Images         Feature = "Images"         // in a user's message
	PDFs           Feature = "PDFs"           // in a user's message
	ResultImages   Feature = "ResultImages"   // in a tool's result
	OverflowErrors Feature = "OverflowErrors" // reports a long prompt as llm.Overflow
)

// TestModel checks that m keeps the contract of [llm.Model], and returns an
// error that lists each way in which it does not. Name the features that m
// lacks; a file that it cannot send must then be an error, not dropped.
//
// It makes some twenty small calls, so m must lead to something that follows
// simple instructions: a real model or, offline, a fake server that answers
// with [Obedient]. If m has a window of at most 100,000 tokens, one more call
// overflows it.
func TestModel(ctx context.Context, m llm.Model, lacks ...Feature) error {
	c := &checker{model: m, lacks: lacks}
	var errs []error
	if m.Info().Name == "" {
		errs = append(errs, errors.New("info: the model has no name"))
	}
	for _, check := range checks {
		if slices.ContainsFunc(check.needs, c.lacking) {
			continue
		}
		if err := check.run(c, ctx); err != nil {
			if n := len(check.needs); n > 0 {
				err = fmt.Errorf("%w (or say that it lacks llmtest.%s)", err, check.needs[n-1])
			}
			errs = append(errs, fmt.Errorf("%s: %w", check.name, err))
		}
	}
	if c.late.Load() {
		errs = append(errs, errors.New("streaming: OnDelta was called concurrently, or after Generate returned"))
	}
	return errors.Join(errs...)
}

type checker struct {
	model llm.Model
	lacks []Feature
	late  atomic.Bool
}

func (c *checker) lacking(f Feature) bool { return slices.Contains(c.lacks, f) }

// A reply is a response as the provider gave it, and the text that it streamed.
type reply struct {
	llm.Response
	streamed string
}

// generate makes one call, and checks what holds for every call.
func (c *checker) generate(ctx context.Context, req *llm.Request) (*reply, error) {
	var (
		mu       sync.Mutex
		streamed strings.Builder
	)
	req.OnDelta = func(d llm.Delta) {
		if !mu.TryLock() {
			c.late.Store(true)
			return
		}
		defer mu.Unlock()
		if d.Reset {
			streamed.Reset()
		}
		streamed.WriteString(d.Text)
	}
	snapshot := func() string {
		b, _ := json.Marshal([]any{req.System, req.Messages, req.Tools, req.Options})
		return string(b)
	}
	before := snapshot()
	resp, err := c.model.Generate(ctx, req)
	mu.Lock() // for good, so that any later delta is noticed
	switch {
	case snapshot() != before:
		return nil, errors.New("the provider modified the request")
	case err != nil:
		return nil, err
	case resp == nil || resp.Message == nil:
		return nil, errors.New("the provider returned neither a message nor an error")
	case streamed.Len() > 0 && streamed.String() != resp.Message.Text():
		return nil, fmt.Errorf("it streamed %q but returned %q", streamed.String(), resp.Message.Text())
	}
	return &reply{*resp, streamed.String()}, nil
}

// expect makes a call whose answer must contain each of the words.
func (c *checker) expect(ctx context.Context, req *llm.Request, words ...string) error {
	r, err := c.generate(ctx, req)
	if err != nil {
		return err
	}
	for _, w := range words {
		if !strings.Contains(strings.ToLower(r.Message.Text()), strings.ToLower(w)) {
			return fmt.Errorf("the answer %q lacks %q, so something was lost on the way", r.Message.Text(), w)
		}
	}
	if r.Finish != "" && r.Finish != llm.FinishStop {
		return fmt.Errorf("a whole answer finished with %q", r.Finish)
	}
	return nil
}
