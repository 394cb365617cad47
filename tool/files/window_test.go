package files_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hardy/hardy/agent"
	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/llm/llmtest"
)

func TestPagesFitASmallWindow(t *testing.T) {
	var content strings.Builder
	for n := range 600 {
		fmt.Fprintf(&content, "this is line %d of a file that is too long for the window\n", n)
	}
	f := setup(t, map[string]string{"long.txt": content.String()})
	line, more := regexp.MustCompile(`(?m)^\d+\t(.*\n)`), regexp.MustCompile(`start_line=(\d+)\.\]`)

	var seen strings.Builder
	model := &llmtest.Model{Window: 6000, Turns: []llmtest.Turn{llmtest.Reply(llmtest.Call("read_file", `{"path":"long.txt"}`))}}
	model.Then = func(req *llm.Request) (*llm.Response, error) {
		var page string
		for _, m := range req.Messages {
			if m.Role == llm.Tool {
				page = m.Parts[0].Result.Text
			}
		}
		for _, m := range line.FindAllStringSubmatch(page, -1) {
			seen.WriteString(m[1])
		}
		if next := more.FindStringSubmatch(page); next != nil {
			return llmtest.Reply(llmtest.Call("read_file", `{"path":"long.txt","start_line":`+next[1]+`}`))(req)
		}
		return llmtest.Say("done")(req)
	}
	runner := &agent.Runner{Agent: &agent.Agent{Model: model, Tools: f.tools}, SummaryModel: &llmtest.Model{Then: llmtest.Say("Reading.")}}
	_, err := runner.Run(t.Context(), llm.Text("Read it all."))
	f.must(err)
	if diff := cmp.Diff(content.String(), seen.String()); diff != "" {
		t.Errorf("the lines that the model saw (-file +seen):\n%s", diff)
	}
}
