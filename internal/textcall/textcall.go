// Package textcall finds the calls that parsejson.Calls leaves in a reply, as
// misspelled or unreadable. Left as text they would end the run; as calls they
// are mended, or earn the model a retry.
package textcall

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/hardy/hardy/parsejson"
)

// Max bounds how many places in one reply get a second look.
const Max = 100

const naming = `["']?name["']?\s*:\s*["']([\w.-]{1,64})["']`

var (
	// namedFirst matches a call whatever its name and however broken its arguments.
	namedFirst = regexp.MustCompile(`(?s)<tool_call>\s*\{\s*` + naming + `\s*(?:,\s*["']?arguments["']?\s*:)?(.*?)\}?\s*(?:</tool_call>|\z)`)

	// namedLast matches the end of a call whose name follows its arguments.
	namedLast = regexp.MustCompile(naming + `\s*\}\s*</tool_call>`)
)

// A Call is a block as the model wrote it.
type Call struct {
	Name, Arguments string
	Text            string // the whole block
}

// Written returns what looks like a call in text, even if it is only quoted.
// One whose name comes last has only its Name.
func Written(text string) (calls []Call) {
	for _, m := range namedFirst.FindAllStringSubmatch(text, Max) {
		calls = append(calls, Call{m[1], strings.TrimSpace(m[2]), m[0]})
	}
	for _, m := range namedLast.FindAllStringSubmatch(text, Max) {
		calls = append(calls, Call{Name: m[1]})
	}
	return calls
}

// Unreadable takes the calls to the named tools out of what parsejson.Calls
// left. Their arguments never parse, so they cannot run.
func Unreadable(text string, tools []string) (calls []Call, rest string) {
	const standIn = "unreadable"
	done := 0
	for _, at := range namedFirst.FindAllStringSubmatchIndex(text, Max) {
		c := Call{text[at[2]:at[3]], strings.TrimSpace(text[at[4]:at[5]]), text[at[0]:at[1]]}
		if !slices.Contains(tools, c.Name) {
			continue
		}
		// If a sound call in its place would not count, it is only being shown.
		sound := text[:at[0]] + `<tool_call>{"name": "` + standIn + `", "arguments": {}}</tool_call>` + text[at[1]:]
		if found, _ := parsejson.Calls(sound, []string{standIn}); len(found) == 0 {
			continue
		}
		// Where it is safe, the arguments stay, to show the model its mistake.
		if _, err := parsejson.Parse(c.Arguments); err == nil || !strings.HasPrefix(c.Arguments, "{") || !strings.HasSuffix(c.Arguments, "}") {
			c.Arguments = standIn
		}
		calls = append(calls, c)
		rest, done = rest+text[done:at[0]], at[1]
	}
	return calls, rest + text[done:]
}

// Spellings adds to tools the words of text that [Fold] to one of them.
func Spellings(text string, tools []string) []string {
	folded := make(map[string]bool, len(tools))
	for _, name := range tools {
		folded[Fold(name)] = true
	}
	most := len(tools) + Max
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool {
		return r != '_' && r != '-' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
	}) {
		if len(tools) < most && folded[Fold(word)] && !slices.Contains(tools, word) {
			tools = append(slices.Clip(tools), word)
		}
	}
	return tools
}

// Fold returns a name without its case and separators.
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || r == '.' || unicode.IsSpace(r) {
			return -1
		}
		// Through upper case, since encoding/json takes ſ for s.
		return unicode.ToLower(unicode.ToUpper(r))
	}, name)
}
