package files

import (
	"context"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/hardy/hardy/tool/internal/host"
)

// A walker visits the entries of a tree that ripgrep would, in the order of
// its --sort=path. It follows no links.
type walker struct {
	root    *os.Root
	dirs    fs.FS // lists the root's directories
	hidden  bool  // also visit names that begin with a dot
	ignored bool  // also visit what ignore files name

	// visit reports, for a directory, whether to enter it.
	visit func(name string, d fs.DirEntry) bool
}

// walk visits what is under dir. To name a directory is to want it, so within
// one that is itself ignored the ignore files do not apply.
func (w walker) walk(ctx context.Context, dir string) error {
	var rules ignores
	if parent := "."; dir != "." {
		for part := range strings.SplitSeq(dir, "/") {
			entries, _ := fs.ReadDir(w.dirs, parent)
			rules = rules.enter(w.root, parent, entries)
			parent = path.Join(parent, part)
			if ignore, _ := rules.match(parent, true); ignore || part == host.Logs {
				w.ignored = true
			}
		}
	}
	entries, err := fs.ReadDir(w.dirs, dir)
	if err != nil {
		return explain(dir, err)
	}
	w.descend(ctx, dir, entries, rules)
	return ctx.Err()
}

func (w walker) descend(ctx context.Context, dir string, entries []fs.DirEntry, rules ignores) {
	if w.ignored {
		rules = ignores{}
	} else {
		rules = rules.enter(w.root, dir, entries)
	}
	for _, d := range entries {
		name := path.Join(dir, d.Name())
		ignore, matched := rules.match(name, d.IsDir())
		if ignore || !matched && !w.hidden && d.Name()[0] == '.' || d.Name() == ".git" || d.Name() == host.Logs {
			continue
		}
		if w.visit(name, d) && d.IsDir() && ctx.Err() == nil {
			children, _ := fs.ReadDir(w.dirs, name) // an unreadable directory is passed over
			w.descend(ctx, name, children, rules)
		}
	}
}

// ignoreFiles are in order of precedence. The last two are git's.
var ignoreFiles = [...]string{".rgignore", ".ignore", ".gitignore", ".git/info/exclude"}

// ignores holds the rules in force from each kind of file, outermost first.
type ignores [len(ignoreFiles)][]ignoreRule

type ignoreRule struct {
	dir                       string // of the ignore file, with a final slash; empty at the root
	glob                      string
	anchored, dirOnly, negate bool
}

// enter returns the rules in force inside dir.
func (in ignores) enter(root *os.Root, dir string, entries []fs.DirEntry) ignores {
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(d fs.DirEntry) bool { return d.Name() == name })
	}
	if has(".git") {
		in[2], in[3] = nil, nil // another repository
	}
	for kind, file := range ignoreFiles {
		if first, _, _ := strings.Cut(file, "/"); !has(first) {
			continue
		}
		data, _ := load(root, path.Join(dir, file))
		text, _ := decode(data)
		in[kind] = slices.Clip(in[kind])
		for line := range strings.Lines(string(text)) {
			if r, ok := parseIgnore(line); ok {
				r.dir = strings.TrimPrefix(dir+"/", "./")
				in[kind] = append(in[kind], r)
			}
		}
	}
	return in
}

func parseIgnore(line string) (r ignoreRule, ok bool) {
	if line = strings.TrimRight(line, "\r\n"); !strings.HasSuffix(line, `\ `) {
		line = strings.TrimRight(line, " \t")
	}
	if line == "" || line[0] == '#' {
		return r, false
	}
	line, r.negate = strings.CutPrefix(line, "!")
	line, r.dirOnly = strings.CutSuffix(line, "/")
	r.anchored = strings.Contains(line, "/")
	if r.glob = strings.TrimPrefix(line, "/"); strings.HasSuffix(r.glob, "/**") {
		r.glob += "/*" // what is inside, but not the directory itself
	}
	return r, doublestar.ValidatePattern(r.glob)
}

// match reports whether name is ignored, and whether any rule spoke of it.
func (in ignores) match(name string, isDir bool) (ignore, matched bool) {
	base := path.Base(name)
	for _, rules := range in {
		for _, r := range slices.Backward(rules) {
			subject := base
			if r.anchored {
				subject = name[len(r.dir):]
			}
			if (isDir || !r.dirOnly) && doublestar.MatchUnvalidated(r.glob, subject) {
				return !r.negate, true
			}
		}
	}
	return false, false
}

// globFilter returns a test of the paths under dir. A glob with no slash is
// matched against the file's name, and an empty one matches everything.
func globFilter(glob, dir string) (func(name string) bool, error) {
	glob, negate := strings.CutPrefix(glob, "!")
	if glob = strings.TrimPrefix(glob, "./"); !doublestar.ValidatePattern(glob) {
		return nil, explain("glob "+glob, doublestar.ErrBadPattern)
	}
	if !strings.Contains(glob, "/") {
		glob = "**/" + glob
	}
	return func(name string) bool {
		return glob == "**/" || negate != (doublestar.MatchUnvalidated(glob, name) ||
			doublestar.MatchUnvalidated(glob, strings.TrimPrefix(name, dir+"/")))
	}, nil
}
