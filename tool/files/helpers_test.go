package files_test

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/tool"
	"github.com/hardy/hardy/tool/files"
)

type args = map[string]any

// A fixture is a workspace and one session in it.
type fixture struct {
	*testing.T
	dir     string
	tools   []tool.Tool
	session tool.Session
}

func setup(t *testing.T, content map[string]string) *fixture {
	f := &fixture{T: t, dir: t.TempDir(), session: tool.Session{ID: "s", State: map[string]string{}}}
	for name, text := range content {
		f.put(name, text)
	}
	f.restart()
	return f
}

// restart keeps only what a new process would find in the log.
func (f *fixture) restart() { f.tools = (&files.Workspace{Dir: f.dir}).Tools() }

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) put(name, text string) {
	f.Helper()
	f.must(os.MkdirAll(filepath.Dir(filepath.Join(f.dir, name)), 0o777))
	f.must(os.WriteFile(filepath.Join(f.dir, name), []byte(text), 0o666))
}

func (f *fixture) link(name, target string) {
	if err := os.Symlink(target, filepath.Join(f.dir, name)); err != nil {
		f.Skip("no symbolic links:", err)
	}
}

func (f *fixture) holds(name, want string) {
	f.Helper()
	if got, err := os.ReadFile(filepath.Join(f.dir, name)); string(got) != want {
		f.Errorf("%s holds %q (%v), want %q", name, got, err, want)
	}
}

func (f *fixture) prepare(name string, a args) *tool.Call {
	f.Helper()
	data, err := json.Marshal(a)
	f.must(err)
	c, err := tool.Prepare(f.tools, llm.Call{Name: name, Arguments: string(data)}, false)
	f.must(err)
	c.Key, c.Session = string(data), f.session
	c.Session.State = maps.Clone(f.session.State)
	return c
}

// call runs a tool, and checks its outcome and that its text has each part.
func (f *fixture) call(fails bool, name string, a args, parts ...string) tool.Result {
	f.Helper()
	res := f.prepare(name, a).Run(f.Context())
	maps.Copy(f.session.State, res.State)
	if res.Error != fails {
		f.Errorf("%s %v: Error = %v: %.500s", name, a, res.Error, res.Text)
	}
	for _, part := range parts {
		if !strings.Contains(res.Text, part) {
			f.Errorf("%s %v: no %q in:\n%.1000s", name, a, part, res.Text)
		}
	}
	return res
}

func (f *fixture) ok(name string, a args, parts ...string) tool.Result {
	f.Helper()
	return f.call(false, name, a, parts...)
}

func (f *fixture) fails(name string, a args, parts ...string) {
	f.Helper()
	f.call(true, name, a, parts...)
}

func edit(path, from, to string) args { return args{"path": path, "old_text": from, "new_text": to} }
