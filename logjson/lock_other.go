//go:build !(darwin || dragonfly || freebsd || illumos || linux || netbsd || openbsd || windows)

package logjson

import (
	"errors"
	"io/fs"
	"os"
)

// Without a lock that dies with its process, a Dir can only be read.
func openLocked(path string) (*os.File, error) {
	return nil, &fs.PathError{Op: "lock", Path: path, Err: errors.ErrUnsupported}
}

func unlock(*os.File) error { return nil }

func openShared(path string) (*os.File, error) { return os.Open(path) }

func syncDir(string) error { return nil }
