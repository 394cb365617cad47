//go:build unix

package shell_test

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/tool"
	"github.com/hardy/hardy/tool/shell"
)

type args = map[string]any

// A fixture is a shell, its workspace and one session.
type fixture struct {
	*testing.T
	*shell.Shell
	dir     string
	tools   []tool.Tool
	session tool.Session
}

func setup(t *testing.T, opts shell.Options) *fixture {
	need(t, "bash")
	f := &fixture{T: t, dir: t.TempDir(), session: tool.Session{ID: "s", State: map[string]string{}}}
	opts.Unconfined = true
	f.open(opts)
	return f
}

func need(t *testing.T, program string) {
	if _, err := exec.LookPath(program); err != nil {
		t.Skip(program, "is not installed")
	}
}

func (f *fixture) open(opts shell.Options) {
	sh, err := shell.New(f.dir, &opts)
	f.must(err)
	f.Cleanup(func() { sh.Close() })
	f.Shell, f.tools = sh, sh.Tools()
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) put(name, text string) {
	f.must(os.MkdirAll(filepath.Dir(filepath.Join(f.dir, name)), 0o777))
	f.must(os.WriteFile(filepath.Join(f.dir, name), []byte(text), 0o666))
}

func (f *fixture) prepare(name string, a args) *tool.Call {
	f.Helper()
	data, err := json.Marshal(a)
	f.must(err)
	c, err := tool.Prepare(f.tools, llm.Call{Name: name, Arguments: string(data)}, false)
	f.must(err)
	c.Session = f.session
	return c
}

func (f *fixture) record(state map[string]string) {
	maps.Copy(f.session.State, state)
	maps.DeleteFunc(f.session.State, func(_, v string) bool { return v == "" })
}

// call runs a tool, and checks that its text has each part.
func (f *fixture) call(name string, a args, parts ...string) tool.Result {
	f.Helper()
	res := f.prepare(name, a).Run(f.Context())
	f.record(res.State)
	f.has(res.Text, parts...)
	return res
}

func (f *fixture) bash(command string, parts ...string) tool.Result {
	f.Helper()
	return f.call("bash", args{"command": command}, parts...)
}

func (f *fixture) has(text string, parts ...string) {
	f.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			f.Errorf("no %q in:\n%.2000s", part, text)
		}
	}
}

func (f *fixture) notices() (text string) {
	notices, err := f.Extension().Notices(f.Context(), f.session)
	f.must(err)
	for _, n := range notices {
		f.record(n.State)
		text += n.Text + "\n"
	}
	return text
}

func (f *fixture) eventually(what string, done func() bool) {
	f.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			f.Fatal("gave up waiting until", what)
		}
	}
}

// pid waits for a command to write a process id to the file "pid".
func (f *fixture) pid() (pid string) {
	f.eventually("the command starts", func() bool {
		data, _ := os.ReadFile(filepath.Join(f.dir, "pid"))
		pid = strings.TrimSpace(string(data))
		return pid != ""
	})
	return pid
}

func (f *fixture) dies(pid string) {
	f.Helper()
	need(f.T, "ps")
	f.eventually("process "+pid+" ends", func() bool {
		state, _ := exec.Command("ps", "-o", "stat=", "-p", pid).Output()
		return len(state) == 0 || strings.Contains(string(state), "Z")
	})
}
