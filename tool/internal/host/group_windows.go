package host

import (
	"os/exec"
	"strconv"
	"syscall"

	"golang.org/x/sys/windows"
)

// Detach makes cmd start with no console, as the leader of a process group.
func Detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW}
}

// Terminate is [Kill]: a process with no console cannot be asked to end.
func Terminate(pid int) { Kill(pid) }

// Kill ends pid and its descendants.
func Kill(pid int) { _ = exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(pid)).Run() }

// Alive reports false: Windows keeps no group once its leader has ended.
func Alive(int) bool { return false }

// Tether does nothing on Windows.
func Tether(int) (release func()) { return func() {} }
