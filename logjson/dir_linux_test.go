package logjson_test

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/hardy/hardy/logjson"
)

// A limit on the size of files cuts a write short, as a full disk does. It
// binds the whole process, so the test runs in a child.
func TestDirFullDisk(t *testing.T) {
	dir, ok := inChild()
	if !ok {
		if out, err := child(t, logjson.Dir(t.TempDir())).CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	ctx := t.Context()
	events := append(chat("s", 2), said("s", 3, strings.Repeat("x", 5000)))
	w, err := dir.Open(ctx, "s")
	must(t, err)
	defer w.Close()
	must(t, w.Append(ctx, events[0]))
	must(t, w.Save(ctx, "big", []byte("old")))

	var limit syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 2000, Max: limit.Max}))
	appendErr, saveErr := w.Append(ctx, events[1:]...), w.Save(ctx, "big", make([]byte, 5000))
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit))
	wantError(t, appendErr, "too large")
	wantError(t, saveErr, "too large")
	holds(t, dir, events[:1])
	hasFiles(t, string(dir), ".gitignore", "s.jsonl", "s.saved", "s.saved/big.txt")
	if data, err := os.ReadFile(dir.Path("s", "big")); string(data) != "old" {
		t.Errorf("the saved result is %q, %v", data, err)
	}

	must(t, w.Append(ctx, events[1:]...))
	holds(t, dir, events)
}
