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
	shell:    "bash, shell, exec_command, shell_command, local_shell, run_command, run_shell, container.exec",
})

// commandActivities is keyed by a program, or by a program and its first word.
var commandActivities = table(map[activity]string{
	other:     "cd, echo, printf, test, [, true, export, set, sleep, sort, uniq, wc, cut, tr, tee, xargs",
	searching: "rg, grep, egrep, ag, find, fd, ls, tree, pwd, git grep, git log, git status, git diff, git show, git ls-files, git blame",
	reading:   "cat, head, tail, sed, nl, less, bat",
	editing:   "apply_patch, patch, git apply",
	checking: `go test, go vet, go build, golangci-lint, staticcheck, gotestsum, cargo test, cargo nextest, cargo check, cargo build, cargo clippy,
		pytest, unittest, tox, nox, mypy, pyright, ruff check, py_compile, jest, vitest, mocha, tsc, eslint, playwright test, node --test, node --check,
		deno test, mix test, mix compile, mix credo, mix dialyzer, rspec, rubocop, rails test, phpunit, dotnet test, dotnet build,
		swift test, swift build, xcodebuild, ctest, bazel test, flutter test, dart test, zig test, zig build, shellcheck, bats, mvn, mvnw, gradle, gradlew`,
})

var (
	// launchers run the program that follows them.
	launchers = []string{"env", "time", "timeout", "nice", "sudo", "npx", "bunx", "uv", "uvx", "poetry", "pipenv", "bundle", "python", "python3", "bash", "sh", "zsh"}
	// taskRunners check the work when the name of their task says so.
	taskRunners = []string{"npm", "pnpm", "yarn", "bun", "make", "just", "task", "rake", "composer", "turbo", "nx"}
	checkWords  = []string{"test", "lint", "check", "build", "verify"}
	// prose needs no test.
	prose = []string{".md", ".mdx", ".txt", ".rst", ".adoc"}
)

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

// commandLine takes a command as a string or as a list of words.
func commandLine(command gjson.Result) string {
	var words []string
	for _, w := range command.Array() {
		words = append(words, w.Str)
	}
	if len(words) == 3 && (words[1] == "-c" || words[1] == "-lc") {
		return words[2]
	}
	return strings.Join(words, " ")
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

// maxScript bounds the command lines that are parsed, and so their nesting.
const maxScript = 32 << 10

func (p *purpose) script(sh *syntax.Parser, script string) {
	if len(script) > maxScript {
		return
	}
	if words := strings.Fields(script); len(words) > 0 && !strings.ContainsAny(script, "|&;<>()$`\\\"'#=\n") {
		p.command(words) // which spares many commands the parser
		return
	}
	file, err := sh.Parse(strings.NewReader(script), "")
	if err != nil {
		return
	}
	for node := range syntax.Preorder(file) {
		stmt, ok := node.(*syntax.Stmt)
		if !ok {
			continue
		}
		call, ok := stmt.Cmd.(*syntax.CallExpr)
		if !ok || len(call.Args) == 0 {
			continue
		}
		words := make([]string, len(call.Args))
		for i, w := range call.Args {
			words[i] = literal(w)
		}
		p.command(words)
		for _, r := range stmt.Redirs {
			writes := (r.Op == syntax.RdrOut || r.Op == syntax.AppOut) && slices.Contains([]string{"cat", "echo", "printf"}, words[0])
			if file := literal(r.Word); writes && file != "" && !strings.HasPrefix(file, "/dev/") && !strings.HasPrefix(file, "/tmp/") {
				p.activity, p.changed = max(p.activity, editing), append(p.changed, file)
			}
		}
	}
}

// literal returns a word without its quotes, or "" if it is computed.
func literal(w *syntax.Word) string {
	if len(w.Parts) == 1 {
		switch part := w.Parts[0].(type) {
		case *syntax.SglQuoted:
			return part.Value
		case *syntax.DblQuoted:
			return (&syntax.Word{Parts: part.Parts}).Lit()
		}
	}
	return w.Lit()
}

func (p *purpose) command(words []string) {
	for len(words) > 1 && slices.Contains(launchers, path.Base(words[0])) {
		for words = words[1:]; len(words) > 1 && launcherOption(words[0]); {
			words = words[1:]
		}
	}
	program, args := path.Base(words[0]), words[1:]
	a, known := commandActivities[program]
	if !known && len(args) > 0 {
		a, known = commandActivities[program+" "+args[0]]
	}
	checks := func(word string) bool {
		return slices.ContainsFunc(checkWords, func(w string) bool { return strings.Contains(word, w) })
	}
	switch {
	case known:
	case slices.Contains(taskRunners, program):
		a = running
		if len(args) == 0 && program == "make" || slices.ContainsFunc(args, checks) && args[0] != "install" && args[0] != "add" && args[0] != "i" {
			a = checking
		}
	case strings.Contains(program, "test") && !strings.Contains(program, "latest"): // run_tests.sh, test_parser.py
		a = checking
	default:
		a = running
	}
	if a == reading {
		a = p.reader(program, args)
	}
	p.activity = max(p.activity, a)
}

func launcherOption(word string) bool {
	return word == "run" || word == "exec" || strings.Contains(word, "=") || word != "" && strings.IndexByte("-0123456789", word[0]) >= 0
}

// reader notes the file of a program such as cat, which may have none and
// only filter a pipe.
func (p *purpose) reader(program string, args []string) activity {
	operands := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return strings.Trim(arg, "+0123456789") == "" || arg[0] == '-' })
	if program == "sed" && len(operands) > 0 {
		operands = operands[1:] // its script
	}
	switch {
	case len(operands) == 0:
		return other
	case program == "sed" && slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-i") }):
		p.changed = append(p.changed, operands...)
		return editing
	}
	p.read = append(p.read, operands...)
	return reading
}

// changesCode reports whether p changes anything that a test could check.
func (p *purpose) changesCode() bool {
	return len(p.changed) == 0 && p.activity == editing ||
		slices.ContainsFunc(p.changed, func(file string) bool { return !slices.Contains(prose, strings.ToLower(path.Ext(file))) })
}
