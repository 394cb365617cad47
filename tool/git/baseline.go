package git

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/hardy/hardy/tool"
)

const (
	stateBaseline = "git.baseline"
	maxBaseline   = 1000 // paths, beyond which untracked directories are recorded whole
)

// A baseline is what the user had changed when a session began.
type baseline struct {
	// Changed maps each path, quoted since it need not be UTF-8, to the id of
	// its content if it was a plain file. A directory ends in a slash.
	Changed map[string]string `json:"changed,omitempty"`
	Head    string            `json:"head,omitempty"`
	Err     string            `json:"error,omitempty"`
}

// Extension records, before a session's first model call, what the user had
// already changed or staged. [Repo.Commit] leaves that out, and refuses to run
// in a session without the record. The extension tells the model nothing and
// adds no tools.
func (r *Repo) Extension() tool.Extension {
	return tool.Extension{Notices: func(ctx context.Context, s tool.Session) ([]tool.Notice, error) {
		if s.State[stateBaseline] != "" {
			return nil, nil
		}
		b, err := r.baseline(ctx)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if err != nil && !errors.Is(err, errNoRepo) {
			b.Err = err.Error() // which should stop a commit, not the session
		}
		return []tool.Notice{{Source: "git", State: b.state()}}, nil
	}}
}

func (b baseline) state() map[string]string {
	data, _ := json.Marshal(b) // strings always encode
	return map[string]string{stateBaseline: string(data)}
}

// release drops paths that have been committed, and returns the State that
// says so if any was the user's.
func (b baseline) release(paths []string) map[string]string {
	before := len(b.Changed)
	for _, p := range paths {
		delete(b.Changed, strconv.Quote(p))
	}
	if len(b.Changed) == before {
		return nil
	}
	return b.state()
}

func (r *Repo) baseline(ctx context.Context) (baseline, error) {
	t, err := r.open(ctx)
	if err != nil {
		return baseline{}, err
	}
	changes, err := t.status(ctx, t.prefix, false)
	if err != nil || len(changes) > maxBaseline {
		changes, err = t.status(ctx, t.prefix, true)
	}
	b := baseline{Changed: map[string]string{}, Head: t.head(ctx)}
	var files []string
	for _, c := range changes {
		b.Changed[strconv.Quote(c.path)] = ""
		if info, err := os.Lstat(filepath.Join(t.top, c.path)); err == nil && info.Mode().IsRegular() && info.Size() < 1<<20 {
			files = append(files, c.path)
		}
	}
	for _, run := range batches(files) {
		// Without filters, which would run the repository's programs before anyone was asked.
		for i, id := range strings.Fields(t.ask(ctx, append([]string{"hash-object", "--no-filters", "--"}, run...)...)) {
			b.Changed[strconv.Quote(run[i])] = id
		}
	}
	return b, err
}

func loadBaseline(c *tool.Call) (b baseline, err error) {
	if c == nil || json.Unmarshal([]byte(c.Session.State[stateBaseline]), &b) != nil {
		b.Err = "the program does not use Repo.Extension"
	}
	if b.Err != "" {
		return b, fmt.Errorf("cannot commit, since what the user had changed before this session is not known: %s", b.Err)
	}
	return b, nil
}

// holds reports whether a changed path may hold changes that the user had made.
func (b baseline) holds(ctx context.Context, t *tree, head, path string) bool {
	if id, ok := b.Changed[strconv.Quote(path)]; ok {
		// Once they have been committed, whatever differs is new.
		return id == "" || b.Head == head || id != t.ask(ctx, "rev-parse", "--verify", head+":"+path) ||
			b.Head != "" && id == t.ask(ctx, "rev-parse", "--verify", b.Head+":"+path)
	}
	for i, c := range []byte(path) {
		if c != '/' {
			continue
		}
		if _, ok := b.Changed[strconv.Quote(path[:i+1])]; ok {
			return true
		}
	}
	return false
}
