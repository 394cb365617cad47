//go:build unix

package shell_test

import (
	"context"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/hardy/hardy/agent"
	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/llm/llmtest"
	"github.com/hardy/hardy/logjson"
	"github.com/hardy/hardy/tool"
	"github.com/hardy/hardy/tool/files"
	"github.com/hardy/hardy/tool/shell"
)

func TestOutputAndStatus(t *testing.T) {
	f := setup(t, shell.Options{})
	if res := f.bash("echo out; printf err >&2; exit 3"); res.Text != "out\nerr\n[exit status 3]" || !res.Error {
		t.Errorf("got %+v", res)
	}
	if res := f.bash(`printf 'a\0\377'`); res.Text != "a␀\uFFFD\n[exit status 0]" || res.Error {
		t.Errorf("got %+v", res)
	}
	f.bash("kill -9 $$", "killed")
	f.bash("if", "syntax error")
	f.bash("-x", "not found")
	f.bash(" ", "empty")
	f.bash(strings.Repeat("x", 200<<10), "longer than")
	f.Close()
	f.bash("true", "closed")
}

func TestChildHoldsThePipe(t *testing.T) {
	t.Parallel()
	f := setup(t, shell.Options{})
	f.bash("sleep 600 & echo $! > pid; echo hi", "hi\n", "still running", "[exit status 0]")
	f.Close()
	f.dies(f.pid())
}

func TestDaemonHoldsThePipe(t *testing.T) {
	t.Parallel()
	need(t, "setsid")
	f := setup(t, shell.Options{})
	f.bash("setsid sh -c 'echo $$ > pid; exec sleep 600' & echo hi", "hi\n", "[exit status 0]")
	pid, err := strconv.Atoi(f.pid())
	f.must(err)
	f.Close()
	f.must(syscall.Kill(pid, syscall.SIGKILL))
}

func TestCancelKillsWhatIgnoresTerm(t *testing.T) {
	t.Parallel()
	f := setup(t, shell.Options{})
	ctx, cancel := context.WithCancel(t.Context())
	c := f.prepare("bash", args{"command": "trap '' TERM; echo partial; sleep 600 & echo $! > pid; wait"})
	done := make(chan tool.Result)
	go func() { done <- c.Run(ctx) }()
	pid := f.pid()
	cancel()
	f.has((<-done).Text, "partial\n", "Cancelled", "killed")
	f.dies(pid)
}

func TestCommandsEndWithAKilledProgram(t *testing.T) {
	t.Parallel()
	f := setup(t, shell.Options{})
	if dir := os.Getenv("HARDY_TEST_VICTIM"); dir != "" {
		f.dir = dir
		f.open(shell.Options{Unconfined: true})
		f.call("bash", args{"command": "sleep 600 & echo $! > pid; wait", "background": true})
		f.pid()
		f.must(syscall.Kill(os.Getpid(), syscall.SIGKILL))
	}
	victim := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	victim.Env = append(os.Environ(), "HARDY_TEST_VICTIM="+f.dir, "TMPDIR="+f.dir)
	if out, err := victim.CombinedOutput(); err == nil || !strings.Contains(err.Error(), "killed") {
		t.Fatalf("%v: %s", err, out)
	}
	f.dies(f.pid())
}

func TestJobThatLeavesAProcess(t *testing.T) {
	t.Parallel()
	f := setup(t, shell.Options{})
	f.call("bash", args{"command": "sleep 600 & echo $! > pid", "background": true})
	f.call("job_output", args{"id": 1, "wait_seconds": 60}, "exit status 0, but", "stop_job")
	if text := f.call("stop_job", args{"id": 1}).Text; strings.Contains(text, "still running") {
		t.Error(text)
	}
	f.dies(f.pid())
}

func TestTimeout(t *testing.T) {
	t.Parallel()
	f := setup(t, shell.Options{Timeout: 10 * time.Millisecond})
	if !f.bash("sleep 600", "Timed out after 10ms").Error {
		t.Error("a timeout is not an error")
	}
	f.call("bash", args{"command": "sleep 0.1", "timeout_seconds": 60}, "[exit status 0]")
}

func TestNothingWaitsForAPerson(t *testing.T) {
	f := setup(t, shell.Options{})
	f.bash(`read x || echo eof; (: </dev/tty) 2>/dev/null || echo no terminal; echo $PAGER $GIT_TERMINAL_PROMPT $PYTHONUNBUFFERED`, "eof\nno terminal\ncat 0 1\n")
}

func TestEndlessOutput(t *testing.T) {
	t.Parallel()
	f := setup(t, shell.Options{})
	text := f.bash("echo first; yes ééé", "first\n", "dropped here", "Stopped after").Text
	if len(text) > 5<<20 || !utf8.ValidString(text) {
		t.Errorf("%d bytes, valid = %v", len(text), utf8.ValidString(text))
	}
}

func TestBigOutputIsSavedWhereTheFileToolsFindIt(t *testing.T) {
	f := setup(t, shell.Options{})
	logs := logjson.Dir(f.dir + "/.session_logs")
	var path string
	last := func(r *llm.Request) string { return r.Messages[len(r.Messages)-1].Parts[0].Result.Text }
	model := llmtest.Script(
		llmtest.Reply(llmtest.Call("bash", `{"command": "seq 50000; exit 7"}`)),
		func(r *llm.Request) (*llm.Response, error) {
			if f.has(last(r), "1\n2\n", "50000\n[exit status 7]", path); len(last(r)) > 9000 || path == "" {
				t.Errorf("the model saw %d bytes, and the path %q", len(last(r)), path)
			}
			return llmtest.Reply(llmtest.Call("search_files", `{"pattern": "^25000$", "path": "`+path+`"}`))(r)
		},
		func(r *llm.Request) (*llm.Response, error) {
			f.has(last(r), ":25000:25000")
			return llmtest.Say("done")(r)
		})
	runner := &agent.Runner{
		Agent:      &agent.Agent{Model: model, Tools: append(f.tools, (&files.Workspace{Dir: f.dir}).Tools()...)},
		Store:      logs,
		ResultPath: func(session, name string) string { path = logs.Path(session, name); return path },
	}
	_, err := runner.Run(t.Context(), llm.Text("count"))
	f.must(err)
}

func TestWorkingDirectoryDeleted(t *testing.T) {
	f := setup(t, shell.Options{})
	f.put("marker", "")
	f.bash("mkdir d && cd d && rmdir ../d", "the next command starts in the workspace")
	f.bash("ls", "marker\n[exit status 0]")
	f.must(os.RemoveAll(f.dir))
	f.bash("ls", "the workspace is gone")
}

func TestKeysAreAbsent(t *testing.T) {
	for _, name := range []string{"OPENAI_API_KEY", "OPENROUTER_API_KEY", "ANTHROPIC_AUTH_TOKEN", "MINE"} {
		t.Setenv(name, "sk-test")
	}
	t.Setenv("KEPT", "1")
	f := setup(t, shell.Options{Hide: []string{"MINE"}, Env: []string{"MAPS_API_KEY=given"}})
	f.bash(`env | grep -c sk-test; echo $KEPT $MAPS_API_KEY`, "0\n1 given\n")
}

func TestReminder(t *testing.T) {
	f := setup(t, shell.Options{Reminder: "use the tool"})
	for command, want := range map[string]bool{
		"git commit -m x": true, "true && git -C . push": true, "gh pr create": true, "timeout 5 git push": true,
		"git log --grep commit": false, "git stash push": false, "echo git push": false, "ghost": false,
	} {
		if got := strings.Contains(f.bash("exit; "+command).Text, "use the tool"); got != want {
			t.Errorf("%s: reminded = %v", command, got)
		}
	}
}

func TestJobs(t *testing.T) {
	t.Parallel()
	f := setup(t, shell.Options{})
	seen := f.call("bash", args{"command": "echo up; sleep 600 & echo $! > pid; wait", "background": true}, "Job 1 is running").Text
	pid := f.pid()
	f.eventually("the job prints", func() bool {
		seen += f.call("job_output", args{"id": 1}, "running").Text
		return strings.Contains(seen, "up\n")
	})
	if text := f.call("job_output", args{"id": 1}).Text + f.notices(); text != "[Job 1 is running.]" {
		t.Errorf("told again: %q", text)
	}
	f.call("job_output", args{"id": 1, "wait_seconds": 1}, "It began", "running")

	f.session.Compactions++
	f.has(f.notices(), "Still running", "job 1", "sleep 600")
	f.session.ID = "another"
	f.call("stop_job", args{"id": 1}, "no job 1")
	f.session.ID = "s"

	if f.call("stop_job", args{"id": 1}, "Job 1 has ended").Error {
		t.Error("stopping is an error")
	}
	f.dies(pid)
	if text := f.notices(); text != "" {
		t.Errorf("told again: %q", text)
	}
}

func TestDeadJobIsReportedUnasked(t *testing.T) {
	t.Parallel()
	f := setup(t, shell.Options{})
	for i, command := range []string{"", "until [ -e go ]; do sleep 0.01; done; "} {
		told := f.call("bash", args{"command": command + "printf 'port %s' taken; exit 4", "background": true}).Text
		if i == 1 {
			f.put("go", "")
		}
		f.eventually("the death is reported", func() bool {
			told += f.notices()
			return strings.Contains(told, "exit status 4")
		})
		if f.has(told, "port taken"); f.notices() != "" {
			t.Error("reported twice")
		}
	}
}

func TestJobsEndWithTheShell(t *testing.T) {
	t.Parallel()
	f := setup(t, shell.Options{})
	f.call("bash", args{"command": "echo $$ > pid; sleep 600", "background": true})
	pid := f.pid()
	f.Close()
	f.dies(pid)

	f.open(shell.Options{Unconfined: true}) // the session is resumed
	f.has(f.notices(), "job 1", "no longer")
	f.call("bash", args{"command": "sleep 0.5", "background": true}, "Job 2")
	f.call("job_output", args{"id": 2, "wait_seconds": 60}, "Job 2 has ended: exit status 0")
}
