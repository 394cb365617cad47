package prompt

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/hardy/hardy/tool"
)

// A memory is a Markdown file of notes, the newest last. It reaches the model
// as a notice, not in the system prompt, which must not change when a session
// that wrote to it is resumed.
type memory struct {
	layer Layer
	name  string
	mu    sync.Mutex // between the check for a duplicate and the write
}

const (
	maxMemory   = 8 << 10 // bytes that a session begins with
	memoryIntro = "Notes saved in earlier sessions. Where they disagree, the later wins."
)

func (ld *loader) loadMemory() error {
	m := &memory{layer: ld.cfg.Project, name: filepath.ToSlash(filepath.Clean(ld.cfg.Memory))}
	switch file := ld.cfg.Memory; {
	case file == "":
		return nil
	case filepath.IsAbs(file):
		m.layer, m.name = Dir(filepath.Dir(file)), filepath.Base(file)
	case m.layer.Dir == "" || !filepath.IsLocal(file):
		return fmt.Errorf("prompt: Memory %q is neither absolute nor within Project.Dir", file)
	}
	if text, err := m.read(); err != nil {
		ld.warn(m.layer.label(m.name), err)
	} else if len(text) > maxMemory {
		ld.warn(m.layer.label(m.name), fmt.Errorf("sessions begin with only its last %d KB; remove the notes that no longer matter", maxMemory>>10))
	}
	ld.lib.memory = m
	return nil
}

func (m *memory) read() (string, error) {
	text, err := m.layer.read(m.name)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return strings.TrimSpace(text), err
}

func (m *memory) render() string {
	if m == nil {
		return ""
	}
	text, _ := m.read() // Load has warned of an error
	if text == "" {
		return ""
	}
	if len(text) > maxMemory {
		text = strings.ToValidUTF8(text[len(text)-maxMemory:], "")
		text = "[Older notes are in the file.]\n" + text[strings.IndexByte(text, '\n')+1:]
	}
	return fmt.Sprintf("<memory file=%q>\n%s\n%s\n</memory>", m.layer.label(m.name), memoryIntro, text)
}

type rememberArgs struct {
	Note string `json:"note" jsonschema:"minLength=1,maxLength=1000"`
}

func (a rememberArgs) line() string { return "- " + strings.Join(strings.Fields(a.Note), " ") }

func (a rememberArgs) Validate() error {
	if strings.TrimSpace(a.Note) == "" {
		return errors.New("the note is blank")
	}
	return nil
}

func (m *memory) tool() tool.Tool {
	return tool.New("remember", "Save a lasting decision or preference, and its reason, for later sessions. Not for progress or secrets.",
		func(_ context.Context, in rememberArgs) (string, error) {
			if err := m.append(in.line()); err != nil {
				return "", fmt.Errorf("%s: %w", m.layer.label(m.name), cause(err))
			}
			return "Saved.", nil
		},
		tool.Repeatable,
		tool.Preview(func(_ context.Context, in rememberArgs) (string, error) {
			return "Add to " + m.layer.label(m.name) + ":\n" + in.line(), nil
		}))
}

// append adds a line unless it is the last already, so that a call can be
// repeated. One write in append mode keeps the lines of several processes whole.
func (m *memory) append(line string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	text, err := m.read()
	if err != nil {
		return err
	}
	if strings.HasSuffix("\n"+text, "\n"+line) {
		return nil
	}
	if err := os.MkdirAll(m.layer.Dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(m.layer.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.MkdirAll(filepath.Dir(m.name), 0o755); err != nil {
		return err
	}
	data, err := root.ReadFile(m.name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if !utf8.Valid(data) {
		return errNotText // UTF-16 can be read, but not added to
	}
	newline := "\n"
	if strings.Contains(string(data), "\r\n") {
		newline = "\r\n"
	}
	if len(data) > 0 && data[len(data)-1] != '\n' {
		line = newline + line
	}
	f, err := root.OpenFile(m.name, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	_, err = f.WriteString(line + newline)
	return errors.Join(err, f.Close())
}
