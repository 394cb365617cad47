package parsejson

import "strings"

// trim is stage 2. It removes white space and a Markdown fence or code span,
// either end of which may be missing, and returns what is left and its offset.
func trim(input string) (body string, offset int, fenced bool) {
	body = strings.TrimLeftFunc(input, isBlank)
	if n := fenceLen(body); n > 0 {
		body, fenced = strings.TrimLeftFunc(body[n:], isBlank), true
	}
	offset = len(input) - len(body)
	body = strings.TrimRightFunc(body, isBlank)
	if hasSuffix(body, "`", "~~~") {
		body, fenced = strings.TrimRightFunc(strings.TrimRight(body, "`~"), isBlank), true
	}
	return body, offset, fenced
}

// fenceLen returns the length of the opening fence, with its language, or of
// the backticks that s starts with.
func fenceLen(s string) int {
	if prefixLen(s, "```", "~~~") == 0 {
		return skipAny(s, 0, "`")
	}
	n := skipAny(s, 0, s[:1])
	if language := skipAny(s, n, " "); isLetter(at(s, language)) {
		return skip(s, language, isNameByte)
	}
	return n
}

// isNameByte is true of the bytes in the name of a language, a tag or a tool.
func isNameByte(c byte) bool { return isAlnum(c) || c == '_' || c == '-' || c == '.' }

// contentEnd returns where text ends, not counting the fences, closing tags
// and special tokens with which a model stops.
func contentEnd(text string) int {
	for {
		text = strings.TrimRightFunc(text, func(r rune) bool { return isBlank(r) || r == '`' || r == '~' })
		tail := text[max(0, len(text)-maxTag):]
		tail = tail[max(0, strings.LastIndexByte(tail, '<')):]
		if tail == "" || tokenLen(tail) != len(tail) {
			return len(text)
		}
		text = text[:len(text)-len(tail)]
	}
}

const maxTag = 256

// tokenLen returns the length of the special token or closing tag that s
// starts with, or 0.
func tokenLen(s string) int {
	if prefixLen(s, "<|", "<｜", "</", "<end_of_turn>", "<eos>") == 0 {
		return 0
	}
	s = s[:min(len(s), maxTag)]
	if n := 1 + strings.IndexAny(s[1:], "<>\"'{}[] \n"); s[n] == '>' {
		return n + 1
	}
	return 0
}
