package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hardy/hardy/examples/coder/internal/console"
	"github.com/hardy/hardy/llm"
)

const (
	maxAttachment = 5 << 20

	// maxNamed is how many images a message attaches just by naming them. A
	// pasted listing or diff may name hundreds.
	maxNamed = 8
)

var (
	// pathWord matches a word as a terminal writes a dropped file: in quotes,
	// or with its spaces escaped.
	pathWord  = regexp.MustCompile("(?:^|[\\s(])(@?)(\"[^\"\\n]+\"|'[^'\\n]+'|`[^`\\n]+`|(?:\\\\ |\\S)+)")
	mediaName = regexp.MustCompile(`(?i)\.(png|jpe?g|gif|webp|pdf)$`)
)

// unquote returns the path that a match of pathWord stands for.
func unquote(word string) string {
	return strings.ReplaceAll(strings.Trim(word, "\"'`"), `\ `, " ")
}

// A mention is a path in a message that may be attached.
type mention struct {
	path    string
	insists bool // it has an @ before it
}

// mentions returns the images that text names and that exist, unless they are
// in backticks, and the images and PDFs that it names with an @.
func mentions(text string) (list []mention) {
	seen := map[mention]bool{}
	for _, word := range pathWord.FindAllStringSubmatch(text, -1) {
		m := mention{unquote(strings.TrimRight(word[2], ".,;:!?)")), word[1] != ""}
		if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(m.path, "~/") {
			m.path = filepath.Join(home, m.path[2:])
		}
		if !mediaName.MatchString(m.path) || seen[m] {
			continue
		}
		_, err := os.Stat(m.path)
		if m.insists || err == nil && word[2][0] != '`' && !strings.EqualFold(filepath.Ext(m.path), ".pdf") {
			list, seen[m] = append(list, m), true
		}
	}
	return list
}

// attach returns a message's text with the files that it mentions. One that
// cannot be read is an error only if the user insists on it.
func (c *coder) attach(text string) ([]llm.Part, error) {
	list := mentions(text)
	if named := len(list); named > maxNamed {
		if list = slices.DeleteFunc(list, func(m mention) bool { return !m.insists }); len(list) < named {
			c.screen.Warn(fmt.Sprintf("the message names more than %d images, so only those with an @ before them are attached", maxNamed))
		}
	}
	parts, attached := []llm.Part{llm.Text(text)}, map[string]bool{}
	for _, m := range list {
		if attached[m.path] {
			continue
		}
		switch file, err := readMedia(m.path); {
		case err == nil:
			parts, attached[m.path] = append(parts, llm.Part{File: file}), true
			c.screen.Printf(console.Dim, "  attached %s", m.path)
		case m.insists:
			return nil, fmt.Errorf("cannot attach: %w", err)
		default:
			c.screen.Warn(fmt.Sprintf("not attached: %v", err))
		}
	}
	return parts, nil
}

func readMedia(path string) (*llm.File, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > maxAttachment {
		return nil, fmt.Errorf("%s is not a file of at most %d MiB", path, maxAttachment>>20)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	switch kind := http.DetectContentType(data); kind {
	case "image/png", "image/jpeg", "image/gif", "image/webp", "application/pdf":
		return &llm.File{MediaType: kind, Name: filepath.Base(path), Data: data}, nil
	}
	return nil, fmt.Errorf("%s is not a PNG, JPEG, GIF, WebP or PDF", path)
}
