package files

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/hardy/hardy/tool"
	"github.com/hardy/hardy/tool/internal/host"
)

const writeDescription = "Create a file, and its directories, or replace all of its content. " +
	"To change part of a file, use replace_in_file."

type writeArgs struct {
	Path    string `json:"path" jsonschema_description:"The file, relative to the workspace."`
	Content string `json:"content" jsonschema_description:"The whole content."`
}

func (in writeArgs) target() string { return in.Path }

func (in writeArgs) apply(c *change) error {
	c.after = in.Content
	verb := "Created"
	if c.exists {
		verb = "Overwrote"
	}
	c.report = fmt.Sprintf("%s %s (%d bytes).", verb, c.name, len(c.after))
	return nil
}

// An edit is the arguments of a tool that changes one file.
type edit interface {
	target() string
	apply(*change) error // sets after and report
}

// A change is what an edit would do to a file.
type change struct {
	name          string
	exists        bool
	secret        bool
	before, after string
	report        string // for the model
}

// editor returns a tool that previews and makes edits of type E.
func editor[E edit](w *Workspace, name, description string) tool.Tool {
	return tool.New(name, description,
		func(ctx context.Context, in E) (tool.Result, error) { return w.edit(ctx, in, true) },
		tool.Preview(func(ctx context.Context, in E) (string, error) {
			res, err := w.edit(ctx, in, false)
			return res.Display, err
		}))
}

// edit works out a change and, if write is set, makes it.
func (w *Workspace) edit(ctx context.Context, e edit, write bool) (tool.Result, error) {
	if p := e.target(); p == "" || os.IsPathSeparator(p[len(p)-1]) {
		return tool.Result{}, errors.New("path must name a file")
	}
	w.writing.Lock()
	defer w.writing.Unlock()
	root, name, err := w.open(e.target())
	if err != nil {
		return tool.Result{}, err
	}
	defer root.Close()

	data, err := load(root, name)
	c := &change{name: name, exists: err == nil, secret: host.Secret(name) || host.Secret(e.target()), before: string(data)}
	if c.exists {
		err = w.seen.check(caller(ctx), name, data)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return tool.Result{}, err
	}
	if err := e.apply(c); err != nil {
		return tool.Result{}, err
	}
	res := tool.Result{Text: c.report, Display: c.diff()}
	if !write {
		return res, nil
	}
	if err := ctx.Err(); err != nil {
		return tool.Result{}, err
	}
	if err := save(root, name, c.after); err != nil {
		return tool.Result{}, explain(name, err)
	}
	res.State, res.Changed = w.seen.record(caller(ctx), name, []byte(c.after)), []string{name}
	return res, nil
}

func (c *change) diff() string {
	from := "a/" + c.name
	switch {
	case !c.exists && c.after == "":
		return "Create " + c.name + ", empty.\n"
	case !c.exists:
		from = "/dev/null"
	case c.before == c.after:
		return "No change to " + c.name + ".\n"
	case binary([]byte(c.before)):
		return fmt.Sprintf("Replace the binary file %s (%d bytes) with:\n", c.name, len(c.before)) +
			udiff.Unified(from, "b/"+c.name, "", c.after)
	}
	return strings.ToValidUTF8(udiff.Unified(from, "b/"+c.name, c.before, c.after), "\uFFFD")
}

// save replaces a file in one step, so that neither a reader nor a crash meets
// half of it. Name is free of links, which therefore survive.
func save(root *os.Root, name, content string) error {
	if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	old, err := root.Stat(name)
	exists, perm := err == nil, fs.FileMode(0o666)
	if exists {
		if perm = old.Mode().Perm(); perm&0o222 == 0 {
			return errors.New("the file is read-only, so nothing was written")
		}
	}
	temp := path.Join(path.Dir(name), ".hardy-"+rand.Text())
	f, err := root.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	_, err = f.WriteString(content)
	if exists {
		keepOwner(f, old)
		err = errors.Join(err, f.Chmod(old.Mode())) // the umask may have narrowed it
	}
	if err = errors.Join(err, f.Sync(), f.Close()); err == nil {
		err = root.Rename(temp, name)
	}
	if err != nil {
		_ = root.Remove(temp)
	}
	return err
}
