//go:build unix

package mcp_test

import (
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

func TestCloseEndsTheCommandsChildren(t *testing.T) {
	fifo := filepath.Join(t.TempDir(), "held")
	if err := syscall.Mkfifo(fifo, 0o600); err != nil {
		t.Fatal(err)
	}
	released := make(chan error, 1)
	go func() {
		f, err := os.Open(fifo)
		if err == nil {
			defer f.Close()
			_, err = io.ReadAll(f) // until no process has it open
		}
		released <- err
	}()

	server := self(t, "server")
	server.Command, server.Args = "sh", []string{"-c", `exec 3>"$1"; sleep 120 & exec "$0"`, server.Command, fifo}
	connect(t, nil, server).Close()
	select {
	case err := <-released:
		if err != nil {
			t.Error(err)
		}
	case <-time.After(time.Minute):
		t.Error("the child outlived its server")
	}
}
