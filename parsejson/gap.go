package parsejson

import (
	"strings"
	"unicode/utf8"
)

// A gap is what stands between one value and the next member: closing
// brackets, commas, white space and comments. Reading one changes nothing, so
// the scanner also uses it to look past a quote.
type gap struct {
	start    int
	closers  []byte
	matched  int  // how many of the closers, from the first, are the right ones
	closed   int  // offset after the last closer, or after the one that rightly closes the value
	trailing bool // a comma stands before a closer
	commas   int  // after the last closer
	trivia   trivia
	next     int // offset of what follows
	follows  follower
	bare     bool // what follows has no opening quote
}

// A follower is the kind of thing after a gap.
type follower int

const (
	other  follower = iota
	theEnd          // of the input
	aKey            // with its colon
	aValue
	aStump // a key or value at the very end of the input
)

// trivia is a set of things that carry no meaning but are not JSON.
type trivia uint8

const (
	comment trivia = 1 << iota
	escapedSpace
	oddPunctuation
	unclosedKey
)

func (s *scanner) atStop(i int) bool { return s.stop != "" && strings.HasPrefix(s.src[i:], s.stop) }
func (s *scanner) atEnd(i int) bool  { return i >= s.end || s.atStop(i) }

// skipTrivia skips white space and comments, and adds what it saw to seen.
func (s *scanner) skipTrivia(i int, seen *trivia) int {
	for start := i; ; {
		i = skipSpace(s.src, i)
		switch c, d := at(s.src, i), at(s.src, i+1); {
		case c == '#' || c == '/' && d == '/':
			end := find(s.src, i, "\n")
			if end >= s.end && hasSuffix(s.src[:s.end], "}") {
				s.work.spend(end - start)
				return i // a comment would swallow the end of the value
			}
			i, *seen = end, *seen|comment
		case c == '/' && d == '*':
			i, *seen = past(s.src, i+2, "*/"), *seen|comment
		case c == '\\' && oneOf(d, "nrt"):
			i, *seen = i+2, *seen|escapedSpace
		case c >= utf8.RuneSelf && isBlank(firstRune(s.src[i:])):
			i, *seen = i+utf8.RuneLen(firstRune(s.src[i:])), *seen|oddPunctuation
		default:
			s.work.spend(i - start)
			return i
		}
	}
}

func (s *scanner) noteTrivia(seen trivia) {
	if seen&unclosedKey != 0 {
		s.note("closed the quotes of a key")
	}
	if seen&comment != 0 {
		s.note(droppedComment)
	}
	if seen&escapedSpace != 0 {
		s.result.note(Unescaped, unescaped, "")
	}
	if seen&oddPunctuation != 0 {
		s.note("replaced typographic spaces or punctuation")
	}
}

// gap reads the gap that starts at i.
func (s *scanner) gap(i int) gap {
	g := gap{start: i, closed: i, closers: s.closers[:0]}
	var seen trivia // since the last closer; not ours if that ends the value
	depth, tuples := len(s.stack), s.tuples
	for !s.work.spent() {
		i = s.skipTrivia(i, &seen)
		s.work.spend(1)
		if n := prefixLen(s.src[i:], ",", "，"); n > 0 {
			if i, g.commas = i+n, g.commas+1; n > 1 {
				seen |= oddPunctuation
			}
			continue
		}
		c := at(s.src, i)
		if c == ')' && tuples > 0 {
			tuples--
		} else if c != '}' && c != ']' && (c != ')' || i+1 != s.end || len(g.closers) > 0) {
			break
		}
		if i++; g.matched < depth {
			if g.matched == len(g.closers) && c == s.stack[depth-1-g.matched].closer {
				g.matched++
			}
			g.closed, g.trailing, g.trivia = i, g.trailing || g.commas > 0, g.trivia|seen
		}
		g.closers, g.commas, seen = append(g.closers, c), 0, 0
	}
	if g.matched < depth {
		g.trivia |= seen
	}
	k := s.key(i)
	s.closers, g.next, g.follows, g.bare = g.closers, i, k.follows, k.quote.size == 0
	return g
}

// A key is the outcome of trying to read one.
type key struct {
	follows follower
	text    string // as written, without quotes
	quote   quote
	end     int // offset after the colon
	trivia  trivia
}

// key reads a key and its colon at i, or else says what is there instead.
func (s *scanner) key(i int) key {
	if s.atEnd(i) {
		return key{follows: theEnd}
	}
	if oneOf(s.src[i], "{[(") {
		return key{follows: aValue}
	}
	k := key{quote: quoteAt(s.src, i)}
	var end int
	if k.quote.size > 0 {
		closer, size := nextQuote(s.src, i+k.quote.size, k.quote)
		k.follows, k.text, end = aValue, s.src[i+k.quote.size:closer], closer+size
	} else {
		if end = wordEnd(s.src, i); end == i {
			return k
		}
		k.text = s.src[i:end]
		if _, literal := literalFor(k.text); literal || isDigit(k.text[0]) || k.text[0] == '-' {
			k.follows = aValue
		}
		if q := quoteAt(s.src, end); at(s.src, end+q.size) == ':' {
			end += q.size // only the opening quote is missing
		}
	}
	s.work.spend(end - i)
	end = s.skipTrivia(end, &k.trivia)
	keywords := len(s.stack) > 0 && s.stack[0].closer == ')'
	switch {
	case s.atEnd(end):
		k.follows = aStump
	case s.src[end] == ':' || s.src[end] == '=' && keywords:
		k.follows, k.end = aKey, end+1
	case strings.HasPrefix(s.src[end:], "："):
		k.follows, k.end, k.trivia = aKey, end+len("："), k.trivia|oddPunctuation
	case k.quote.plain() && len(s.stack) > 0 && s.top().object && !oneOf(s.src[end], ",}]"):
		// In {"path: "a"} the key lacks its closing quote.
		if name, ok := strings.CutSuffix(strings.TrimRight(k.text, " "), ":"); ok && name != "" && wordEnd(name, 0) == len(name) {
			k.follows, k.end, k.text, k.trivia = aKey, i+len(name)+2, name, unclosedKey
		}
	}
	return k
}

// resolve decides how many objects and arrays a gap closes. Where the closers
// are wrong, what follows decides: a key belongs in an object, and a value in
// an array.
func (s *scanner) resolve(g *gap) (pops int, ok bool) {
	depth, n := len(s.stack), len(g.closers)
	if s.top().members == 0 && !s.top().busy && (g.trailing && g.matched == 1 && n == 1 || n == 0 && g.commas > 0) {
		return 0, false // a comma with nothing before it
	}
	continues := g.commas > 0 && (g.follows == aKey || g.follows == aStump) && (!g.bare || s.bareKeys && g.follows == aKey)
	if g.matched == depth && !continues {
		return depth, true
	}
	if g.matched == n && n < depth && s.fits(g, n) {
		return n, true
	}
	if g.commas > 0 && g.follows != theEnd && (n > 0 || s.top().members > 0) {
		for pops := min(n+1, depth-1); pops >= max(n-1, 0); pops-- {
			if s.fits(g, pops) && s.oneSlipFrom(g, pops) {
				return pops, true
			}
		}
	}
	return depth, g.matched < n && !continues && s.closesAll(g.closers)
}

// fits reports whether what follows g can be a member once pops frames close.
func (s *scanner) fits(g *gap, pops int) bool {
	f := s.stack[len(s.stack)-1-pops]
	first := pops == 0 && f.members == 0 && !f.busy
	switch {
	case g.follows == theEnd:
		return true
	case f.object:
		return g.follows == aKey || g.follows == aStump
	case g.commas == 0 && !first && g.next == g.closed && g.bare && s.src[g.next] != '{':
		return false // as in [a[0]]
	}
	// A bare word is no value, but the error for that is clearer further on.
	return g.commas <= 1 && (g.follows == aValue || g.follows == aStump || first && g.follows == other)
}

// oneSlipFrom reports whether g's closers differ from those of the innermost
// pops frames by one that is missing, extra or wrong, or by two swapped.
func (s *scanner) oneSlipFrom(g *gap, pops int) bool {
	right := make([]byte, pops)
	for k := range right {
		right[k] = s.stack[len(s.stack)-1-k].closer
	}
	same := min(g.matched, pops)
	got, want := string(g.closers[same:]), string(right[same:])
	switch {
	case len(got) > len(want):
		return got[1:] == want
	case len(got) < len(want):
		return got == want[1:]
	}
	return got != "" && got[1:] == want[1:] || len(got) > 1 && got[0] == want[1] && got[1] == want[0] && got[2:] == want[2:]
}

// closesAll reports whether closers, though wrong, are meant to end the value:
// there are enough of them, or they reach the outermost frame when each closes
// the nearest one of its kind.
func (s *scanner) closesAll(closers []byte) bool {
	depth := len(s.stack)
	if len(closers) >= depth {
		return true
	}
	s.work.spend(depth)
	for _, c := range closers {
		for depth > 0 && s.stack[depth-1].closer != c {
			depth--
		}
		if depth--; depth <= 0 {
			return depth == 0
		}
	}
	return false
}

// cross moves over a gap that closes pops frames, noting its repairs.
func (s *scanner) cross(g *gap, pops int) *Error {
	depth, n := len(s.stack), len(g.closers)
	if pops == depth && s.regrouped && (n != depth || g.matched != depth) {
		return &Error{Offset: g.start, Cause: "the brackets do not match, and can be read in more than one way"}
	}
	s.noteTrivia(g.trivia)
	if g.matched < pops || pops < min(n, depth) {
		s.noteHere(mendedClosers)
		s.regrouped = s.regrouped || pops < depth && (pops > n || g.matched == depth)
	}
	for k := range pops {
		if f := s.top(); f.closer == ')' && !f.object {
			if f.members == 1 && (k > 0 || !g.trailing) {
				return &Error{Offset: g.start, Cause: "a value stands in parentheses; write an array or the value alone"}
			}
			s.note("converted Python literals")
		} else if g.trailing {
			s.note("removed a trailing comma")
		}
		s.pop()
	}
	switch {
	case pops == depth || g.follows == theEnd:
	case g.commas > 1:
		s.note("removed a repeated comma")
	case g.commas == 0 && s.top().members > 0:
		s.note("added a missing comma")
	}
	return nil
}

// unresolved is the error for a gap that resolve rejects.
func (s *scanner) unresolved(g *gap) *Error {
	if g.matched < len(g.closers) || g.matched == len(s.stack) {
		return expected("'"+string(s.top().closer)+"'", s.src, skipSpace(s.src, g.start))
	}
	f := s.stack[len(s.stack)-1-g.matched]
	switch {
	case g.commas == 0 && (f.members > 0 || f.busy):
		return expected("',' or '"+string(f.closer)+"'", s.src, g.next)
	case f.object:
		return expected("a quoted key and a colon", s.src, g.next)
	}
	return expected("a JSON value", s.src, g.next)
}
