package parsejson

import (
	"strings"
	"unicode"
)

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
		inner    int    // unescaped quotes taken as text
		paired   = true // every quote so far has its partner
		doubtful bool   // the open pair began with what looked like a closing quote
		crossed  bool   // the text includes what looked like the start of the next member
		passed   bool   // the text includes what looked like the end of the whole value
	)
	for i := start; !s.work.spent(); i++ {
		var q quote
		if i, q = findQuote(src, i, opener); i == len(src) {
			break
		}
		if endsInEscape(src[start:i]) {
			if paired && endsInDrivePath(src[start:i-1]) && s.after(i+q.size) >= endOfValue {
				s.guessed = true
				return i, q.size, nil // "C:\dir\"
			}
			paired, doubtful = !paired, false
			continue
		}
		if inner == 0 && opener.plain() {
			if curly, ok := s.curlyEnd(start, i); ok {
				s.note(requoted)
				s.guessed = true
				return curly, len("”"), nil
			}
		}
		next := i + q.size
		sign := s.after(next)
		switch {
		case sign == endOfValue && s.closesInText(&text, i, q):
			sign, passed = textGoesOn, passed || at(src, next) != ')'
		case opener.curly && !q.curly && paired && oneOf(src[i-1], beforeOpening):
			sign = textGoesOn // as in “name=""”
		case sign == emptyMember && !paired:
			sign = textGoesOn // as in case "a", "b": return
		}
		switch {
		case sign == endOfInput && inner > 0:
			return len(src), 0, nil // there is no telling whether more was to come
		case sign != textGoesOn && (paired || inner == 0):
			if crossed && text.depth(i) != 0 {
				return 0, 0, s.ambiguousQuote(i)
			}
			return i, q.size, nil
		case sign >= nextMember:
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
		s.guessed = true
	}
	s.work.spend(len(src) - start)
	if inner > 0 && (passed || hasSuffix(src[:s.end], "}")) {
		return 0, 0, s.ambiguousQuote(start)
	}
	return len(src), 0, nil
}

// beforeOpening has the bytes after which, in code, a quote opens a string.
const beforeOpening = " (=+{"

// closesInText reports whether the brackets after the quote at i belong to
// the text, although they could end the value.
func (s *scanner) closesInText(text *brackets, i int, q quote) bool {
	next, prev := i+q.size, s.src[i-1]
	if at(s.src, next) == ')' && s.tuples == 0 && (text.depth(i) > 0 || prev == ' ') {
		return true
	}
	if !oneOf(prev, beforeOpening) || s.atEnd(skipAny(s.src, next, "}]"+jsonSpace)) {
		return false
	}
	// The quote stands where one opens, as in printf("}\n"), and it does if the
	// next one opens nothing.
	k, partner := findQuote(s.src, next, q)
	s.work.spend(k - next)
	if k == len(s.src) {
		return false
	}
	role := roleOf(s.src[next:k], partner, s.src[k+partner.size:])
	return role == closing || role == either
}

// curlyEnd returns the offset of a curly quote that ends the string at start,
// if the straight one at i proves to open the next key, as in "x”, "y": 1.
func (s *scanner) curlyEnd(start, i int) (int, bool) {
	if !isLetter(at(s.src, i+1)) {
		return 0, false
	}
	text, ok := strings.CutSuffix(strings.TrimRight(s.src[start:i], jsonSpace), "”,")
	return start + len(text), ok && s.top().object && s.key(i).follows == aKey && !strings.Contains(text, "“")
}

// A sign is what the input after a quote suggests.
type sign int

const (
	textGoesOn sign = iota // it cannot be JSON
	endOfInput
	maybeJSON   // it can be JSON, but is as usual in text
	endOfValue  // it closes the outermost value
	nextMember  // it starts another member, or another value
	emptyMember // it has a key, but then nothing that could be a value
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
	if s.onlyLooksLikeComment(&g, pops) {
		return textGoesOn
	}
	quoteNext := g.commas == 0 && !g.bare && g.follows != aKey
	touching := g.next == g.closed && g.next+1 < s.end
	switch {
	case pops == len(s.stack) && touching && (quoteNext || g.matched < pops && g.follows == other):
		return textGoesOn // as in c == "}" and /['"]/
	case pops == len(s.stack) && at(s.src, g.next) == '{':
		return nextMember
	case pops == len(s.stack):
		return endOfValue
	case g.follows == theEnd && pops == 0 && g.commas == 0:
		return endOfInput
	case g.follows == theEnd:
		return maybeJSON
	case g.follows == aKey && !g.bare:
		// A string is a value, and may be too long to read twice.
		if v := s.skipTrivia(g.value, new(trivia)); quoteAt(s.src, v).size == 0 && s.key(v).follows == other {
			return emptyMember
		}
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

// onlyLooksLikeComment reports whether a comment in the gap after a quote is
// rather more text, as in href="#top".
func (s *scanner) onlyLooksLikeComment(g *gap, pops int) bool {
	if g.trivia&comment == 0 || g.commas > 0 {
		return false
	}
	touches := oneOf(at(s.src, g.start), "#/")
	leavesOpen := g.follows == theEnd && pops < len(s.stack)
	if touches && leavesOpen && pops == 0 {
		return true
	}
	return (touches || leavesOpen) && strings.ContainsAny(s.src[g.start:g.next], `"'`)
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
