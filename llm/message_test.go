package llm_test

import (
	"strings"
	"testing"

	"github.com/hardy/hardy/llm"
)

func TestCheck(t *testing.T) {
	call := func(id string) llm.Part { return llm.Part{Call: &llm.Call{ID: id, Name: "f", Arguments: "{}"}} }
	result := func(id string) llm.Part { return llm.Part{Result: &llm.Result{CallID: id}} }
	hi, calls := message(llm.User, llm.Text("Hi.")), message(llm.Assistant, call("a"), call("b"))
	for _, tt := range []struct {
		history []*llm.Message
		want    string
	}{
		{[]*llm.Message{hi, calls, message(llm.Tool, result("b"), result("a")), hi, hi}, ""},
		{[]*llm.Message{hi, calls}, `call "a" has no result`},
		{[]*llm.Message{hi, calls, hi}, `message 2: call "a" has no result`},
		{[]*llm.Message{hi, calls, message(llm.Tool, result("a")), message(llm.Tool, result("b"))}, `call "b" has no result`},
		{[]*llm.Message{hi, calls, message(llm.Tool, result("a"), result("a"))}, `result "a" has no call`},
		{[]*llm.Message{hi, message(llm.Tool, result("a"))}, `result "a" has no call`},
		{[]*llm.Message{message(llm.User)}, "empty"},
		{[]*llm.Message{nil}, "empty"},
		{[]*llm.Message{message("system", llm.Text("x"))}, "unknown role"},
		{[]*llm.Message{message(llm.User, call("a"))}, "belong in an assistant message"},
		{[]*llm.Message{message(llm.Tool, llm.Text("x"))}, "belong in a tool message"},
	} {
		err := llm.Check(tt.history)
		if (err == nil) != (tt.want == "") || err != nil && !strings.Contains(err.Error(), tt.want) {
			t.Errorf("got %v, want %q", err, tt.want)
		}
	}
}

func TestTextLeavesOutReasoning(t *testing.T) {
	thought := llm.Part{Text: "Hmm.", Reasoning: true}
	got := message(llm.Assistant, thought, llm.Text("a"), llm.Text("b")).Text() + message(llm.Assistant, thought).Text() + (*llm.Message)(nil).Text()
	if got != "ab" {
		t.Errorf("got %q", got)
	}
}

func TestEstimateCountsEveryKindOfPart(t *testing.T) {
	text := strings.Repeat("word ", 1000)
	image := llm.File{MediaType: "image/png", Data: make([]byte, 1<<20)}
	for name, req := range map[string]*llm.Request{
		"system":       {System: text},
		"tool":         {Tools: []llm.ToolSpec{{Description: text}}},
		"text":         {Messages: []*llm.Message{message(llm.User, llm.Text(text))}},
		"Chinese":      {Messages: []*llm.Message{message(llm.User, llm.Text(strings.Repeat("语", 1000)))}},
		"image":        {Messages: []*llm.Message{message(llm.User, llm.Part{File: &image})}},
		"call":         {Messages: []*llm.Message{message(llm.Assistant, llm.Part{Call: &llm.Call{Arguments: text}})}},
		"result":       {Messages: []*llm.Message{message(llm.Tool, llm.Part{Result: &llm.Result{Text: text}})}},
		"result image": {Messages: []*llm.Message{message(llm.Tool, llm.Part{Result: &llm.Result{Files: []llm.File{image}}})}},
	} {
		if n := req.Estimate(); n < 1000 || n > 2000 {
			t.Errorf("%s: %d tokens, want 1,000 to 2,000", name, n)
		}
	}
}
