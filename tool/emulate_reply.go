package tool

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hardy/hardy/internal/textcall"
	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/parsejson"
)

// invented matches the start of a result that the model wrote itself.
var invented = regexp.MustCompile(`(?m)(?:^|</tool_call>)[ \t]*(<tool_res(?:ult|ponse))`)

// readCalls turns the calls in the text of a reply into parts.
func readCalls(m *llm.Message, tools []llm.ToolSpec) *llm.Message {
	text := m.Text()
	var names []string
	for _, t := range tools {
		names = append(names, t.Name)
	}
	// A call to a tool that does not exist must get its answer too.
	written := textcall.Written(text)
	for _, w := range written {
		if !slices.Contains(names, w.Name) {
			names = append(names, w.Name)
		}
	}

	found, rest := parsejson.Calls(text, names)
	// With no stop sequence a model may go on to invent a result, and build on it.
	if invented.MatchString(rest) {
		for _, at := range invented.FindAllStringSubmatchIndex(text, textcall.Max) {
			early, before := parsejson.Calls(text[:at[2]], names)
			broken, _ := textcall.Unreadable(before, names)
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
	broken, rest := textcall.Unreadable(rest, names)
	from := 0
	for n, b := range broken {
		// Results come in the order of the calls, so each keeps its place.
		at := from + max(0, strings.Index(text[from:], b.Text))
		sound, _ := parsejson.Calls(text[:at], names)
		calls = slices.Insert(calls, min(len(sound)+n, len(calls)), llm.Part{Call: &llm.Call{Name: b.Name, Arguments: b.Arguments}})
		from = min(at+len(b.Text), len(text))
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
func asWritten(c parsejson.Call, written []textcall.Call) string {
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
			if r, err := parsejson.Parse(w.Arguments); err == nil && !r.Truncated && parseValue(string(r.JSON)).String() == want {
				return w.Arguments
			}
		}
	}
	return string(c.Arguments)
}
