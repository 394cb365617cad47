package console

import (
	"bufio"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/logjson"
)

// fake returns a Screen that is a pipe if columns is zero, and otherwise a
// terminal without colour.
func fake(columns int) (*Screen, *strings.Builder) {
	out := new(strings.Builder)
	s := NewScreen(out, out)
	if columns > 0 {
		s.size = func() (int, int) { return columns, 10 }
	}
	return s, out
}

func streamed(columns int, pieces ...string) string {
	s, out := fake(columns)
	v := NewView(s, true)
	for _, piece := range pieces {
		v.Show(logjson.Event{Kind: logjson.KindDelta, Delta: llm.Delta{Text: piece}})
	}
	v.Show(logjson.Event{Kind: logjson.KindEnd})
	return strings.ReplaceAll(out.String(), "\r\n", "\n")
}

func TestStreamIsTheSameHoweverItIsSplit(t *testing.T) {
	const text = "# Tïtle\r\n\x1b[2J\u009b0m \u202e日本語 **bold** `code`\r\n```go\n\tx\n```\nend\r"
	for _, columns := range []int{0, 20} {
		want := streamed(columns, text)
		if strings.ContainsAny(want, "\x1b\r\u009b\u202e\ufffd") {
			t.Errorf("%d columns: raw or mangled text in %q", columns, want)
		}
		for i := range len(text) {
			if got := streamed(columns, text[:i], text[i:]); got != want {
				t.Errorf("%d columns, split at %d: got %q, want %q", columns, i, got, want)
			}
		}
	}
}

func TestWrapping(t *testing.T) {
	got := streamed(20, "- one two three four five 2**8\n```\ncode is never wrapped, however long\n```")
	want := "- one two three\n  four five 2**8\n```\ncode is never wrapped, however long\n```\n"
	if d := cmp.Diff(want, got); d != "" {
		t.Error(d)
	}
}

func TestCommandCannotScrollAwayUnnoticed(t *testing.T) {
	for padding, warns := range map[string]bool{" ": false, strings.Repeat("\n", 20): true, strings.Repeat(" ", 400): true} {
		s, out := fake(40)
		NewView(s, true).Question(llm.Question{Proposal: &llm.Proposal{Tool: "bash", Preview: "rm x;" + padding + "ls"}})
		if got := out.String(); !strings.Contains(got, "│ rm x;") || strings.Contains(got, "Scroll up") != warns {
			t.Errorf("with %d bytes of padding:\n%s", len(padding), got)
		}
	}
}

func TestReadKey(t *testing.T) {
	r := bufio.NewReader(strings.NewReader("é\x1bOA\x1b[1~\x1bx\xff\x1b[200~a~\r\n\x03b\x1b[201~\r\x1b"))
	var got []string
	for key := readKey(r); key.err == nil; key = readKey(r) {
		if key.pasted {
			key.text = "paste " + key.text
		}
		got = append(got, key.text)
	}
	if d := cmp.Diff([]string{"é", "\x1b[A", "\x1b[H", "", "", "paste a~\n\x03b", "\r", ""}, got); d != "" {
		t.Error(d)
	}
}
