package analyze

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// clip returns at most n bytes of s and an ellipsis. It never shares memory
// with s, so that a report does not keep a log alive.
func clip(s string, n int) string {
	if len(s) <= n {
		return strings.Clone(s)
	}
	for n > 0 && !utf8.RuneStart(s[n]) {
		n--
	}
	return s[:n] + "…"
}

// keptText is a little less than ingest keeps of a text when it reads fast.
// Looking no further gives the same report however the logs were read.
const keptText = 290

// oneLine returns the beginning of s with its white space collapsed.
func oneLine(s string, n int) string {
	return clip(strings.Join(strings.Fields(clip(s, keptText)), " "), n)
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	if strings.HasSuffix(noun, "ch") {
		noun += "e"
	}
	digits := strconv.Itoa(n)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits + " " + noun + "s"
}

func ratio[A, B int | float64](a A, b B) float64 {
	if b == 0 {
		return 0
	}
	return float64(a) / float64(b)
}
