package main

import (
	"context"
	"embed"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/hardy/hardy/examples/coder/internal/console"
	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/llm/llmtest"
)

// demoProject has a failing test. Its names end in .txt, or it would be a module.
//
//go:embed demo
var demoProject embed.FS

// demo has a scripted model fix a copy of demoProject.
func (c *coder) demo(ctx context.Context) (err error) {
	if c.dir, err = os.MkdirTemp("", "coder-demo-"); err != nil {
		return err
	}
	defer os.RemoveAll(c.dir)
	defer c.close()
	for _, name := range []string{"go.mod", "stats.go", "stats_test.go"} {
		data, err := demoProject.ReadFile("demo/" + name + ".txt")
		if err = errors.Join(err, os.WriteFile(filepath.Join(c.dir, name), data, 0o666)); err != nil {
			return err
		}
	}
	c.yes, c.task, c.config.env = true, "The test fails. Please fix it.", []string{"GOWORK=off"}
	if err := c.assemble(demoModel()); err != nil {
		return err
	}
	if err := c.open(ctx, "", ""); err != nil {
		return err
	}
	c.screen.Printf(console.Dim, "Demo: the model is scripted. The runner, the tools and the test are real,\nand work on a temporary copy of a small Go project.\n\n")
	c.screen.Printf(console.Bold, "> %s", c.task)
	defer c.showUsage()
	return c.turn(ctx, llm.Text(c.task))
}

func demoModel() llm.Model {
	step := func(say, tool, arguments string) llmtest.Turn {
		return llmtest.Reply(llm.Text(say), llmtest.Call(tool, arguments))
	}
	const test = `{"command": "go test ./...", "timeout_seconds": 600}`
	// Fenced, with a bare key, single quotes, raw newlines and a trailing comma.
	const malformed = "```json\n{path: 'stats.go', \"old_text\": \"\treturn sorted[mid]\",\n" +
		"\"new_text\": \"\tif len(sorted)%2 == 0 {\n\t\treturn (sorted[mid-1] + sorted[mid]) / 2\n\t}\n\treturn sorted[mid]\",}\n```"
	model := llmtest.Script(
		step("First I'll see how it fails.", "bash", test),
		step("Let me find `Median`.", "search_files", `{"pattern": "func Median", "path": "."}`),
		step("Now I'll read it.", "read_file", `{"path": "stats.go"}`),
		step("An even count has two middle values, and this takes only the upper one. "+
			"I'll send the fix as broken JSON, as models sometimes do.", "replace_in_file", malformed),
		step("Now the test again.", "bash", test),
		func(req *llm.Request) (*llm.Response, error) {
			last := req.Messages[len(req.Messages)-1].Parts[0].Result
			if last == nil || last.Error || !strings.Contains(last.Text, "ok") {
				return nil, errors.New("the demo's test did not pass; is go on the PATH?")
			}
			return llmtest.Say("Fixed: `Median` now averages the two middle values of an even count, and the test passes.")(req)
		},
	)
	model.Price = &llm.Price{}
	return model
}
