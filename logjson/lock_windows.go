package logjson

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

const errSharingViolation = syscall.Errno(32)

// openLocked opens or creates a file as its only writer, by not sharing the
// right to write. Windows closes the handle when the process ends.
func openLocked(path string) (*os.File, error) {
	f, err := createFile(path, syscall.GENERIC_READ|syscall.GENERIC_WRITE, 0, syscall.OPEN_ALWAYS)
	if errors.Is(err, errSharingViolation) {
		return nil, ErrLocked
	}
	return f, err
}

func unlock(*os.File) error { return nil }

// openShared differs from os.Open in letting the file be deleted meanwhile.
func openShared(path string) (*os.File, error) {
	return createFile(path, syscall.GENERIC_READ, syscall.FILE_SHARE_WRITE, syscall.OPEN_EXISTING)
}

func createFile(path string, access, share, disposition uint32) (*os.File, error) {
	abs, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if !strings.HasPrefix(abs, `\\`) {
		abs = `\\?\` + abs // lifts the limit of 260 characters
	}
	name, err := syscall.UTF16PtrFromString(abs)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	share |= syscall.FILE_SHARE_READ | syscall.FILE_SHARE_DELETE
	h, err := syscall.CreateFile(name, access, share, nil, disposition, syscall.FILE_ATTRIBUTE_NORMAL, 0)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(h), path), nil
}

// syncDir has nothing to do: NTFS journals names.
func syncDir(string) error { return nil }
