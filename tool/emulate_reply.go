package tool

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/parsejson"
)

// asPrompted matches a call in the form that the prompt asks for, whatever
// its name and however broken its arguments.
var asPrompted = regexp.MustCompile(`(?s)<tool_call>\s*\{\s*` + naming + `\s*(?:,\s*["']?arguments["']?\s*:)?(.*?)\}?\s*(?:</tool_call>|\z)`)

// namedLast matches the end of a call whose name follows its arguments.
var namedLast = regexp.MustCompile(naming + `\s*\}\s*</tool_call>`)

const naming = `["']?name["']?\s*:\s*["']([\w.-]{1,64})["']`

// invented matches the start of a result that the model wrote itself.
var invented = regexp.MustCompile(`(?m)(?:^|</tool_call>)[ \t]*(<tool_res(?:ult|ponse))`)

// maxWritten bounds how many places in one reply get a second look.
const maxWritten = 100

// readCalls turns the calls in the text of a reply into parts.
func readCalls(m *llm.Message, tools []llm.ToolSpec) *llm.Message {
	text := m.Text()
	var names []string
	for _, t := range tools {
		names = append(names, t.Name)
	}
	// A call to a tool that does not exist must get its answer too.
	written := asPrompted.FindAllStringSubmatch(text, maxWritten)
	for _, w := range slices.Concat(written, namedLast.FindAllStringSubmatch(text, maxWritten)) {
		if !slices.Contains(names, w[1]) {
			names = append(names, w[1])
		}
	}

	found, rest := parsejson.Calls(text, names)
	// With no stop sequence a model may go on to invent a result, and build on it.
	if invented.MatchString(rest) {
		for _, at := range invented.FindAllStringSubmatchIndex(text, maxWritten) {
			early, before := parsejson.Calls(text[:at[2]], names)
			broken, _ := unreadable(before)
			if n := len(early); n+len(broken) > 0 && (n == 0 || !early[n-1].Truncated) {
				found, rest = early, before
				break
			}
		}
	}
	var calls []llm.Part
	for _, c := range found {
		calls = append(calls, llm.Part{Call: &llm.Call{Name: c.Name, Arguments: asWritten(c, written)}})
	}
	broken, rest := unreadable(rest)
	from := 0
	for n, b := range broken {
		// Results come in the order of the calls, so each keeps its place.
		at := from + max(0, strings.Index(text[from:], b.text))
		sound, _ := parsejson.Calls(text[:at], names)
		calls = slices.Insert(calls, min(len(sound)+n, len(calls)), llm.Part{Call: &b.call})
		from = min(at+len(b.text), len(text))
	}
	if calls == nil {
		return m
	}

	out := &llm.Message{Role: llm.Assistant, Parts: slices.DeleteFunc(slices.Clone(m.Parts), isText)}
	if rest = strings.TrimSpace(rest); rest != "" {
		out.Parts = append(out.Parts, llm.Text(rest))
	}
	out.Parts = append(out.Parts, calls...)
	return out
}

// asWritten returns arguments from which Prepare will learn what the parser
// did: that they were cut off, or what had to be mended.
func asWritten(c parsejson.Call, written [][]string) string {
	if c.Truncated {
		open := strings.TrimSuffix(strings.TrimSpace(string(c.Arguments)), "}")
		if strings.TrimSpace(open) == "{" {
			return open
		}
		return open + ","
	}
	if len(c.Repairs) > 0 {
		want := parseValue(string(c.Arguments)).String()
		for _, w := range written {
			if r, err := parsejson.Parse(w[2]); err == nil && !r.Truncated && parseValue(string(r.JSON)).String() == want {
				return strings.TrimSpace(w[2])
			}
		}
	}
	return string(c.Arguments)
}

// A brokenCall is past mending.
type brokenCall struct {
	call llm.Call
	text string // as written
}

// unreadable takes out of text the calls that are past mending. Left as text
// they would end the run; as calls they earn the model a retry.
func unreadable(text string) (calls []brokenCall, rest string) {
	const standIn = "unreadable"
	done := 0
	for _, at := range asPrompted.FindAllStringSubmatchIndex(text, maxWritten) {
		// If a sound call in its place would not count, it is only being shown.
		sound := text[:at[0]] + `<tool_call>{"name": "` + standIn + `", "arguments": {}}</tool_call>` + text[at[1]:]
		if found, _ := parsejson.Calls(sound, []string{standIn}); len(found) == 0 {
			continue
		}
		// The arguments show the model its mistake, but must not be able to run.
		arguments := strings.TrimSpace(text[at[4]:at[5]])
		if _, err := parsejson.Parse(arguments); err == nil || !strings.HasPrefix(arguments, "{") || !strings.HasSuffix(arguments, "}") {
			arguments = standIn
		}
		calls = append(calls, brokenCall{llm.Call{Name: text[at[2]:at[3]], Arguments: arguments}, text[at[0]:at[1]]})
		rest, done = rest+text[done:at[0]], at[1]
	}
	return calls, rest + text[done:]
}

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
