package parsejson_test

import (
	"encoding/json"
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/hardy/hardy/parsejson"
)

// TestMain seeds the property tests. The command line can override both
// settings, as in -rapid.seed=2 -rapid.checks=100000.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "300", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// fragments are what a lenient parser is most likely to mistake for syntax.
var fragments = []string{
	`"`, `"`, `'`, `\`, `{`, `}`, `[`, `]`, `(`, `)`, `,`, `:`, ` `, "\n", "\t", "“", "”", "’", "`", "```", "//", "/*", "*/", "#",
	`", "k": "`, `"}`, `\n`, `\d`, `\u00e9`, `C:\`, "a", "key", "é", "😀", "1", "-", "true", "None", "<think>", "</think>", "<|call|>",
	"<tool_call>", "</tool_call>", "<function=t>", "<parameter=k>", "</parameter>", "</function>", "[TOOL_CALLS]",
}

var texts = rapid.OneOf(
	rapid.StringN(0, 8, -1),
	rapid.Map(rapid.SliceOfN(rapid.SampledFrom(fragments), 0, 8), func(parts []string) string { return strings.Join(parts, "") }),
)

func values(depth int) *rapid.Generator[any] {
	kinds := []*rapid.Generator[any]{
		texts.AsAny(), texts.AsAny(), rapid.Bool().AsAny(), rapid.Just[any](nil),
		rapid.Map(rapid.StringMatching(`-?(0|[1-9][0-9]{0,25})(\.[0-9]{1,3})?([eE][+-]?[0-9]{1,3})?`), func(s string) any { return json.Number(s) }),
	}
	if depth > 0 {
		kinds = append(kinds, objects(depth-1, 0).AsAny(), rapid.SliceOfN(values(depth-1), 0, 3).AsAny())
	}
	return rapid.OneOf(kinds...)
}

func objects(depth, least int) *rapid.Generator[map[string]any] {
	return rapid.MapOfN(texts, values(depth), least, 3)
}

// encode writes value compactly or indented.
func encode(t *rapid.T, value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", rapid.SampledFrom([]string{"", " "}).Draw(t, "indent"))
	if err := encoder.Encode(value); err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(text.String())
}

func TestValidValuesSurvive(t *testing.T) {
	generator := values(3)
	rapid.Check(t, func(t *rapid.T) {
		value := generator.Draw(t, "value")
		if s, ok := value.(string); ok && strings.Contains(s, "{") {
			t.Skip("it may encode an object")
		}
		text := encode(t, value)
		got, err := parsejson.Parse(text)
		if err != nil || string(got.JSON) != text || got.Stage != parsejson.Strict || got.Truncated || got.Hint() != "" {
			t.Fatalf("Parse(%q) = %+v, %v", text, got, err)
		}
	})
}

func TestObjectsSurviveDamageAroundThem(t *testing.T) {
	quote := func(s string) string {
		quoted, _ := json.Marshal(s)
		return string(quoted)
	}
	damages := map[string]func(string) string{
		"fence":          func(s string) string { return "```json\n" + s + "\n```" },
		"prose":          func(s string) string { return "Here it is: " + s + "\nThat's all." },
		"reasoning":      func(s string) string { return `<think>{"x": 1}</think>` + s + "<|im_end|>" },
		"trailing comma": func(s string) string { return s[:len(s)-1] + ",}" },
		"extra closer":   func(s string) string { return s + "}" },
		"comment":        func(s string) string { return "{ // it's \"x\"\n" + s[1:] },
		"repeat":         func(s string) string { return s + s },
		"string":         quote,
		"escaping":       func(s string) string { q := quote(s); return q[1 : len(q)-1] },
	}
	generator := objects(2, 1)
	for name, damage := range damages {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			text := encode(t, generator.Draw(t, "object"))
			input := damage(text)
			got, err := parsejson.Parse(input)
			if err != nil || got.Truncated || !cmp.Equal(decode(t, []byte(text)), decode(t, got.JSON)) {
				t.Fatalf("Parse(%q) = %s, %v", input, got.JSON, err)
			}
		}))
	}
}

// within reports whether every scalar and empty container of part stands at
// the same path in whole.
func within(part, whole any) bool {
	switch part := part.(type) {
	case map[string]any:
		whole, ok := whole.(map[string]any)
		for key, value := range part {
			other, has := whole[key]
			ok = ok && has && within(value, other)
		}
		return ok && (len(part) > 0 || len(whole) == 0)
	case []any:
		whole, ok := whole.([]any)
		for i, value := range part {
			ok = ok && i < len(whole) && within(value, whole[i])
		}
		return ok && (len(part) > 0 || len(whole) == 0)
	}
	return part == whole
}

func TestPrefixesHoldOnlyWhatWasComplete(t *testing.T) {
	generator := objects(2, 0)
	rapid.Check(t, func(t *rapid.T) {
		text := encode(t, generator.Draw(t, "object"))
		lead := rapid.SampledFrom([]string{"", "", "```json\n", "Here: "}).Draw(t, "lead")
		whole := decode(t, []byte(text))
		for n := range len(text) {
			got, err := parsejson.Parse(lead + text[:n])
			if err == nil && (!got.Truncated || !within(decode(t, got.JSON), whole)) {
				t.Fatalf("Parse(%q) = %s, truncated %t", lead+text[:n], got.JSON, got.Truncated)
			}
		}
	})
}

func TestPrefixesOfCallsAreWholeOrFlagged(t *testing.T) {
	for _, c := range load[textCase](t, "leaked.jsonl") {
		for n := 0; n < len(c.Text) && len(c.Want) > 0; n++ {
			calls, _ := parsejson.Calls(c.Text[:n], c.Tools)
			for i, call := range calls {
				got, want := decode(t, call.Arguments), decode(t, c.Want[i].Arguments)
				partial := call.Truncated && (string(call.Arguments) == "{}" || within(got, want))
				if call.Name != c.Want[i].Name || !partial && !cmp.Equal(got, want) {
					t.Errorf("Calls(%q) gave %s(%s), truncated %t", c.Text[:n], call.Name, call.Arguments, call.Truncated)
				}
			}
		}
	}
}

func TestOutputIsAlwaysValid(t *testing.T) {
	parts := rapid.SliceOfN(rapid.SampledFrom(append([]string{`{"a": `, `{"a": "`, `{"name": "t", "arguments": `}, fragments...)), 0, 24)
	rapid.Check(t, func(t *rapid.T) {
		input := strings.Join(parts.Draw(t, "parts"), "")
		checkParse(t, input)
		checkParse(t, `{"k": "`+input+`"}`)
		checkCalls(t, input)
	})
}

func TestMutatedCorpusKeepsThePromises(t *testing.T) {
	var inputs []string
	for _, c := range load[argumentCase](t, "arguments*.jsonl") {
		inputs = append(inputs, c.Input)
	}
	for _, c := range load[textCase](t, "leaked*.jsonl") {
		inputs = append(inputs, c.Text)
	}
	rapid.Check(t, func(t *rapid.T) {
		input := inputs[rapid.IntRange(0, len(inputs)-1).Draw(t, "case")]
		for range 6 {
			from := rapid.IntRange(0, len(input)).Draw(t, "from")
			to := min(len(input), from+rapid.IntRange(0, 3).Draw(t, "cut"))
			input = input[:from] + rapid.SampledFrom(fragments).Draw(t, "insert") + input[to:]
			for _, text := range []string{input, input[:from]} {
				checkParse(t, text)
				checkCalls(t, text)
			}
		}
	})
}
