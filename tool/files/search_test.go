package files_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/tool"
	"github.com/hardy/hardy/tool/files"
)

var tree = map[string]string{
	".git/info/exclude": "excluded\n",
	".gitignore":        "# comment\r\n*.log\r\n!keep.log\r\n/top\nbuild/\ndocs/**\n!docs/keep\n!.shown\n\\#hash\nsp  \n**/gen/*.go\nx[0-9]\n",
	".ignore":           "by-ignore\n!forced.log\n",
	"a/.gitignore":      "!a.log\n/local\n",
	"nested/.git/HEAD":  "",
	"binary":            "needle\n\x00",
	"utf16":             "\xff\xfen\x00e\x00e\x00d\x00l\x00e\x00\n\x00",
	"bom":               "\uFEFFneedle\n",
	"crlf":              "needle\r\nother\r\n",
	"words":             "café au lait\ncafés\nnaïve ٣\nfoo_bar foo\n-flag\na<b\nÉCOLE\nx\u00a0y\n\nlast",
}

const needles = "- B a.go a-b a/z a/a.log a/b.log a/top a/local a/b/local a/build a/gen/x.go a/gen/y/x.go keep.log x.log forced.log top " +
	"build/x docs/x docs/keep .hidden .dir/x .shown #hash sp x1 xa by-ignore excluded nested/n.log nested/by-ignore é"

func TestSearchAgreesWithRipgrep(t *testing.T) {
	rg, err := exec.LookPath("rg")
	if err != nil {
		t.Skip("ripgrep is not installed")
	}
	f := setup(t, tree)
	for name := range strings.FieldsSeq(needles) {
		f.put(name, "needle\n")
	}
	path := os.Getenv("PATH")
	for _, pattern := range []string{"needle", "^needle$", `\bcafé\b`, `caf\b`, `\bfoo\b`, `na\w+e`, `^[\w ]+t$`, `\d`, `x\sy`, `ï\B`,
		`\W\w{4}$`, "-flag", "(?i)école", "a<b", "[[:upper:]]", "[^a-z ]s$", "nothing|last"} {
		cmd := exec.Command(rg, "--no-config", "--no-ignore-global", "--no-ignore-parent", "--sort=path", "--crlf", "--path-separator=/", "-n", "-e", pattern, ".")
		cmd.Dir = f.dir
		out, _ := cmd.Output()
		want := strings.TrimSpace(strings.NewReplacer("\r", "", "./", "").Replace(string(out)))
		if want == "" {
			want = "No matches. Hidden and ignored files were skipped; set all to search them."
		}
		for engine, path := range map[string]string{"ripgrep": path, "built-in": ""} {
			t.Setenv("PATH", path)
			if diff := cmp.Diff(want, f.ok("search_files", args{"pattern": pattern}).Text); diff != "" {
				t.Errorf("%s, %s (-rg +got):\n%s", pattern, engine, diff)
			}
		}
	}
}

func TestSearch(t *testing.T) {
	f := setup(t, map[string]string{
		"many": strings.Repeat("hit\n", 70), "more.go": "hit\ninterface{}\n", "bin": "\x00", ".env": "KEY=1", ".ci/run": "KEY",
		"wide": strings.Repeat("é", 5000) + "needle" + strings.Repeat("é", 5000),
	})
	if text := f.ok("search_files", args{"pattern": "hit"}, "many:50:hit\n[21 more").Text; strings.Count(text, "\n") != 50 {
		t.Errorf("got:\n%s", text)
	}
	if text := f.ok("search_files", args{"pattern": "needle"}, "éneedleé").Text; len(text) > 400 {
		t.Errorf("a match of %d bytes", len(text))
	}
	if text := f.ok("search_files", args{"pattern": "KEY", "all": true}).Text; text != ".ci/run:1:KEY" {
		t.Errorf("got:\n%s", text)
	}
	f.ok("search_files", args{"pattern": "hit", "glob": "*.go"}, "more.go:1:hit")
	f.ok("search_files", args{"pattern": "interface{}"}, "more.go:2:") // which rg refuses
	f.fails("search_files", args{"pattern": "f("}, "backslash")
	f.fails("search_files", args{"pattern": `a\nb`}, "one line")
	f.fails("search_files", args{"pattern": "x", "glob": "["}, "glob")
	f.fails("search_files", args{"pattern": "x", "path": "bin"}, "binary")
}

func TestCountIsTheSameWithoutRipgrep(t *testing.T) {
	if _, err := exec.LookPath("rg"); err != nil {
		t.Skip("ripgrep is not installed")
	}
	f := setup(t, tree)
	f.put("0", strings.Repeat("needle needle\n\n \n", 50))
	f.put("odd", "é\né_\nⒶ\n\u200d\n10%\r20%\n")
	f.put("blank", "\r\n\n \r\nlatin \xe9\n\r\n")
	path := os.Getenv("PATH")
	for _, pattern := range []string{"needle", "e$", "^$", `^\s*$`, `\s$`, ".", "^", "$", "x*", `\b`, `\B`, `[^a-z]$`, `\W`,
		`\w`, `^[\W_]`, `[^\W\d]`, `%.2`, `%\s`} {
		t.Setenv("PATH", "")
		want := f.ok("search_files", args{"pattern": pattern}).Text
		t.Setenv("PATH", path)
		if diff := cmp.Diff(want, f.ok("search_files", args{"pattern": pattern}).Text); diff != "" {
			t.Errorf("%s (-built-in +rg):\n%s", pattern, diff)
		}
	}
}

func TestSearchUsesRipgrep(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs sh")
	}
	bin := t.TempDir()
	f := setup(t, map[string]string{"a": "-x", "b": "-x"})
	f.must(os.WriteFile(filepath.Join(bin, "rg"), []byte("#!/bin/sh\necho \"$@\" > \"$0.args\"\nexit 1\n"), 0o777))
	t.Setenv("PATH", bin)
	f.ok("search_files", args{"pattern": "-x"}, "No matches.")
	if got, _ := os.ReadFile(filepath.Join(bin, "rg.args")); !strings.HasSuffix(string(got), " -e -x -- ./a ./b\n") {
		t.Errorf("rg was given %q", got)
	}
}

// BenchmarkSearch searches Go's own source, and reports the time as a multiple
// of that of rg by itself.
func BenchmarkSearch(b *testing.B) {
	rg, err := exec.LookPath("rg")
	root, goErr := exec.Command("go", "env", "GOROOT").Output()
	if err != nil || goErr != nil {
		b.Skip("needs rg and go")
	}
	dir := filepath.Join(strings.TrimSpace(string(root)), "src")
	tools := (&files.Workspace{Dir: dir}).Tools()
	for name, pattern := range map[string]string{"rare": "ErrWaitDelay", "common": `func \w+\(`, "nocase": "(?i)deadline|timeout"} {
		arguments, _ := json.Marshal(args{"pattern": pattern})
		b.Run(name, func(b *testing.B) {
			var ours, bare time.Duration
			for b.Loop() {
				start := time.Now()
				res := tool.Run(b.Context(), tools, llm.Call{Name: "search_files", Arguments: string(arguments)}, llm.FinishStop)
				middle := time.Now()
				if _, err := exec.Command(rg, "--no-config", "-n", "-e", pattern, dir).Output(); err != nil || res.Error {
					b.Fatal(err, res.Text)
				}
				ours, bare = ours+middle.Sub(start), bare+time.Since(middle)
			}
			b.ReportMetric(float64(ours.Nanoseconds())/float64(b.N), "ns/op")
			b.ReportMetric(float64(ours)/float64(bare), "x-rg")
		})
	}
}
