//go:build unix

package mcp

import (
	"os"
	"os/exec"
	"syscall"
)

// isolate gives the command a session of its own, so that it cannot use the
// terminal, Ctrl-C does not reach it, and its children can be signalled.
func isolate(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }

// These fail only if the group is gone.
func terminate(p *os.Process) { _ = syscall.Kill(-p.Pid, syscall.SIGTERM) }
func kill(p *os.Process)      { _ = syscall.Kill(-p.Pid, syscall.SIGKILL) }
