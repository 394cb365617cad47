package prompt

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// A rule is instructions for the files that match its globs.
type rule struct {
	label            string
	text             string
	include, exclude []string
	base             string // the folder of the project whose rule it is, if not the root
}

var brackets = strings.NewReplacer("[", `\[`, "]", `\]`)

func (r *rule) matches(name string) bool {
	// The globs of a subfolder's rules may start there, or at the root.
	names := []string{name}
	if rest, ok := strings.CutPrefix(name, r.base+"/"); ok {
		names = append(names, rest)
	}
	match := func(glob string) bool {
		if !strings.Contains(path.Base(glob), "*") {
			glob += "{,/**}" // a folder covers what is in it
		}
		// In web frameworks, [id] is the very name of a folder.
		return slices.ContainsFunc(names, func(name string) bool {
			return doublestar.MatchUnvalidated(glob, name) || doublestar.MatchUnvalidated(brackets.Replace(glob), name)
		})
	}
	return slices.ContainsFunc(r.include, match) && !slices.ContainsFunc(r.exclude, match)
}

// loadRule reads a rule in the format of Claude Code, Cursor or Copilot.
func (ld *loader) loadRule(l Layer, name string, d *document) error {
	paths := d.list("paths", ",\n")
	globs := slices.Concat(d.list("globs", ",\n"), d.list("applyTo", ",\n"))
	always, description := d.bool("alwaysApply"), d.text("description")
	if d.err != nil {
		return d.err
	}
	if d.body == "" {
		return errors.New("the rule is empty")
	}

	// Claude Code's rules apply unless they are scoped; the others must ask.
	_, optIn := d.fields[fold("alwaysApply")]
	optIn = optIn || path.Ext(name) == ".mdc" || strings.HasSuffix(name, ".instructions.md")
	scoped := len(paths)+len(globs) > 0
	if always || !scoped && !optIn {
		ld.standing.add(l, name, d.body, 0)
		return nil
	}

	r := &rule{label: l.label(name), base: ld.base}
	for i, glob := range slices.Concat(paths, globs) {
		glob, negated := strings.CutPrefix(glob, "!")
		clean, err := cleanGlob(glob)
		if err != nil {
			return fmt.Errorf("%q: %w", glob, err)
		}
		if i >= len(paths) && !strings.Contains(glob, "/") {
			clean = "**/" + clean // Cursor and Copilot match a bare name at any depth
		}
		if negated {
			r.exclude = append(r.exclude, clean)
		} else {
			r.include = append(r.include, clean)
		}
	}
	if len(r.include) == 0 {
		r.include = []string{"**"}
	}
	g := gatherer{warn: ld.warn}
	g.add(l, name, d.body, 0)
	r.text = g.sections[0].text
	for _, s := range g.sections[1:] {
		r.text += "\n\n" + s.String()
	}

	if !scoped {
		ld.addSkill(&skill{Skill: Skill{Name: stem(name), Description: description, File: r.label, Manual: description == ""}, body: r.text, kind: "rule"})
		return nil
	}
	ld.lib.rules = slices.DeleteFunc(ld.lib.rules, func(old *rule) bool {
		return old.label == r.label || old.text == r.text && slices.Equal(old.include, r.include) && slices.Equal(old.exclude, r.exclude)
	})
	ld.lib.rules = append(ld.lib.rules, r)
	return nil
}

const maxBraces = 6 // matching takes time exponential in them

// cleanGlob returns a glob as it is matched against paths in the project.
func cleanGlob(glob string) (string, error) {
	steps := strings.FieldsFunc(glob, func(r rune) bool { return strings.ContainsRune(`/\{},`, r) })
	switch {
	case path.IsAbs(glob), strings.HasPrefix(glob, "~"), len(glob) > 1 && glob[1] == ':', slices.Contains(steps, ".."):
		return "", errors.New("the glob leaves the project; write it relative to the root")
	case strings.Contains(glob, `\**`), strings.Contains(glob, `\*.`):
		return "", errors.New("separate folders with / in a glob")
	case strings.Count(glob, "{") > maxBraces:
		return "", fmt.Errorf("the glob has over %d braces", maxBraces)
	case !doublestar.ValidatePattern(glob):
		return "", errors.New("the glob has an unclosed bracket or brace")
	}
	return path.Clean(strings.ReplaceAll(glob, ", ", ",")), nil
}
