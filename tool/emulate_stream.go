package tool

import (
	"slices"
	"strings"
	"unicode"

	"github.com/hardy/hardy/llm"
)

// A markupFilter streams a reply up to the first thing that may begin a call,
// and holds the remainder until the reply is complete.
type markupFilter struct {
	emit    func(llm.Delta)
	sent    strings.Builder
	pending string
	stopped bool
}

// What may begin a call, anywhere or as the whole reply.
var (
	callOpeners  = []string{"<tool", "<function", "<invoke", "<|", "<｜", "[TOOL_CALLS]"}
	replyOpeners = []string{"{", "[", "```"}
)

func (f *markupFilter) write(d llm.Delta) {
	if d.Reset {
		*f = markupFilter{emit: f.emit}
	}
	if !f.stopped {
		f.pending += d.Text
		d.Text = f.release()
		f.sent.WriteString(d.Text)
	} else {
		d.Text = ""
	}
	if d != (llm.Delta{}) {
		f.emit(d)
	}
}

// release returns the pending text that is certain to be prose.
func (f *markupFilter) release() string {
	end := len(f.pending)
	for i, r := range f.pending {
		openers := callOpeners
		if f.sent.Len() == 0 && strings.TrimSpace(f.pending[:i]) == "" {
			openers = slices.Concat(callOpeners, replyOpeners)
		} else if r != '<' && r != '[' {
			continue
		}
		tail := f.pending[i:]
		f.stopped = slices.ContainsFunc(openers, func(o string) bool { return strings.HasPrefix(tail, o) })
		if f.stopped || slices.ContainsFunc(openers, func(o string) bool { return strings.HasPrefix(o, tail) }) {
			end = i
			break
		}
	}
	// White space before a call is not part of the text.
	text := strings.TrimRightFunc(f.pending[:end], unicode.IsSpace)
	f.pending = f.pending[len(text):]
	return text
}

// finish streams what was held back of the final message.
func (f *markupFilter) finish(m *llm.Message) {
	rest, ok := strings.CutPrefix(m.Text(), f.sent.String())
	if !ok {
		rest, ok = strings.CutPrefix(m.Text(), strings.TrimSpace(f.sent.String()))
	}
	if !ok {
		f.emit(llm.Delta{Reset: true})
	}
	if rest != "" {
		f.emit(llm.Delta{Text: rest})
	}
	for _, c := range m.Calls() {
		f.emit(llm.Delta{Tool: c.Name})
	}
}
