package llm_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/llm/llmtest"
)

func failing(kind llm.ErrorKind) *llmtest.Model {
	return &llmtest.Model{Then: llmtest.Fail(&llm.Error{Kind: kind})}
}

func TestRetryBacksOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		req, start := hello(), time.Now()
		var waits []time.Duration
		req.OnRetry = func(e *llm.Error) error { waits = append(waits, e.RetryAfter); return nil }
		_, err := llm.Retry{Model: failing(llm.Transient), Delay: time.Second, MaxDelay: 5 * time.Second}.Generate(t.Context(), req)
		if e, ok := errors.AsType[*llm.Error](err); !ok || e.Attempts != 6 || e.Retryable() || len(waits) != 5 {
			t.Fatalf("got %v after the waits %v", err, waits)
		}
		var total time.Duration
		for i, seconds := range []time.Duration{1, 2, 4, 5, 5} {
			if full := seconds * time.Second; waits[i] > full || waits[i] < full*3/4 {
				t.Errorf("wait %d is %v, want a little under %v", i, waits[i], full)
			}
			total += waits[i]
		}
		if time.Since(start) != total {
			t.Errorf("it waited %v and reported %v", time.Since(start), total)
		}
	})
}

func TestRetryObeysTheProvidersDelay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for delay, wantWait := range map[time.Duration]time.Duration{time.Minute: time.Minute, time.Hour: 0} {
			model := llmtest.Script(llmtest.Fail(&llm.Error{Kind: llm.RateLimit, RetryAfter: delay}), llmtest.Say("Hi."))
			start := time.Now()
			_, err := llm.Retry{Model: model}.Generate(t.Context(), hello())
			if time.Since(start) != wantWait || (err == nil) != (wantWait > 0) {
				t.Errorf("asked for %v: waited %v and got %v", delay, time.Since(start), err)
			}
		}
	})
}

func TestRetryAttempts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for kind, want := range map[llm.ErrorKind]int{llm.Transient: 3, llm.RateLimit: 3, llm.Overflow: 1, llm.Auth: 1, llm.Quota: 1, llm.Invalid: 1} {
			model := failing(kind)
			_, err := llm.Retry{Model: llm.Retry{Model: model, Attempts: 3}}.Generate(t.Context(), hello())
			if got := len(model.Requests()); got != want || llm.KindOf(err) != kind {
				t.Errorf("%s: two layers made %d attempts, want %d; got %v", kind, got, want, err)
			}
		}
	})
}

func TestRetryStops(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		model := llm.Retry{Model: failing(llm.Transient), Delay: time.Minute}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		start := time.Now()
		if _, err := model.Generate(ctx, hello()); !errors.Is(err, context.DeadlineExceeded) || time.Since(start) != time.Second {
			t.Errorf("got %v after %v", err, time.Since(start))
		}

		req, spent := hello(), errors.New("budget spent")
		req.OnRetry = func(*llm.Error) error { return spent }
		if _, err := model.Generate(t.Context(), req); !errors.Is(err, spent) {
			t.Errorf("got %v, want OnRetry's error", err)
		}
	})
}

func TestFallbackMovesOn(t *testing.T) {
	for kind, moves := range map[llm.ErrorKind]bool{llm.Transient: true, llm.RateLimit: true, llm.Quota: true, llm.Overflow: false, llm.Auth: false, llm.Invalid: false} {
		second := &llmtest.Model{Then: llmtest.Say("Hi."), Price: &llm.Price{Input: 7}}
		resp, err := llm.Generate(t.Context(), llm.Fallback{failing(kind), second}, hello())
		if moves && (err != nil || resp.Info != second.Info() || !resp.Usage.Priced) || !moves && llm.KindOf(err) != kind {
			t.Errorf("%s: got %+v, %v", kind, resp, err)
		}
	}
}

func TestFallbackVoidsTheFirstStream(t *testing.T) {
	req, deltas := watched()
	first := llmtest.Script(streams("Hal", llmtest.Fail(&llm.Error{Kind: llm.Transient})))
	if _, err := llm.Generate(t.Context(), llm.Fallback{first, llmtest.Script(llmtest.Say("Whole."))}, req); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([]llm.Delta{{Text: "Hal"}, {Reset: true}, {Text: "Whole."}}, *deltas); diff != "" {
		t.Error(diff)
	}
}

func TestFallbackFailsRetryablyIfAnyMemberDid(t *testing.T) {
	for _, tt := range []struct {
		models    llm.Fallback
		retryable bool
	}{
		{llm.Fallback{failing(llm.Transient), failing(llm.Quota)}, true},
		{llm.Fallback{failing(llm.Quota), failing(llm.RateLimit)}, true},
		{llm.Fallback{failing(llm.Quota), failing(llm.Quota)}, false},
		{llm.Fallback{}, false},
	} {
		_, err := tt.models.Generate(t.Context(), hello())
		if e, ok := errors.AsType[*llm.Error](err); !ok || e.Retryable() != tt.retryable {
			t.Errorf("got %v, want retryable %t", err, tt.retryable)
		}
	}
}

func TestFallbackHasTheSmallestWindow(t *testing.T) {
	models := llm.Fallback{&llmtest.Model{}, &llmtest.Model{Window: 900}, &llmtest.Model{Window: 500}, &llmtest.Model{}}
	if got := models.Info().Window; got != 500 {
		t.Errorf("window %d", got)
	}
}

func TestWrappedErrorsKeepTheirWrapping(t *testing.T) {
	other := errors.New("through the gateway")
	wrapped := fmt.Errorf("%w: %w", other, &llm.Error{Kind: llm.Transient})
	_, err := llm.Retry{Model: &llmtest.Model{Then: llmtest.Fail(wrapped)}, Attempts: 1}.Generate(t.Context(), hello())
	e, _ := errors.AsType[*llm.Error](err)
	if !errors.Is(err, other) || e == nil || e.Model != "scripted/model" || e.Retryable() {
		t.Errorf("got %v, holding %#v", err, e)
	}
}

func TestFallbackWaitsOnlyForTheSoonestModel(t *testing.T) {
	first := llmtest.Script(llmtest.Fail(&llm.Error{Kind: llm.Transient, RetryAfter: time.Millisecond}), llmtest.Say("back"))
	second := llmtest.Script(llmtest.Fail(&llm.Error{Kind: llm.RateLimit, RetryAfter: time.Hour}))
	req := &llm.Request{Messages: []*llm.Message{{Role: llm.User, Parts: []llm.Part{llm.Text("Hi.")}}}}
	resp, err := llm.Retry{Model: llm.Fallback{first, second}}.Generate(t.Context(), req)
	if err != nil || resp.Message.Text() != "back" {
		t.Errorf("got %v, %v; want the first model's answer", resp, err)
	}
}
