package tool_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/tool"
)

func mustPrepare(t *testing.T, subject tool.Tool, arguments string) *tool.Call {
	t.Helper()
	c, err := prepare(subject, arguments)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestAwait(t *testing.T) {
	c := mustPrepare(t, tool.New("t", "", func(ctx context.Context, _ struct{}) (text string, err error) {
		for _, q := range []string{"first?", "second?"} {
			a, err := tool.Await(ctx, llm.Question{Text: q})
			if err != nil {
				return "", fmt.Errorf("asking: %w", err)
			}
			text += a.Text
		}
		return text, nil
	}), "{}")
	for _, want := range []tool.Result{
		{Questions: []llm.Question{{Text: "first?"}}},
		{Questions: []llm.Question{{Text: "second?"}}},
		{Text: "aa"},
	} {
		if diff := cmp.Diff(want, c.Run(t.Context())); diff != "" {
			t.Error(diff)
		}
		c.Answers = append(c.Answers, llm.Answer{Text: "a"})
	}
	if _, err := tool.Await(t.Context(), llm.Question{}); err == nil {
		t.Error("Await worked outside a call")
	}
}

func TestAwaitSeveralAtOnce(t *testing.T) {
	c := mustPrepare(t, tool.New("t", "", func(ctx context.Context, _ struct{}) (string, error) {
		_, err1 := tool.Await(ctx, llm.Question{Text: "a"})
		_, err2 := tool.Await(ctx, llm.Question{Text: "b"})
		return "", errors.Join(err1, err2)
	}), "{}")
	if diff := cmp.Diff([]llm.Question{{Text: "a"}, {Text: "b"}}, c.Run(t.Context()).Questions); diff != "" {
		t.Error(diff)
	}
}

func TestAskUser(t *testing.T) {
	c := mustPrepare(t, tool.AskUser(), `{"question":"Which?","choices":["a","b"]}`)
	want := []llm.Question{{Text: "Which?", Choices: []string{"a", "b"}}}
	if diff := cmp.Diff(want, c.Run(t.Context()).Questions); diff != "" || !c.Effects.Has(tool.ReadOnly) {
		t.Error(diff, c.Effects)
	}
	c.Answers = []llm.Answer{{Text: "b"}}
	if got := c.Run(t.Context()).Text; got != "b" {
		t.Errorf("got %q", got)
	}
}

func TestRunHasNobodyToAsk(t *testing.T) {
	for _, r := range []llm.Result{run(tool.AskUser(), `{"question":"Which?"}`), run(echo[struct{}](tool.Confirm()), "{}")} {
		if contains(t, r.Text, "nobody"); !r.Error || r.CallID != "1" {
			t.Errorf("got %+v", r)
		}
	}
}

func TestCallFromAndPreview(t *testing.T) {
	describe := func(ctx context.Context, p point) (string, error) {
		return fmt.Sprint(tool.CallFrom(ctx).Key, 6/p.X), nil
	}
	subject := tool.New("t", "", describe, tool.Preview(describe))
	c := mustPrepare(t, subject, `{"x":2}`)
	c.Key = "key"
	if preview, err := c.Preview(t.Context()); err != nil || preview != "key3" || c.Run(t.Context()).Text != "key3" {
		t.Errorf("got %q, %v", preview, err)
	}
	if r, err := subject.Call(t.Context(), c); err != nil || r.Text != "key3" {
		t.Errorf("called directly: %+v, %v", r, err)
	}

	c = mustPrepare(t, subject, `{"x":0}`)
	_, err := c.Preview(t.Context())
	contains(t, fmt.Sprint(err), "panicked at run_test.go")
	contains(t, c.Run(t.Context()).Text, "panicked at run_test.go", "divide by zero")

	if preview, err := mustPrepare(t, echo[point](), "{}").Preview(t.Context()); preview != "" || err != nil || tool.CallFrom(t.Context()) != nil {
		t.Errorf("got %q, %v", preview, err)
	}
}
