package analyze

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/hardy/hardy/llm"
	"github.com/tidwall/gjson"
	"mvdan.cc/sh/v3/syntax"
)

// An activity is what a call is for. Where a command line does several things,
// the later constant wins.
type activity int

const (
	other activity = iota
	searching
	reading
	running
	planning
	editing
	checking // a test, a build or a linter
	shell    // it depends on the command
)

func table(lists map[activity]string) map[string]activity {
	m := map[string]activity{}
	for a, list := range lists {
		for name := range strings.SplitSeq(list, ",") {
			m[strings.TrimSpace(name)] = a
		}
	}
	return m
}

// toolActivities holds the tools of all three programs, in lower case.
var toolActivities = table(map[activity]string{
	searching: `grep, glob, ls, search_files, list_files, git_diff, list_dir, list_directory, find_files, grep_files, websearch, web_search,
		webfetch, fetch_url, recall, toolsearch, search_tools, task, agent, spawn_agent, lsp`,
	reading:  "read, read_file, notebookread, view_image, read_text_file",
	planning: "todowrite, todoread, update_plan, enterplanmode, exitplanmode, exit_plan_mode, taskcreate, taskupdate, askuserquestion, ask_user, request_user_input",
	editing:  "edit, multiedit, write, notebookedit, apply_patch, write_file, edit_file, replace_in_file, search_replace, search_and_replace, str_replace",
	checking: "run_tests, test",
	shell:    "bash, powershell, shell, exec_command, shell_command, local_shell, run_command, run_shell, container.exec",
})

// prose needs no test.
var prose = []string{".md", ".mdx", ".txt", ".rst", ".adoc"}

// A purpose is what can be told of a call from its name and arguments.
type purpose struct {
	activity activity
	read     []string // files
	changed  []string
}

func activityOf(tool string) activity {
	if i := strings.LastIndex(tool, "__"); i >= 0 { // mcp__server__tool
		tool = tool[i+2:]
	}
	return toolActivities[strings.ToLower(tool)]
}

var (
	fileKeys    = []string{"file_path", "path", "notebook_path", "file"}
	commandKeys = []string{"command", "cmd"}
	queryKeys   = []string{"pattern", "query", "url", "description", "task"}
)

// argument returns the first of the keys that the arguments have.
func argument(arguments string, keys []string) gjson.Result {
	for _, key := range keys {
		if !strings.Contains(arguments, `"`+key+`"`) { // much faster than a failing Get
			continue
		}
		if value := gjson.Get(arguments, key); value.Exists() {
			return value
		}
	}
	return gjson.Result{}
}

func purposeOf(sh *syntax.Parser, c llm.Call) purpose {
	p := purpose{activity: activityOf(c.Name)}
	switch p.activity {
	case shell:
		if p.activity = other; strings.Contains(c.Arguments, patchStart) {
			return purpose{activity: editing, changed: patched(c.Arguments)}
		}
		if p.script(sh, commandLine(argument(c.Arguments, commandKeys))); p.activity == other {
			p.activity = running
		}
	case reading:
		if file := argument(c.Arguments, fileKeys).Str; file != "" {
			p.read = []string{file}
		}
	case editing:
		if file := argument(c.Arguments, fileKeys).Str; file != "" {
			p.changed = []string{file}
		} else {
			p.changed = patched(c.Arguments)
		}
	}
	return p
}

// subject returns the command, query or file of a call, for people.
func (c *call) subject() string {
	if activityOf(c.Name) == shell {
		return commandLine(argument(c.Arguments, commandKeys))
	}
	var first string
	for _, value := range gjson.Parse(c.Arguments).Get("@values").Array() {
		first = cmp.Or(first, value.Str)
	}
	return cmp.Or(strings.Join(c.changed, ", "), argument(c.Arguments, queryKeys).Str, argument(c.Arguments, fileKeys).Str, first)
}

const patchStart = "*** Begin Patch"

// patched returns the files that a Codex patch names. Patches are long, so it
// reads one where it lies, escaped, in the arguments.
func patched(arguments string) []string {
	var files []string
	for {
		var found bool
		if _, arguments, found = strings.Cut(arguments, "*** "); !found {
			return files
		}
		for _, verb := range []string{"Add File: ", "Update File: ", "Delete File: "} {
			if rest, ok := strings.CutPrefix(arguments, verb); ok {
				line, _, _ := strings.Cut(gjson.Parse(`"`+rest[:min(len(rest), 300)]+` "`).Str, "\n")
				files = append(files, strings.TrimSpace(line))
			}
		}
	}
}

// changesCode reports whether p changes anything that a test could check.
func (p *purpose) changesCode() bool {
	return len(p.changed) == 0 && p.activity == editing ||
		slices.ContainsFunc(p.changed, func(file string) bool { return !slices.Contains(prose, strings.ToLower(path.Ext(file))) })
}
