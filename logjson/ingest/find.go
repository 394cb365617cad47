package ingest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hardy/hardy/logjson"
)

// DefaultPaths returns those of the usual places for logs that exist:
// .session_logs in the working directory, and the folders of Claude Code and
// Codex CLI, which CLAUDE_CONFIG_DIR and CODEX_HOME move.
func DefaultPaths() []string {
	var claude, codex []string
	if home, err := os.UserHomeDir(); err == nil {
		config := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config"))
		claude = []string{filepath.Join(home, ".claude"), filepath.Join(config, "claude")}
		codex = []string{filepath.Join(home, ".codex")}
	}
	paths := []string{".session_logs"}
	add := func(variable string, roots []string, folders ...string) {
		if list := os.Getenv(variable); list != "" {
			roots = strings.Split(list, ",")
		}
		for _, root := range roots {
			for _, folder := range folders {
				if root = strings.TrimSpace(root); root != "" {
					paths = append(paths, filepath.Join(root, folder))
				}
			}
		}
	}
	add("CLAUDE_CONFIG_DIR", claude, "projects")
	add("CODEX_HOME", codex, "sessions", "archived_sessions")
	return slices.DeleteFunc(paths, func(path string) bool {
		_, err := os.Stat(path)
		return errors.Is(err, fs.ErrNotExist)
	})
}

type format int

const (
	formatOther format = iota
	formatClaude
	formatCodex
	formatHardy
)

// A file is a log, as far as its first lines describe it.
type file struct {
	path     string
	size     int64
	modified time.Time
	format   format
	source   string // the program that first wrote the session; empty for Hardy
	session  string // for Claude Code, the one at the top, even in a sub-agent's file
	origin   string // the Codex session that this one was forked or spawned from
	child    bool
	began    time.Time
}

func (f *file) base() string {
	return strings.TrimSuffix(strings.TrimSuffix(f.path, ".zst"), ".jsonl")
}

func (f *file) stem() string { return filepath.Base(f.base()) }

// A group is the files that tell of one session, which are read together.
type group struct {
	files        []*file
	began, ended time.Time
}

// A finder walks folders.
type finder struct {
	ctx     context.Context
	lines   *lineReader
	seen    map[string]bool // real paths
	files   []*file
	skipped []Skipped
}

// visit takes a path with its links resolved. A file that the user named is
// tried whatever its extension.
func (w *finder) visit(path, resolved string, named bool) error {
	if w.seen[resolved] {
		return nil
	}
	w.seen[resolved] = true
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	name := strings.TrimSuffix(strings.ToLower(info.Name()), ".zst")
	switch {
	case info.IsDir():
		return w.visitDir(path, resolved)
	case !info.Mode().IsRegular():
		return errors.New("not a regular file")
	case named || strings.HasSuffix(name, ".jsonl"):
		f := &file{path: path, size: info.Size(), modified: info.ModTime()}
		if err := f.sniff(w.ctx, w.lines); err != nil || f.size == 0 {
			return err
		}
		if f.format != formatOther {
			w.files = append(w.files, f)
			return nil
		}
	case strings.HasPrefix(name, ".") || strings.HasSuffix(name, ".meta.json"):
		return nil
	}
	w.skipped = append(w.skipped, Skipped{path, "not a session log (JSON Lines in UTF-8)"})
	return nil
}

func (w *finder) visitDir(dir, resolved string) error {
	entries, err := os.ReadDir(dir)
	for _, e := range entries {
		if e.IsDir() && (strings.HasSuffix(e.Name(), ".saved") || e.Name() == "tool-results" || e.Name() == ".git") {
			continue // what is in these is not a log, whatever it looks like
		}
		path, target := filepath.Join(dir, e.Name()), filepath.Join(resolved, e.Name())
		var err error
		if e.Type()&fs.ModeSymlink != 0 {
			target, err = filepath.EvalSymlinks(target)
		}
		if err == nil {
			err = w.visit(path, target, false)
		}
		if w.ctx.Err() != nil {
			return w.ctx.Err()
		}
		if err != nil {
			w.skipped = append(w.skipped, skippedFor(path, err))
		}
	}
	return err
}

func skippedFor(path string, err error) Skipped {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		err = e.Err
	}
	return Skipped{path, err.Error()}
}

// sniff tells the format by content, so that a file may have any name.
func (f *file) sniff(ctx context.Context, lines *lineReader) error {
	patience := 100 // lines of no known kind
	var claude claudeLine
	var codex codexLine
	var refusal error
	err := lines.each(ctx, f.path, func(line []byte) bool {
		var e logjson.Event
		switch {
		case !claude.parse(line):
		case claude.kind == nil && bytes.Contains(line, []byte(`"seq"`)) && bytes.Contains(line, []byte(`"version"`)):
			if refusal = e.UnmarshalJSON(line); refusal == nil {
				f.describeHardy(e)
				return false
			}
		case claude.kind != nil && claude.session != nil || slices.Contains(claudeKinds, string(claude.kind.bare())):
			f.format, f.source = formatClaude, sourceClaude
			if f.session == "" {
				f.session, f.child = claude.session.String(), claude.sidechain
			}
			f.began = claude.time.time()
			return f.session == "" || f.began.IsZero()
		case f.format == formatOther && codex.parse(line):
			header := codex.kind.is("session_meta") && (codex.wrapped || strings.HasPrefix(f.stem(), "rollout-") || bytes.Contains(line, []byte(`"instructions"`)))
			if header || codex.wrapped && slices.Contains(codexKinds, string(codex.kind.bare())) {
				f.format, f.source, f.began = formatCodex, sourceCodex, codex.time.time()
				if header {
					f.session, f.origin = codex.id.String(), cmp.Or(codex.forkedFrom.String(), codex.spawnedBy.String())
				}
				return false
			}
		}
		patience--
		return patience > 0
	})
	if f.format == formatOther {
		return cmp.Or(err, refusal)
	}
	if f.session = cmp.Or(f.session, f.stem()); f.format != formatHardy {
		f.session = safeID(f.session)
	}
	if f.origin != "" {
		f.origin = safeID(f.origin)
	}
	return nil // an error further on is met again when the file is read
}

var (
	claudeKinds = []string{"user", "assistant", "summary", "file-history-snapshot"}
	codexKinds  = []string{"turn_context", "response_item", "event_msg", "token_usage_record"}
)

func (f *file) describeHardy(e logjson.Event) {
	f.format, f.session, f.began = formatHardy, e.Session, e.Time
	if e.Start == nil {
		return
	}
	switch f.source = e.Start.Source; f.source {
	case sourceClaude:
		f.session, f.child = cmp.Or(e.Parent, e.Session), e.Parent != ""
	case sourceCodex:
		f.origin = cmp.Or(e.Start.Meta["forked_from"], e.Parent)
	}
}

// ended returns the last time in a file, or when it was modified.
func (f *file) ended() time.Time {
	file, err := os.Open(f.path)
	if err != nil {
		return f.modified
	}
	defer file.Close()
	tail := make([]byte, min(f.size, 32<<10))
	n, _ := file.ReadAt(tail, f.size-int64(len(tail))) // what was read will do
	key := []byte(`"timestamp":`)
	if f.format == formatHardy {
		key = []byte(`"time":`)
	}
	if i := bytes.LastIndex(tail[:n], key); i >= 0 {
		if t := (&cursor{b: tail[i+len(key) : n]}).str().time(); !t.IsZero() {
			return t
		}
	}
	return f.modified
}

// arrange groups files, and orders the groups so that a session comes before
// any that copies from it.
func (l *Logs) arrange(files []*file) {
	type key struct {
		source, session string
		began           int64
	}
	var groups []*group
	byKey := map[key]*group{}
	for _, f := range files {
		k := key{source: f.source, session: f.session}
		if f.source == "" {
			k.began = f.began.UnixNano() // applications choose their own ids, which may recur
		}
		g := byKey[k]
		if g == nil {
			g = &group{began: f.began}
			byKey[k], groups = g, append(groups, g)
		}
		if g.files = append(g.files, f); !f.began.IsZero() && f.began.Before(g.began) {
			g.began = f.began
		}
		if f.source == sourceCodex {
			l.codex[f.session] = g
		}
		l.size += f.size
	}
	rank := func(f *file) (n int) { // originals before imports, and parents before children
		if f.format == formatHardy {
			n += 2
		}
		if f.child {
			n++
		}
		return n
	}
	for _, g := range groups {
		slices.SortStableFunc(g.files, func(a, b *file) int {
			return cmp.Or(rank(a)-rank(b), a.began.Compare(b.began), cmp.Compare(b.size, a.size))
		})
	}
	ended := func(g *group) time.Time {
		if g.ended.IsZero() {
			g.ended = g.files[0].ended()
		}
		return g.ended
	}
	slices.SortStableFunc(groups, func(a, b *group) int {
		if c := a.began.Compare(b.began); c != 0 {
			return c
		}
		return ended(a).Compare(ended(b)) // a resumed session keeps the times of what it copied
	})
	placed := map[*group]bool{}
	var place func(*group)
	place = func(g *group) {
		if g != nil && !placed[g] {
			placed[g] = true
			place(l.codex[g.files[0].origin])
			l.groups = append(l.groups, g)
		}
	}
	for _, g := range groups {
		place(g)
	}
}

// ancestors returns the Codex sessions whose history f may replay.
func (l *Logs) ancestors(f *file) []string {
	var ids []string
	for f.origin != "" && !slices.Contains(ids, f.origin) {
		ids = append(ids, f.origin)
		g := l.codex[f.origin]
		if g == nil {
			break
		}
		f = g.files[0]
	}
	return ids
}
