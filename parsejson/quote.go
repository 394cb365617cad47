package parsejson

import (
	"fmt"
	"strings"
	"unicode"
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

// nextQuote returns the offset and size of the first unescaped quote from i on
// that matches opener, or len(s) and 0.
func nextQuote(s string, i int, opener quote) (int, int) {
	for ; i < len(s); i++ {
		if s[i] == '\\' && !opener.escaped() {
			i++
		} else if q := quoteAt(s, i); q.closes(opener) || q.curly && !q.single && !opener.single && endsCurlyKey(s, i+q.size) {
			return i, q.size
		}
	}
	return len(s), 0
}

// endsCurlyKey reports whether a colon and a value follow at i, where a curly
// quote may have closed a key that a straight one opened.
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
	switch triple := strings.Repeat(s.src[i:i+1], 3); {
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
	case strings.HasPrefix(s.src[i:], triple) && at(s.src, i+3) != s.src[i]:
		start, size = i+3, 3
		end = find(s.src, start, triple)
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
		if text := s.src[:s.end]; hasSuffix(text, "”}") || hasSuffix(text, `\"}`) && endsInDrivePath(text[:len(text)-3]) {
			s.work.spend(end - start)
			return 0, &Error{Offset: i, Cause: fmt.Sprintf("the string for %q has no closing quote", s.path())}
		}
		return 0, s.cut(end)
	}
	return end + size, s.writeString(i, s.src[start:end], opener, s.nearestKey())
}

// nextPlainQuote is nextQuote for valid JSON.
func (s *scanner) nextPlainQuote(start int) (int, int) {
	if end, ok := endOfString(s.src, start-1); ok {
		return end - 1, 1
	}
	return len(s.src), 0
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

// closingQuote finds the end of a string that may hold unescaped quotes. It
// returns the offset and size of the closing quote, or len(s.src) if the
// string was cut off.
//
// Quotes inside text come in pairs. So a quote ends the string when it does
// not finish a pair and the JSON can go on after it. When those two signs
// disagree, and brackets in the text do not settle it, the input is refused.
func (s *scanner) closingQuote(start int, opener quote) (end, size int, err *Error) {
	var (
		src      = s.src
		text     = brackets{src: src, counted: start}
		inner    int // unescaped quotes taken as text
		paired   = true
		doubtful bool // the open pair began with what looked like a closing quote
		crossed  bool // the text includes what looked like the start of the next member
		passed   bool // the text includes what looked like the end of the whole value
	)
	for i := start; i < len(src) && !s.work.spent(); i++ {
		c := src[i]
		if c == '\\' {
			if i++; !quoteAt(src, i).closes(opener) || at(src, i) == '\\' {
				continue
			}
			if paired && endsInDrivePath(src[start:i-1]) && s.after(i+1) >= endOfValue {
				return i, 1, nil // "C:\dir\"
			}
			paired, doubtful = !paired, false
			continue
		}
		if c != '"' && c != '\'' && c != "“"[0] {
			continue
		}
		q := quoteAt(src, i)
		if !q.closes(opener) {
			if q.curly && !q.single && opener.plain() && inner == 0 && s.endsCurlyValue(start, i) {
				s.note(requoted)
				return i, q.size, nil
			}
			continue
		}
		next := i + q.size
		sign := s.after(next)
		if sign == endOfValue && at(src, next) == ')' && s.tuples == 0 && text.depth(i) > 0 {
			sign = textGoesOn // the parenthesis closes one in the text
		}
		switch {
		case sign == endOfInput && inner > 0:
			return len(src), 0, nil // there is no telling whether more was to come
		case sign != textGoesOn && (paired || inner == 0):
			if crossed && text.depth(i) != 0 {
				return 0, 0, s.ambiguousQuote(i)
			}
			return i, q.size, nil
		case sign == nextMember:
			if crossed = true; text.depth(i) <= 0 {
				return 0, 0, s.ambiguousQuote(i)
			}
		case sign == endOfValue:
			passed = passed || text.depth(i) <= 0
		}
		switch role := roleOf(src[start:i], q, src[next:]); {
		case role == apostrophe:
		case !paired:
			if paired = true; doubtful && isAlnum(at(src, next)) {
				return 0, 0, s.ambiguousQuote(i) // the pair is inside out, as in "a ", "b" "c"
			}
		case role == closing && inner == 0:
			return i, q.size, nil // the fault lies in what follows
		case role == closing:
			return 0, 0, s.ambiguousQuote(i)
		case role != lone:
			paired, doubtful = false, role == either
		}
		inner++
	}
	s.work.spend(len(src) - start)
	if inner > 0 && (passed || hasSuffix(src[:s.end], "}")) {
		return 0, 0, s.ambiguousQuote(start)
	}
	return len(src), 0, nil
}

// endsCurlyValue reports whether the curly quote at i ends a string that a
// straight one opened.
func (s *scanner) endsCurlyValue(start, i int) bool {
	next := i + len("”")
	if at(s.src, next) != ',' || !s.top().object {
		return false
	}
	g := s.gap(next)
	if g.follows != aKey || g.bare || len(g.closers) > 0 || !isLetter(at(s.src, g.next+1)) || s.src[g.next] != '"' {
		return false
	}
	s.work.spend(i - start)
	return !strings.Contains(s.src[start:i], "“")
}

// A sign is what the input after a quote suggests.
type sign int

const (
	textGoesOn sign = iota // it cannot be JSON
	endOfInput
	maybeJSON  // it can be JSON, but is as usual in text
	endOfValue // it closes the outermost value
	nextMember // it starts another member, or another value
)

// after judges the input that follows a quote, at i.
func (s *scanner) after(i int) sign {
	if isAlnum(at(s.src, i)) {
		return textGoesOn
	}
	g := s.gap(i)
	pops, ok := s.resolve(&g)
	if !ok {
		return textGoesOn
	}
	if g.trivia&comment != 0 && (oneOf(at(s.src, i), "#/") || g.follows == theEnd && pops < len(s.stack)) &&
		g.commas == 0 && strings.ContainsAny(s.src[i:g.next], `"'`) {
		return textGoesOn // as in href="#top"
	}
	quoteNext := g.commas == 0 && !g.bare && g.follows != aKey
	switch {
	case pops == len(s.stack) && quoteNext && g.next == g.closed && g.next+1 < s.end:
		return textGoesOn // as in c == "}"
	case pops == len(s.stack) && at(s.src, g.next) == '{':
		return nextMember
	case pops == len(s.stack):
		return endOfValue
	case g.follows == theEnd && pops == 0 && g.commas == 0:
		return endOfInput
	case g.follows == theEnd:
		return maybeJSON
	case g.follows == aKey && !g.bare:
		return nextMember
	case g.commas > 0:
		if g.follows == aStump || g.follows == aKey && !s.bareKeys {
			return maybeJSON
		}
		return nextMember
	case g.follows == aKey && g.next > i, g.follows == aValue && (at(s.src, g.next) == '{' && pops > 0 || !g.bare && pops == 0 && g.next > i):
		return maybeJSON // a comma is missing
	}
	return textGoesOn
}

// A role is what a quote looks like from the characters beside it.
type role int

const (
	opening role = iota
	closing
	either
	lone       // as in 5" or users'
	apostrophe // as in it's
)

func roleOf(before string, q quote, after string) role {
	prev, next := lastRune(before), firstRune(after)
	n := len(before)
	switch {
	case q.single && isWordRune(prev) && isWordRune(next) && !unicode.Is(unicode.Han, prev):
		if prefix := oneOf(before[n-1], "rfb") && !isAlnum(at(before, n-2)) && !strings.HasPrefix(after, "s "); !prefix && at(before, n-2) != '\\' {
			return apostrophe
		}
		return opening
	case !q.single && prev == '\'' && next == '\'', q.single && prev == '"' && next == '"':
		return apostrophe
	case q.left:
		return opening
	case after != "" && !isBlank(next) && !strings.ContainsRune(",;:+.%)]}\"'，：；", next):
		return opening
	case strings.HasPrefix(after, " + "), strings.HasPrefix(after, " +\n"):
		return closing // of one string in a sum of strings
	case n == 0 || isBlank(prev) || strings.ContainsRune("([{=,:<>+|&\"'“：", prev):
		return either
	case oneOf(at(before, n-2), `-\`) && isLetter(before[n-1]), oneOf(before[n-1], "rfb") && n > 1 && oneOf(before[n-2], " (=,"):
		return either // after an option, an escape or a string's prefix
	case isBlank(next) && (isDigit(before[n-1]) || q.single && isWordRune(prev)):
		return lone
	}
	return closing
}

// brackets counts the brackets that are open in a stretch of text.
type brackets struct {
	src           string
	counted, open int
}

// depth returns the count up to offset i, which must not decrease.
func (b *brackets) depth(i int) int {
	for ; b.counted < i; b.counted++ {
		switch b.src[b.counted] {
		case '{', '[', '(':
			b.open++
		case '}', ']', ')':
			b.open--
		}
	}
	return b.open
}
