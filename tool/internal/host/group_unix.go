//go:build unix

package host

import (
	"os/exec"
	"strconv"
	"syscall"
)

// Detach makes cmd start with no terminal, as the leader of a process group.
func Detach(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }

// Terminate asks the group that pid leads to end.
func Terminate(pid int) { _ = syscall.Kill(-pid, syscall.SIGTERM) }

// Kill ends the group that pid leads.
func Kill(pid int) { _ = syscall.Kill(-pid, syscall.SIGKILL) }

// Alive reports whether the group that pid led still has members.
func Alive(pid int) bool { return syscall.Kill(-pid, 0) == nil }

// Tether ends the group that pid leads if this program dies, however it dies,
// before it calls release. Release must be called once the group has ended.
func Tether(pid int) (release func()) {
	// The kernel closes a dead program's end of the pipe, and read fails.
	cmd := exec.Command("/bin/sh", "-c", `read _ || { kill -TERM -$1 && sleep 2 && kill -KILL -$1; }`, "tether", strconv.Itoa(pid))
	cmd.Dir, cmd.Env = "/", []string{"PATH=/usr/bin:/bin"}
	Detach(cmd)
	pipe, err := cmd.StdinPipe()
	if err != nil || cmd.Start() != nil {
		return func() {} // the command is still worth running
	}
	return func() {
		_, _ = pipe.Write([]byte("\n"))
		_ = cmd.Wait()
	}
}
