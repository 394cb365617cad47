package git

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/tool"
	"github.com/hardy/hardy/tool/internal/host"
)

const (
	stateBaseline = "git.baseline"
	stateSeen     = "git.changed" // the changed paths, as of the last model call
	maxBaseline   = 1000          // paths, beyond which untracked directories are recorded whole
)

// A baseline is what the user has changed. Its paths are quoted, since they need
// not be UTF-8, and a directory ends in a slash.
type baseline struct {
	// Changed maps each path to the id of its content if it was a plain file.
	Changed map[string]string `json:"changed,omitempty"`

	// Ignored is what git ignored when the session began. It is still the
	// user's if the model rewrites .gitignore.
	Ignored map[string]string `json:"ignored,omitempty"`

	Head string `json:"head,omitempty"` // when the session began
	Err  string `json:"error,omitempty"`
}

// Extension records what the user had changed or staged when a session began,
// and the further files that they change between its turns. [Repo.Commit] leaves
// those out, and refuses to run in a session without the record. The extension
// runs git status before each model call, tells the model nothing and adds no
// tools.
func (r *Repo) Extension() tool.Extension {
	return tool.Extension{Notices: func(ctx context.Context, s tool.Session) ([]tool.Notice, error) {
		state, err := r.survey(ctx, s)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if err != nil && s.State[stateBaseline] == "" {
			var b baseline
			if !errors.Is(err, errNoRepo) {
				b.Err = err.Error() // which should stop a commit, not the session
			}
			state = b.state()
		}
		if maps.DeleteFunc(state, func(key, value string) bool { return s.State[key] == value }); len(state) == 0 {
			return nil, nil
		}
		return []tool.Notice{{Source: "git", State: state}}, nil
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

// survey returns the State that says whose each change now is.
func (r *Repo) survey(ctx context.Context, s tool.Session) (map[string]string, error) {
	t, err := r.open(ctx)
	if err != nil {
		return nil, err
	}
	// Nobody has approved this, so it runs none of the repository's programs.
	for _, key := range host.GitSettings(t.top, filters) {
		t.config = append(t.config, "-c", key+"=", "-c", strings.TrimSuffix(key, path.Ext(key))+".required=false")
	}
	changes, err := t.status(ctx, t.prefix, false)
	if err != nil || len(changes) > maxBaseline {
		changes, err = t.status(ctx, t.prefix, true)
	}
	if err != nil {
		return nil, err
	}

	b := baseline{Changed: map[string]string{}, Ignored: map[string]string{}}
	first := json.Unmarshal([]byte(s.State[stateBaseline]), &b) != nil
	if first {
		b.Head = t.head(ctx)
		out, err := t.git(ctx, "status", "--porcelain", "-z", "--no-renames", "--ignore-submodules", "-unormal", "--ignored=matching", "--", literal(t.prefix))
		if err != nil {
			return nil, err
		}
		for _, entry := range names(out) {
			if name, ok := strings.CutPrefix(entry, "!! "); ok {
				b.Ignored[strconv.Quote(name)] = ""
			}
		}
	}
	seen := map[string]string{}
	for line := range strings.SplitSeq(s.State[stateSeen], "\n") {
		seen[line] = ""
	}
	usersTurn := first || answered(s.Messages)
	var now, files []string
	for _, c := range changes {
		key := strconv.Quote(c.path)
		if now = append(now, key); usersTurn && !within(seen, c.path) {
			b.Changed[key] = ""
			if info, err := os.Lstat(filepath.Join(t.top, c.path)); err == nil && info.Mode().IsRegular() && info.Size() < 1<<20 {
				files = append(files, c.path)
			}
		}
	}
	for _, run := range host.Batches(files) {
		for i, id := range strings.Fields(t.ask(ctx, append([]string{"hash-object", "--no-filters", "--"}, run...)...)) {
			b.Changed[strconv.Quote(run[i])] = id
		}
	}
	state := b.state()
	state[stateSeen] = strings.Join(now, "\n")
	return state, nil
}

// answered reports whether the model's last message called no tool, so that
// whatever has changed since is not its doing.
func answered(messages []*llm.Message) bool {
	for _, m := range slices.Backward(messages) {
		if m.Role == llm.Assistant {
			return len(m.Calls()) == 0
		}
	}
	return false
}

func loadBaseline(c *tool.Call) (b baseline, err error) {
	if c == nil || json.Unmarshal([]byte(c.Session.State[stateBaseline]), &b) != nil {
		b.Err = "the program does not use Repo.Extension"
	}
	if b.Err != "" {
		return b, fmt.Errorf("cannot commit, since what the user has changed is not known: %s", b.Err)
	}
	return b, nil
}

// holds reports whether a change may hold work of the user's.
func (b baseline) holds(ctx context.Context, t *tree, head string, c change) bool {
	if id, ok := b.Changed[strconv.Quote(c.path)]; ok {
		// Once it has been committed, whatever differs is new.
		return id == "" || b.Head == head || id != t.ask(ctx, "rev-parse", "--verify", head+":"+c.path) ||
			b.Head != "" && id == t.ask(ctx, "rev-parse", "--verify", b.Head+":"+c.path)
	}
	return within(b.Changed, c.path) || c.added && within(b.Ignored, c.path)
}

// within reports whether the quoted paths hold name, or a directory above it.
func within(paths map[string]string, name string) bool {
	for i := range len(name) {
		if name[i] == '/' || i == len(name)-1 {
			if _, ok := paths[strconv.Quote(name[:i+1])]; ok {
				return true
			}
		}
	}
	return false
}
