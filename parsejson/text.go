package parsejson

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

const jsonSpace = " \t\r\n"

// A span is a range of offsets.
type span struct{ start, end int }

// at returns s[i], or 0 outside s.
func at(s string, i int) byte {
	if i < 0 || i >= len(s) {
		return 0
	}
	return s[i]
}

func oneOf(c byte, set string) bool { return strings.IndexByte(set, c) >= 0 }
func isSpace(c byte) bool           { return c == ' ' || c == '\n' || c == '\t' || c == '\r' }
func isDigit(c byte) bool           { return '0' <= c && c <= '9' }
func isLower(c byte) bool           { return 'a' <= c && c <= 'z' }
func isUpper(c byte) bool           { return 'A' <= c && c <= 'Z' }
func isLetter(c byte) bool          { return isLower(c) || isUpper(c) }
func isAlnum(c byte) bool           { return isLetter(c) || isDigit(c) }
func isHex(c byte) bool             { return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'f' }

// isBlank is true of white space, visible to JSON or not.
func isBlank(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' || r == '\u200B' }

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func firstRune(s string) rune {
	r, _ := utf8.DecodeRuneInString(s)
	return r
}

func lastRune(s string) rune {
	r, _ := utf8.DecodeLastRuneInString(s)
	return r
}

// skip returns the offset of the first byte from i on that is not in the class.
func skip(s string, i int, class func(byte) bool) int {
	for i < len(s) && class(s[i]) {
		i++
	}
	return i
}

func skipSpace(s string, i int) int { return skip(s, i, isSpace) }

// skipAny skips the bytes in set.
func skipAny(s string, i int, set string) int {
	return len(s) - len(strings.TrimLeft(s[i:], set))
}

// find returns the offset of the first sub from i on, or len(s).
func find(s string, i int, sub string) int {
	if n := strings.Index(s[i:], sub); n >= 0 {
		return i + n
	}
	return len(s)
}

// past returns the offset after the first sub from i on, or len(s).
func past(s string, i int, sub string) int { return min(find(s, i, sub)+len(sub), len(s)) }

// prefixLen returns the length of the first of prefixes that s starts with, or 0.
func prefixLen(s string, prefixes ...string) int {
	for _, prefix := range prefixes {
		if strings.HasPrefix(s, prefix) {
			return len(prefix)
		}
	}
	return 0
}

func hasSuffix(s string, suffixes ...string) bool {
	for _, suffix := range suffixes {
		if strings.HasSuffix(s, suffix) {
			return true
		}
	}
	return false
}

// hasHex reports whether s has n hexadecimal digits at i.
func hasHex(s string, i, n int) bool {
	return i+n <= len(s) && skip(s[:i+n], i, isHex) == i+n
}

// appendText appends text as the inside of a JSON string. Unlike
// encoding/json it leaves HTML and invalid UTF-8 as they are.
func appendText(out []byte, text string) []byte {
	for {
		n := skipPlain(text, 0)
		if out = append(out, text[:n]...); n == len(text) {
			return out
		}
		out, text = appendEscape(out, text[n]), text[n+1:]
	}
}

// appendEscape appends the escape for a quote, backslash or control character.
func appendEscape(out []byte, c byte) []byte {
	const hex = "0123456789abcdef"
	switch c {
	case '"', '\\':
		return append(out, '\\', c)
	case '\n':
		return append(out, '\\', 'n')
	case '\t':
		return append(out, '\\', 't')
	case '\r':
		return append(out, '\\', 'r')
	}
	return append(out, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
}

func appendString(out []byte, text string) []byte {
	return append(appendText(append(out, '"'), text), '"')
}
