package prompt_test

import (
	"context"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hardy/hardy/agent"
	"github.com/hardy/hardy/agent/agenttest"
	"github.com/hardy/hardy/agent/prompt"
	"github.com/hardy/hardy/compact"
	"github.com/hardy/hardy/internal/golden"
	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/llm/llmtest"
	"github.com/hardy/hardy/tool"
)

// everything has one of each thing that puts text before the model.
func everything(t *testing.T) prompt.Config {
	deploy := tool.New("cloud_deploy", "Deploy a service.", func(context.Context, struct{}) (string, error) { return "", nil })
	return prompt.Config{Memory: "memory.md", OnDemand: []tool.Tool{deploy}, Project: prompt.Dir(files{
		"AGENTS.md":                       "Run the tests before you finish.",
		"api/AGENTS.md":                   "Keep the API as it is.",
		"bad/AGENTS.md":                   "\xff",
		"memory.md":                       "- We chose SQLite.",
		".agents/rules/go.md":             "---\npaths: \"**/*.go\"\n---\nWrap every error.",
		".agents/context/code.md":         "Write small functions.",
		".agents/skills/release/SKILL.md": skillFile("release", "Tag, then push."),
		".agents/skills/plot/SKILL.md":    skillFile("plot", "Run plot.py."),
		".agents/skills/plot/plot.py":     "print()",
		".agents/agents/poet.md":          "---\ndescription: Rhymes.\ntools: none\n---\nYou write verse.",
	}.write(t))}
}

func TestFirstRequestSnapshots(t *testing.T) {
	snapshot := func(name string, s *prompt.Setup, message string) {
		a := &agent.Agent{Instructions: s.Instructions, Extensions: []tool.Extension{s.Extension}}
		agenttest.Snapshot(t, "testdata/"+name+".golden", a, llm.Text(message))
	}
	s := load(t, everything(t))
	snapshot("everything", s, "/release the fix")
	agenttest.Snapshot(t, "testdata/agent.golden", s.Agent("poet"))

	long := prompt.Config{Project: files{"AGENTS.md": "First rule.\nSecond rule."}.layer(), MaxStanding: 15}
	snapshot("too-long", load(t, long, "does not fit"), "Hello.")
}

// What comes later than the first request.
func TestSessionSnapshot(t *testing.T) {
	cfg := everything(t)
	cfg.MaxRestore = 100
	c := newChat(t, cfg)
	c.say("Go.", write("api/a.go"), read("bad/a.txt"), llmtest.Call("load_skill", `{"name":"plot"}`),
		llmtest.Call("search_tools", `{"query":"deploy"}`), llmtest.Call("search_tools", `{"query":"cook"}`))
	text := c.say("Again.", llmtest.Call("load_skill", `{"name":"plot"}`), llmtest.Call("load_skill", `{"name":"none"}`),
		llmtest.Call("remember", `{"note":"Use tabs."}`))
	c.compact(compact.Summarize{})
	_, after, _ := strings.Cut(c.say("Go on."), "Go on.")
	text += "==== after a compaction\n" + after
	folder := filepath.Join(cfg.Project.Dir, ".agents", "skills", "plot")
	golden.Check(t, "session", strings.NewReplacer("content\n", "", folder, "FOLDER").Replace(text))
}
