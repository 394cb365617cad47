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

const maxAttachment = 5 << 20

var (
	// pathWord matches a word as a terminal writes a dropped file: in quotes,
	// or with its spaces escaped.
	pathWord  = regexp.MustCompile("(?:^|[\\s(])(@?)(\"[^\"\\n]+\"|'[^'\\n]+'|`[^`\\n]+`|(?:\\\\ |\\S)+)")
	mediaName = regexp.MustCompile(`(?i)\.(png|jpe?g|gif|webp|pdf)$`)
)

// attach returns a message's text with the images that it names by path. A
// PDF needs an @ before its path, which also makes a bad path an error.
func (c *coder) attach(text string) ([]llm.Part, error) {
	parts := []llm.Part{llm.Text(text)}
	var seen []string
	for _, m := range pathWord.FindAllStringSubmatch(text, -1) {
		path, insists := strings.Trim(strings.TrimRight(m[2], ".,;:!?)"), "\"'`"), m[1] != ""
		path = strings.ReplaceAll(path, `\ `, " ")
		if !mediaName.MatchString(path) || slices.Contains(seen, path) || !insists && strings.EqualFold(filepath.Ext(path), ".pdf") {
			continue
		}
		seen = append(seen, path)
		file, err := readMedia(path)
		switch {
		case err == nil:
			parts = append(parts, llm.Part{File: file})
			c.screen.Printf(console.Dim, "  attached %s", path)
		case insists:
			return nil, fmt.Errorf("cannot attach: %w", err)
		case !os.IsNotExist(err):
			c.screen.Warn(fmt.Sprintf("not attached: %v", err))
		}
	}
	return parts, nil
}

func readMedia(path string) (*llm.File, error) {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path, "~/") {
		path = filepath.Join(home, path[2:])
	}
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
