//go:build unix

package host

import (
	"os/exec"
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
