//go:build darwin || dragonfly || freebsd || illumos || linux || netbsd || openbsd

package logjson

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// openLocked opens or creates a file as its only writer. The kernel drops the
// lock when the process ends.
func openLocked(path string) (*os.File, error) {
	f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	switch err = syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); {
	case errors.Is(err, syscall.EWOULDBLOCK):
		err = ErrLocked
	case err != nil:
		err = &fs.PathError{Op: "flock", Path: path, Err: err}
	case !isAt(f, path):
		err = fs.ErrNotExist // its last writer removed it before letting go
	default:
		return f, nil
	}
	_ = f.Close()
	return nil, err
}

// unlock does not leave it to Close, because a child process that is between
// fork and exec shares the lock.
func unlock(f *os.File) error { return syscall.Flock(int(f.Fd()), syscall.LOCK_UN) }

func openShared(path string) (*os.File, error) { return os.Open(path) }

func syncDir(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	// Some file systems cannot sync a folder, and have no need to.
	if err := f.Sync(); !errors.Is(err, syscall.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}
