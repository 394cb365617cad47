package git

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hardy/hardy/tool/internal/host"
)

// A Formatter is a program that rewrites the files named after its arguments.
// It runs in the workspace, and is given only files that are about to be committed.
type Formatter struct {
	Command    []string // such as {"gofmt", "-w"}
	Extensions []string // such as {".go"}; none means every file
}

// FindFormatters returns the installed formatters that the project in dir is
// set up for, among gofmt, Prettier and Ruff. Prettier runs the project's own
// code, so use the result only for a project that the user trusts.
func FindFormatters(dir string) []Formatter {
	has := func(glob string) bool {
		entries, _ := os.ReadDir(filepath.Clean(dir))
		return slices.ContainsFunc(entries, func(e os.DirEntry) bool {
			ok, _ := path.Match(glob, e.Name())
			return ok
		})
	}
	mentions := func(name, text string) bool {
		data, _ := os.ReadFile(filepath.Join(dir, name))
		return strings.Contains(string(data), text)
	}
	var found []Formatter
	add := func(wanted bool, program, args, extensions string) {
		if _, err := exec.LookPath(program); wanted && err == nil {
			found = append(found, Formatter{append([]string{program}, strings.Fields(args)...), strings.Fields(extensions)})
		}
	}
	prettier, _ := filepath.Abs(filepath.Join(dir, "node_modules", ".bin", "prettier"))
	add(has("go.mod") || has("go.work"), "gofmt", "-w", ".go")
	add(has(".prettierrc*") || has("prettier.config.*") || mentions("package.json", `"prettier"`), prettier, "--write --ignore-unknown", "")
	add(has("ruff.toml") || has(".ruff.toml") || mentions("pyproject.toml", "[tool.ruff"), "ruff", "format --force-exclude", ".py .pyi")
	return found
}

// files returns those of the paths that f formats, relative to the workspace.
func (f Formatter) files(t *tree, paths []string) (files []string) {
	for _, p := range paths {
		info, err := os.Lstat(filepath.Join(t.top, p))
		if len(f.Command) > 0 && err == nil && info.Mode().IsRegular() && (len(f.Extensions) == 0 || slices.Contains(f.Extensions, path.Ext(p))) {
			files = append(files, "./"+strings.TrimPrefix(p, t.prefix)) // never a flag
		}
	}
	return files
}

func (f Formatter) run(ctx context.Context, t *tree, files []string) error {
	for _, run := range host.Batches(files) {
		if _, err := t.run(ctx, filepath.Join(t.top, t.prefix), "", slices.Concat(f.Command, run)); err != nil {
			return fmt.Errorf("%s: %w", strings.Join(f.Command, " "), err)
		}
	}
	return nil
}
