package parsejson_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hardy/hardy/parsejson"
)

// A hostile input repeats a unit that invites a parser to start over.
type hostile struct{ name, start, unit string }

var hostiles = []hostile{
	{"braces", "", "{"},
	{"brackets", "", "["},
	{"quotes", `{"a": "`, `"`},
	{"backslashes", `{"a": "\d`, `\`},
	{"openers in prose", "", "see { and [a "},
	{"keys in prose", "", "so {a: "},
	{"unclosed strings", "", `or ["a"b `},
	{"comments after quotes", `{"a": "x`, ` " /* `},
	{"paths", `{"a": "`, `C:\d\n `},
	{"think tags", "", "a <think> "},
	{"backticks", "", "` `` ``` "},
	{"call tags", "", `<tool_call>{"a": "`},
	{"parameter tags", "<function=t><parameter=a>", "</parameter> x"},
}

func (h hostile) input(size int) string { return h.start + strings.Repeat(h.unit, size/len(h.unit)) }

// In quadratic time, any of these would outlast the test's timeout.
func TestHostileInputEnds(t *testing.T) {
	for _, h := range hostiles {
		t.Run(h.name, func(t *testing.T) {
			input := h.input(1 << 20)
			if got, err := parsejson.Parse(input); err == nil {
				t.Errorf("Parse gave %.40s", got.JSON)
			}
			if calls, _ := parsejson.Calls(input, []string{"bash"}); calls != nil {
				t.Errorf("Calls gave %d calls", len(calls))
			}
		})
	}
}

// Time is linear if the bytes per second are the same at both sizes.
func BenchmarkHostile(b *testing.B) {
	for _, h := range hostiles {
		for _, size := range []int{1 << 18, 1 << 20} {
			input := h.input(size)
			b.Run(fmt.Sprintf("%s/%dKB", h.name, size>>10), func(b *testing.B) {
				b.SetBytes(int64(len(input)))
				for b.Loop() {
					_, _ = parsejson.Parse(input)
					parsejson.Calls(input, []string{"t"})
				}
			})
		}
	}
}
