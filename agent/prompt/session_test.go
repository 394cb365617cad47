package prompt_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hardy/hardy/agent"
	"github.com/hardy/hardy/agent/prompt"
	"github.com/hardy/hardy/compact"
	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/llm/llmtest"
	"github.com/hardy/hardy/logjson"
	"github.com/hardy/hardy/tool"
)

// A workspace has tools that pretend to read and write.
type workspace struct {
	tools   []tool.Tool
	written []string
}

func newWorkspace() *workspace {
	type args struct {
		Path string `json:"path"`
	}
	w := new(workspace)
	w.tools = []tool.Tool{
		tool.New("read_file", "Read.", func(_ context.Context, in args) (tool.Result, error) {
			return tool.Result{Text: strings.Repeat("content\n", 200), Read: []string{in.Path}}, nil
		}, tool.ReadOnly),
		tool.New("write_file", "Write.", func(_ context.Context, in args) (tool.Result, error) {
			w.written = append(w.written, in.Path)
			return tool.Result{Text: "Written.", Changed: []string{in.Path}}, nil
		}),
	}
	return w
}

func read(name string) llm.Part  { return llmtest.Call("read_file", fmt.Sprintf(`{"path":%q}`, name)) }
func write(name string) llm.Part { return llmtest.Call("write_file", fmt.Sprintf(`{"path":%q}`, name)) }

// A chat is a session that is loaded and resumed anew for every message, as if
// by another process, so that only its log carries anything over.
type chat struct {
	*workspace
	t     *testing.T
	cfg   prompt.Config
	store logjson.Store
	last  *llm.Request
}

func newChat(t *testing.T, cfg prompt.Config) *chat {
	return &chat{workspace: newWorkspace(), t: t, cfg: cfg, store: new(logjson.Memory)}
}

func (c *chat) open(model llm.Model, compactor compact.Compactor, use func(*agent.Session) error) {
	c.t.Helper()
	setup := load(c.t, c.cfg)
	runner := &agent.Runner{Store: c.store, Compactor: compactor, Agent: &agent.Agent{
		Model: model, Tools: c.tools, Instructions: setup.Instructions, Extensions: []tool.Extension{setup.Extension},
	}}
	s, err := runner.Open(c.t.Context(), "s", nil)
	must(c.t, err)
	defer s.Close()
	must(c.t, use(s))
}

// say sends a message, has the model make the calls in one reply, and returns
// all the text of the last request's history.
func (c *chat) say(message string, calls ...llm.Part) string {
	c.t.Helper()
	model := &llmtest.Model{Then: llmtest.Say("Done.")}
	if len(calls) > 0 {
		model.Turns = []llmtest.Turn{llmtest.Reply(calls...)}
	}
	c.open(model, nil, func(s *agent.Session) error {
		_, err := s.Run(c.t.Context(), llm.Text(message))
		return err
	})
	for _, req := range model.Requests() {
		if c.last != nil && (c.last.System != req.System || !cmp.Equal(c.last.Messages, req.Messages[:len(c.last.Messages)])) {
			c.t.Error("a request does not extend the one before")
		}
		c.last = req
	}
	var b strings.Builder
	for _, m := range c.last.Messages {
		b.WriteString(m.Text() + "\n")
		for _, p := range m.Parts {
			if p.Result != nil {
				b.WriteString(p.Result.Text + "\n")
			}
		}
	}
	return b.String()
}

func (c *chat) compact(with compact.Compactor) {
	c.t.Helper()
	c.open(&llmtest.Model{Then: llmtest.Say("SUMMARY")}, with, func(s *agent.Session) error { return s.Compact(c.t.Context()) })
	c.last = nil
}

func (c *chat) offered() []string {
	var names []string
	for _, spec := range c.last.Tools {
		names = append(names, spec.Name)
	}
	return names
}

func once(t *testing.T, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if n := strings.Count(text, want); n != 1 {
			t.Errorf("%q is there %d times", want, n)
		}
	}
}

func TestRuleFormats(t *testing.T) {
	for _, test := range []struct{ file, front, match, other string }{
		{".claude/rules/a/r.md", "paths: **/*.ts", "src/a.ts", "src/a.go"},
		{".claude/rules/r.md", "paths:\n  - src/**/*.{ts,tsx}\n  - *.md", "./src/x/a.tsx", "docs/a.md"},
		{".claude/rules/r.md", "paths: [**/*.go, !vendor/**]", "a.go", "vendor/a.go"},
		{".claude/rules/r.md", "paths:\n- \"**/*.go\"\n- !vendor/**", "a.go", "vendor/a.go"},
		{".claude/rules/r.md", "paths: src/api/", "src/api/v1/a.go", "src/apis/a.go"},
		{".claude/rules/r.md", "paths: {Makefile,Dockerfile}", "Makefile", "README"},
		{".claude/rules/r.md", "paths: app/[id]/*.ts", "app/[id]/page.ts", "app/x/page.ts"},
		{".cursor/rules/r.mdc", "description:\nglobs: *.{ts,tsx},*.css\nalwaysApply: false", "web/a.tsx", "a.go"},
		{".cursor/rules/r.mdc", `globs: "*.py", "*.pyi"`, "a.pyi", "../a.py"},
		{".github/instructions/r.instructions.md", `applyTo: "**/*.rb, lib/**"`, "lib/a.c", "a.c"},
	} {
		t.Run(test.front, func(t *testing.T) {
			c := newChat(t, prompt.Config{Project: files{test.file: "---\n" + test.front + "\n---\nRULE"}.layer()})
			lacks(t, c.say("Go.", read(test.other))+c.last.System, "RULE")
			once(t, c.say("Go.", read(test.match), read(test.match)), "RULE")
		})
	}
}

var goRule = files{".claude/rules/go.md": "---\npaths: \"**/*.go\"\n---\nGO RULE"}

func TestRuleComesBeforeTheWrite(t *testing.T) {
	c := newChat(t, prompt.Config{Project: goRule.layer()})
	got := c.say("Go.", read("old.go"), write("a.go"), write("b.go"), write("notes.txt"))
	contains(t, got, "Not run", "Not run", "Written.", "GO RULE")
	once(t, c.say("Again.", write("a.go")), "GO RULE")
	if diff := cmp.Diff([]string{"notes.txt", "a.go"}, c.written); diff != "" {
		t.Error(diff)
	}
}

func TestFolderInstructionsComeOnTouch(t *testing.T) {
	dir := files{"AGENTS.md": "ROOT", "web/AGENTS.md": "WEB", "web/ui/AGENTS.md": "UI", "api/AGENTS.md": "API"}.write(t)
	c := newChat(t, prompt.Config{Project: prompt.Dir(dir)})
	got := c.say("Go.", write(filepath.Join(dir, "web", "ui", "new", "a.ts")))
	contains(t, got, "Not run", "WEB", "UI")
	lacks(t, got, "ROOT", "API")
}

func TestRestoredAfterCompaction(t *testing.T) {
	project := files{
		".claude/rules/go.md":       goRule[".claude/rules/go.md"],
		".agents/skills/a/SKILL.md": skillFile("a", "SKILL BODY"),
		".agents/context/code.md":   "CODE SLICE",
	}
	c := newChat(t, prompt.Config{Project: project.layer()})
	c.say("Go.", read("a.go"), llmtest.Call("load_skill", `{"name":"a"}`))
	c.say("Go.", read("b.go"))
	for _, with := range []compact.Compactor{compact.Mask{Keep: 1}, compact.Summarize{}, compact.Summarize{}} {
		c.compact(with)
		once(t, c.say("Go."), "GO RULE", "SKILL BODY", "CODE SLICE")
		c.say("Go.", read("c.go"))
	}
}

func TestRestoringIsBounded(t *testing.T) {
	long := strings.Repeat(" padding", 100)
	c := newChat(t, prompt.Config{MaxRestore: 1000, Project: files{
		".claude/rules/go.md":       "---\npaths: \"*.go\"\n---\nGO RULE" + long,
		".agents/skills/a/SKILL.md": skillFile("a", "OLDER"+long),
		".agents/skills/b/SKILL.md": skillFile("b", "NEWER"+long),
	}.layer()})
	c.say("/a please", read("a.go"))
	c.say("Now use $b.")
	c.compact(compact.Summarize{})
	got := c.say("Go.")
	contains(t, got, "NEWER", "left the context", ": a")
	lacks(t, got, "OLDER", "GO RULE")
	contains(t, c.say("Go.", write("a.go")), "Not run", "GO RULE")
}

func TestManualSkillCanBeLoadedAgain(t *testing.T) {
	c := newChat(t, prompt.Config{MaxRestore: 10, Project: files{
		".agents/skills/a/SKILL.md": "---\ndescription: Deploys.\ndisable-model-invocation: true\n---\nSKILL BODY",
	}.layer()})
	c.say("/a please", read("a.go"))
	c.compact(compact.Summarize{})
	once(t, c.say("Go."), "left the context")
	once(t, c.say("Go on.", llmtest.Call("load_skill", `{"name":"a"}`)), "left the context", "SKILL BODY")
}

func TestRulesOfASubfolder(t *testing.T) {
	for glob, name := range map[string]string{"src/*.ts": "src/a.ts", "web/src/*.ts": "src/a.ts", "lib/*.ts": "../lib/a.ts"} {
		c := newChat(t, prompt.Config{WorkDir: "web", Project: files{"web/.claude/rules/r.md": "---\npaths: " + glob + "\n---\nRULE"}.layer()})
		lacks(t, c.say("Go.", read("a.ts")), "RULE")
		once(t, c.say("Go.", read(name)), "RULE")
	}
}

func TestSkillFiles(t *testing.T) {
	user := files{
		"skills/a/SKILL.md":          skillFile("a", "BODY"),
		"skills/a/references/api.md": "REFERENCE",
		"skills/a/link.md":           "-> ../../private.txt",
		"skills/m/SKILL.md":          "---\ndescription: Deploys.\ndisable-model-invocation: true\n---\nMANUAL",
		"private.txt":                "PRIVATE",
	}.write(t)
	c := newChat(t, prompt.Config{User: []prompt.Layer{prompt.Dir(user)}, Project: files{
		".cursor/rules/sql.mdc": "---\ndescription: For SQL.\n---\nCHOSEN RULE",
	}.layer()})
	lacks(t, c.say("Hello."), "BODY")
	contains(t, c.last.System, "- sql: For SQL.")

	var calls []llm.Part
	for _, args := range []string{`"a"`, `"a","file":"references/api.md"`, `"a","file":"../../private.txt"`, `"a","file":"link.md"`, `"m"`, `"sql"`} {
		calls = append(calls, llmtest.Call("load_skill", `{"name":`+args+`}`))
	}
	got := c.say("Go.", calls...)
	contains(t, got, "REFERENCE", "has no file", "has no file", `no skill "m"`, "BODY", filepath.Join(user, "skills", "a"), "CHOSEN RULE")
	lacks(t, got, "PRIVATE", "MANUAL")
	once(t, c.say("/m now", calls[0]), "BODY", "Already loaded", "MANUAL")
}

func TestEmbeddedScriptRuns(t *testing.T) {
	if _, err := os.Stat("/bin/sh"); err != nil {
		t.Skip("there is no /bin/sh")
	}
	c := newChat(t, prompt.Config{CacheDir: t.TempDir(), Builtin: files{
		"skills/hi/SKILL.md":      skillFile("hi", "Run `${CLAUDE_SKILL_DIR}/scripts/hi.sh`."),
		"skills/hi/scripts/hi.sh": "#!/bin/sh\necho hello",
	}.layer().FS})
	script := regexp.MustCompile("Run `(.*)`").FindStringSubmatch(c.say("/hi"))[1]
	if out, err := exec.Command(script).Output(); string(out) != "hello\n" {
		t.Errorf("%s: %q, %v", script, out, err)
	}
}

func TestKeywords(t *testing.T) {
	for message, want := range map[string][]prompt.Intent{
		"Hi there!":                          nil,
		"good morning, how are you? 👋":       nil,
		"Thanks a lot":                       nil,
		"hi, fix the bug in main.go":         {prompt.Code},
		"Why is the sky blue?":               {prompt.Chat},
		"空はなぜ青いのですか":                         {prompt.Chat},
		"Look up the latest Postgres":        {prompt.Search},
		"What did we decide about the tests": {prompt.Code, prompt.Memory},
		"Make a skill for this":              {prompt.UsingSkill},
	} {
		if got, _ := prompt.Keywords(t.Context(), message); !slices.Equal(got, want) {
			t.Errorf("%q: got %v, want %v", message, got, want)
		}
	}
}

func TestSlices(t *testing.T) {
	project := files{
		".agents/context/chat.md":  "CHAT",
		".agents/context/style.md": "---\nintents: [code]\n---\nSTYLE",
		".agents/context/web.md":   "---\nintents: search, billing\n---\nWEB",
	}.layer()
	c := newChat(t, prompt.Config{Project: project})
	lacks(t, c.say("Hello!")+c.last.System, "CHAT", "STYLE", "WEB")
	lacks(t, c.say("Fix the test."), "CHAT", "WEB")
	once(t, c.say("Fix the other test."), "STYLE")

	asked := 0
	c = newChat(t, prompt.Config{Project: project, Classify: func(context.Context, string) ([]prompt.Intent, error) {
		asked++
		return []prompt.Intent{"billing"}, nil
	}})
	if contains(t, c.say("Hello!", read("a.go")), "WEB", "STYLE"); asked != 1 {
		t.Errorf("the classifier was asked %d times", asked)
	}
}

func TestMemory(t *testing.T) {
	dir := files{"notes/memory.md": "# Notes\r\n- OLD"}.write(t)
	cfg := prompt.Config{Project: prompt.Dir(dir), Memory: "notes/memory.md"}
	c := newChat(t, cfg)
	remember := llmtest.Call("remember", `{"note":"Use\nPostgres."}`)
	contains(t, c.say("Go.", remember, remember, read("a.go")), "- OLD", "Saved.")
	lacks(t, c.say("Go on.")+c.last.System, "Postgres")
	c.compact(compact.Summarize{})
	once(t, c.say("Go on."), "- Use Postgres.")
	contains(t, newChat(t, cfg).say("Hello."), "- OLD\n- Use Postgres.")
	if data, _ := os.ReadFile(filepath.Join(dir, cfg.Memory)); string(data) != "# Notes\r\n- OLD\r\n- Use Postgres.\r\n" {
		t.Errorf("the file holds %q", data)
	}

	cfg.Memory = filepath.Join(t.TempDir(), "new", "memory.md")
	newChat(t, cfg).say("Go.", remember)
	contains(t, newChat(t, cfg).say("Hello."), "- Use Postgres.")
}

func TestToolsOnDemand(t *testing.T) {
	var tools []tool.Tool
	for _, thing := range strings.Fields("invoice ticket customer branch query page user event order refund") {
		for _, verb := range strings.Fields("create delete list update archive export merge watch tag share") {
			tools = append(tools, tool.New(thing+"_"+verb, verb+" a "+thing+".", func(context.Context, struct{}) (string, error) {
				return "RAN " + thing, nil
			}))
		}
	}
	c := newChat(t, prompt.Config{OnDemand: tools})
	c.say("Go.", llmtest.Call("search_tools", `{"query":"merging two queries","limit":1}`))
	c.say("Go.", llmtest.Call("search_tools", `{"query":"invoice_tag, query_merge"}`), llmtest.Call("search_tools", `{"query":"zebra"}`))
	contains(t, c.say("Go.", llmtest.Call("query_merge", `{}`)), "No tool matches", "RAN query")
	if diff := cmp.Diff([]string{"read_file", "write_file", "search_tools", "query_merge", "invoice_tag"}, c.offered()); diff != "" {
		t.Error(diff)
	}
}
