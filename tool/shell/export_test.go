package shell

import (
	"os"
	"slices"
	"strings"
)

// Unshare takes from the sandbox the machine's temporary folders, other than
// $TMPDIR, so that a test has a folder of its own that lies outside.
func (s *Shell) Unshare() {
	shared := func(path string) bool {
		return path != os.TempDir() && slices.Contains(strings.Fields("/tmp /var/tmp /dev/shm"), path)
	}
	s.scratch, s.writable = slices.DeleteFunc(s.scratch, shared), slices.DeleteFunc(s.writable, shared)
}
