package analyze

import (
	"cmp"
	"path"
	"slices"
	"strings"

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
	other:     "cd, echo, printf, pwd, true, export, set, sleep, sort, uniq, wc, cut, tr, tee, xargs",
	searching: "rg, grep, egrep, ag, find, fd, ls, tree, git grep, git log, git status, git diff, git show, git ls-files, git blame",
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
	subject  string   // the file, command or query, for people
	read     []string // files
	changed  []string
}

func purposeOf(sh *syntax.Parser, name, arguments string) purpose {
	if i := strings.LastIndex(name, "__"); i >= 0 { // mcp__server__tool
		name = name[i+2:]
	}
	p := purpose{activity: toolActivities[strings.ToLower(name)]}
	var file, query, first string
	var command, input gjson.Result
	gjson.Parse(arguments).ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "file_path", "path", "notebook_path", "file":
			file = value.Str
		case "command", "cmd":
			command = value
		case "input", "patch":
			input = value
		case "pattern", "query", "url", "description", "task":
			query = cmp.Or(query, value.Str)
		default:
			first = cmp.Or(first, value.Str)
		}
		return true
	})
	p.subject = cmp.Or(query, file, command.Str, input.Str, first)
	switch {
	case p.activity == shell:
		p.activity, p.subject = other, commandLine(command)
		p.script(sh, p.subject)
		if p.activity == other {
			p.activity = running
		}
	case p.activity == reading && file != "":
		p.subject, p.read = file, []string{path.Clean(file)}
	case p.activity == editing && file != "":
		p.subject, p.changed = file, []string{path.Clean(file)}
	case p.activity == editing:
		p.changed = patched(input.Str)
		p.subject = strings.Join(p.changed, ", ")
	}
	return p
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

// patched returns the files that a Codex patch names.
func patched(patch string) []string {
	var files []string
	for line := range strings.Lines(patch) {
		if rest, ok := strings.CutPrefix(line, "*** "); ok {
			if _, file, ok := strings.Cut(rest, " File: "); ok {
				files = append(files, path.Clean(strings.TrimSpace(file)))
			}
		}
	}
	return files
}

// maxScript bounds the command lines that are parsed, and so their nesting.
const maxScript = 32 << 10

func (p *purpose) script(sh *syntax.Parser, script string) {
	if strings.Contains(script, "*** Begin Patch") {
		p.activity, p.changed = editing, patched(script)
		return
	}
	if len(script) > maxScript {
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
				p.activity, p.changed = max(p.activity, editing), append(p.changed, path.Clean(file))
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
	case strings.Contains(program, "test") && program != "test": // run_tests.sh, test_parser.py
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
	for i := range operands {
		operands[i] = path.Clean(operands[i])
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
