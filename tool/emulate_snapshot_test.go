package tool_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hardy/hardy/internal/golden"
	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/llm/llmtest"
	"github.com/hardy/hardy/tool"
)

// The prompt, and the aside that stands in for each tool choice.
func TestEmulatePromptSnapshot(t *testing.T) {
	var b strings.Builder
	for i, choice := range []llm.ToolChoice{"", llm.AnyTool, llm.NoTool, "weather"} {
		script := llmtest.Script(llmtest.Say("Sunny."))
		_, err := tool.Emulate(script).Generate(t.Context(), &llm.Request{
			System:   "Be brief.",
			Messages: []*llm.Message{{Role: llm.User, Parts: []llm.Part{llm.Text("How is Oslo?")}}},
			Tools:    []llm.ToolSpec{{Name: "weather", Description: "Gives the weather.", Schema: []byte(`{"type":"object"}`)}},
			Options:  llm.Options{ToolChoice: choice},
		})
		if err != nil {
			t.Fatal(err)
		}
		req := script.Requests()[0]
		if i == 0 {
			fmt.Fprintf(&b, "---- system\n%s\n", req.System)
		}
		fmt.Fprintf(&b, "\n---- user, with the choice %q\n%s\n", choice, req.Messages[0].Text())
	}
	golden.Check(t, "emulate", b.String())
}
