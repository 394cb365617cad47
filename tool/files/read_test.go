package files_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/hardy/hardy/tool"
	"github.com/hardy/hardy/tool/files"
)

func TestRead(t *testing.T) {
	f := setup(t, map[string]string{
		"long":  strings.Repeat("x\n", 1200),
		"wide":  strings.Repeat(strings.Repeat("é", 900)+"\n", 500),
		"line":  "a" + strings.Repeat("é", 1<<20) + "END",
		"dos":   "\uFEFFa\r\nb",
		"utf16": "\xff\xfeh\x00i\x00",
		"latin": "caf\xe9", "empty": "", "bin": "\x7fELF\x00",
	})
	res := f.ok("read_file", args{"path": "long", "limit": 9999}, "lines 1-500 of 1200", "500\tx\n[Continue with start_line=501.]")
	if diff := cmp.Diff([]string{"long"}, res.Read); diff != "" {
		t.Error(diff)
	}
	f.ok("read_file", args{"path": "long", "start_line": 1199}, "lines 1199-1200 of 1200")
	f.fails("read_file", args{"path": "long", "start_line": 1201}, "last line is 1200")
	f.fails("read_file", args{"path": "long", "start_line": -5}, "negative")
	for _, name := range []string{"wide", "line", "latin"} {
		if text := f.ok("read_file", args{"path": name}).Text; len(text) > 48<<10 || !utf8.ValidString(text) {
			t.Errorf("%s: a page of %d bytes, valid = %v", name, len(text), utf8.ValidString(text))
		}
	}
	f.ok("read_file", args{"path": "line"}, "start_line=1, start_byte=1999")
	f.ok("read_file", args{"path": "line", "start_byte": 2<<20 - 10}, "éEND")
	f.ok("read_file", args{"path": "dos"}, "CRLF", "\n1\ta\n2\tb\n")
	f.ok("read_file", args{"path": "utf16"}, "1\thi")
	f.ok("read_file", args{"path": "latin"}, "not valid UTF-8")
	f.ok("read_file", args{"path": "empty"}, "empty")
	f.fails("read_file", args{"path": "bin"}, "binary", "5 bytes")
	f.fails("read_file", args{"path": "."}, "list_files")
	f.fails("read_file", args{"path": "none"}, "none: ")
}

func TestMediaIsOptIn(t *testing.T) {
	f := setup(t, map[string]string{"a.png": "\x89PNG\r\n\x1a\n\x00", "b.pdf": "%PDF-1.4\n"})
	for name, kind := range map[string]string{"a.png": "image/png", "b.pdf": "application/pdf"} {
		f.restart()
		f.fails("read_file", args{"path": name}, kind)
		f.tools = (&files.Workspace{Dir: f.dir, Media: true}).Tools()
		if res := f.ok("read_file", args{"path": name}); len(res.Files) != 1 || res.Files[0].MediaType != kind {
			t.Errorf("%s: %+v", name, res.Files)
		}
	}
}

func TestList(t *testing.T) {
	f := setup(t, map[string]string{".gitignore": "out/\n", ".git/HEAD": "", "a/b/c.go": "", "a/d.txt": "", "out/x": "", "z.go": ""})
	for _, c := range []struct {
		args args
		want string
	}{
		{args{}, ".gitignore a/ a/b/ a/b/c.go a/d.txt z.go"},
		{args{"path": "a"}, "a/b/ a/b/c.go a/d.txt"},
		{args{"path": "out"}, "out/x"},
		{args{"glob": "*.go"}, "a/b/c.go z.go"},
		{args{"glob": "x", "all": true}, "out/x"},
	} {
		if diff := cmp.Diff(strings.Fields(c.want), strings.Fields(f.ok("list_files", c.args).Text)); diff != "" {
			t.Error(c.args, diff)
		}
	}
	for i := range 310 {
		f.put(fmt.Sprintf("a/b/%d", i), "")
	}
	f.ok("list_files", args{}, "a/b/\na/d.txt\nz.go\n[Listed to depth 2.")
	f.ok("list_files", args{"path": "a/b"}, "11 more")
}

func TestSavedResultsOpenOnlyWhenNamed(t *testing.T) {
	const saved = ".session_logs/s/results/1.txt"
	f := setup(t, map[string]string{".session_logs/.gitignore": "*\n", saved: "needle\n"})
	f.ok("read_file", args{"path": saved}, "needle")
	for _, path := range []string{saved, ".session_logs/s", ".session_logs"} {
		f.ok("search_files", args{"path": path, "pattern": "needle"}, saved+":1:needle")
	}
	f.ok("search_files", args{"pattern": "needle", "all": true}, "No matches.")
	f.ok("list_files", args{"all": true}, "No files.")
}

func TestPolicy(t *testing.T) {
	f := setup(t, map[string]string{".git/config": "", ".git/hooks/x": "", "scripts/hook": "",
		".env": "", "sub/.env.local": "", "prod.env": "", ".env~": "", ".env-prod": "", ".env.example": "", "sample.env": "", ".envoy": ""})
	f.link("alias", ".git/hooks")
	f.link("cfg", ".git/config")
	f.link("keys", ".env")
	f.link(".git/hooks/pre-commit", "../../scripts/hook")
	w := &files.Workspace{Dir: f.dir, Protect: []string{"agents", "**/*.rules"}}
	always := func(v tool.Verdict) tool.Policy {
		return func(context.Context, *tool.Call) tool.Decision { return tool.Decision{Verdict: v} }
	}
	check := func(name, paths string, next, want tool.Verdict) {
		for path := range strings.FieldsSeq(paths) {
			a := args{"path": path}
			if name == "write_file" {
				a["content"] = ""
			}
			if got := w.Policy(always(next))(t.Context(), f.prepare(name, a)); got.Verdict != want {
				t.Errorf("%s %s: got %+v, want %v", name, path, got, want)
			}
		}
	}
	check("write_file", ".git/hooks/pre-push .git/config .GIT/Config .git./config GIT~1/config a/../.git/config sub/.git/hooks/x sub/.git "+
		"alias/new cfg scripts/hook .mcp.json .hardy/rules .session_logs/s.jsonl Agents/a.md x/y.rules", tool.Allow, tool.Ask)
	check("write_file", "main.go .gitignore .github/workflows/ci.yml scripts/other agents.go", tool.Allow, tool.Allow)
	check("write_file", ".git/config main.go", tool.Deny, tool.Deny)
	check("read_file", ".env sub/.env.local keys prod.env .env~ .env-prod", tool.Allow, tool.Ask)
	check("write_file", ".env keys", tool.Allow, tool.Ask)
	check("write_file", "new/.env .env.example", tool.Allow, tool.Allow)
	check("read_file", ".env.example sample.env .envoy .git/config .session_logs/x", tool.Allow, tool.Allow)
}
