package parsejson

import (
	"fmt"
	"strings"
)

// A quote is a mark that can open or close a string.
type quote struct {
	size   int // in bytes; 0 for no quote
	single bool
	curly  bool
	left   bool // “ or ‘
}

func (q quote) plain() bool   { return q == quote{size: 1} }
func (q quote) escaped() bool { return q.size == len(`\"`) }

// closes reports whether q can end a string that opener began.
func (q quote) closes(opener quote) bool {
	return q.size > 0 && q.single == opener.single && (opener.curly || !q.curly)
}

func quoteAt(s string, i int) quote {
	switch at(s, i) {
	case '"':
		return quote{size: 1}
	case '\'':
		return quote{size: 1, single: true}
	case '\\':
		if at(s, i+1) == '"' {
			return quote{size: 2}
		}
	case "“"[0]:
		if r := firstRune(s[i:]); strings.ContainsRune("“”„‘’", r) {
			return quote{size: len("“"), curly: true, single: r == '‘' || r == '’', left: r != '”' && r != '’'}
		}
	}
	return quote{}
}

// findQuote returns the first quote from i on that matches opener, escaped or
// not, and its offset. That is len(s) if there is none.
func findQuote(s string, i int, opener quote) (int, quote) {
	switch {
	case opener.curly:
		for ; i < len(s); i++ {
			if q := quoteAt(s, i); q.closes(opener) && !q.escaped() {
				return i, q
			}
		}
		return len(s), opener
	case opener.single:
		return find(s, i, "'"), opener
	}
	return find(s, i, `"`), opener
}

// endsInEscape reports whether before ends in a backslash that escapes what follows.
func endsInEscape(before string) bool {
	return (len(before)-len(strings.TrimRight(before, `\`)))%2 == 1
}

// nextQuote returns the offset and size of the first unescaped quote from i on
// that matches opener, or len(s) and 0. With curlyKey, it also takes a curly
// quote that stands before a colon and a value.
func nextQuote(s string, i int, opener quote, curlyKey bool) (int, int) {
	for ; i < len(s); i++ {
		if s[i] == '\\' && !opener.escaped() {
			i++
		} else if q := quoteAt(s, i); q.closes(opener) || curlyKey && q.curly && !q.single && endsCurlyKey(s, i+q.size) {
			return i, q.size
		}
	}
	return len(s), 0
}

// endsCurlyKey reports whether a colon and a string start at s[i].
func endsCurlyKey(s string, i int) bool {
	if at(s, i) != ':' {
		return false
	}
	i = skipSpace(s, i+1)
	return quoteAt(s, i).curly || at(s, i) == '"' && isAlnum(at(s, i+1))
}

// quoted reads a string value.
func (s *scanner) quoted(i int) (int, *Error) {
	opener := quoteAt(s.src, i)
	start := i + opener.size
	var end, size int
	var err *Error
	switch {
	case s.exact:
		end, size = s.nextPlainQuote(start)
	case opener.escaped():
		// Only some strings are escaped twice, so it is unknown what a
		// backslash inside this one means.
		end = find(s.src, start, `\`)
		if size = 2; end < len(s.src) && at(s.src, end+1) != '"' || strings.Contains(s.src[start:end], `"`) {
			s.work.spend(end - start)
			return 0, expected("a string in plain double quotes", s.src, i)
		}
	case prefixLen(s.src[i:], `"""`, "'''") > 0 && at(s.src, i+3) != s.src[i]:
		start, size = i+3, 3
		end = find(s.src, start, s.src[i:start])
		if opener.size = 3; end == len(s.src) && hasSuffix(s.src[:s.end], "}") {
			s.work.spend(end - start)
			return 0, s.ambiguousQuote(i)
		}
	default:
		if end, size, err = s.closingQuote(start, opener); err != nil {
			return 0, err
		}
	}
	if end == len(s.src) {
		// Input that ends so was more likely finished, with a slip, than cut.
		text := s.src[min(start, s.end):s.end]
		otherQuote := hasSuffix(text, "'}") && strings.Count(text, "'") == 1 || opener.single && hasSuffix(text, `"}`) && strings.Count(text, `"`) == 1
		if otherQuote || hasSuffix(text, "”}") || hasSuffix(text, `\"}`) && endsInDrivePath(text[:len(text)-3]) {
			s.work.spend(end - start)
			return 0, &Error{Offset: i, Cause: fmt.Sprintf("the string for %q has no closing quote", s.path())}
		}
		return 0, s.cut(end)
	}
	return end + size, s.writeString(i, s.src[start:end], opener, s.nearestKey())
}

// nextPlainQuote finds the end of a string in valid JSON.
func (s *scanner) nextPlainQuote(start int) (int, int) {
	i := find(s.src, start, `"`)
	for i < len(s.src) && endsInEscape(s.src[start:i]) {
		i = find(s.src, i+1, `"`)
	}
	return i, 1
}

// nearestKey returns the key of the value under way, or of its array.
func (s *scanner) nearestKey() string {
	if f := s.top(); f.object || len(s.stack) == 1 {
		return f.key
	}
	return s.stack[len(s.stack)-2].key
}

func (s *scanner) ambiguousQuote(i int) *Error {
	return &Error{Offset: i, Cause: fmt.Sprintf(`it is unclear where the string for %q ends; write each quote inside it as \"`, s.path())}
}
