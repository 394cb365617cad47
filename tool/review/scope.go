package review

import (
	"iter"
	"regexp"
	"slices"
	"strings"
)

// maxScope bounds how far a scope reaches from a match, and so the work that
// one match can cause.
const maxScope = 32 << 10

// A span is a range of offsets in a source.
type span struct{ start, end int }

// A scope returns the text around a match that a condition looks at. One that
// runs forwards, to where a missing Close or timeout would be, is not complete
// if its end is out of sight.
type scope func(s *source, match span) (spans []span, complete bool)

// scopes is ordered by cost.
var scopes = []struct {
	name  string
	spans scope
}{
	{"line", func(s *source, m span) ([]span, bool) { return []span{s.logicalLine(m.start)}, true }},
	{"string", nil}, // no part of the text: see built
	{"statement", (*source).statement},
	{"body", (*source).body},
	{"inside", (*source).inside},
	{"before", (*source).before},
	{"after", (*source).after},
	{"file", func(s *source, _ span) ([]span, bool) { return []span{{0, len(s.text)}}, true }},
}

// logicalLine returns the line at an offset, with all of any string that runs
// over its ends.
func (s *source) logicalLine(at int) span {
	return span{strings.LastIndexByte(s.code[:at], '\n') + 1, until(s.code, at, "\n")}
}

// A bracket is a pair of round, square or curly brackets.
type bracket struct {
	open, close int // close is len(code) if it is missing
	parent      int // an index, or -1
}

// pairs returns the brackets in the order in which they open.
func (s *source) pairs() []bracket {
	if s.brackets == nil {
		s.brackets = []bracket{}
		top := -1
		for i := range len(s.code) {
			switch s.code[i] {
			case '(', '[', '{':
				s.brackets = append(s.brackets, bracket{i, len(s.code), top})
				top = len(s.brackets) - 1
			case ')', ']', '}':
				if top >= 0 {
					s.brackets[top].close, top = i, s.brackets[top].parent
				} else {
					s.strays = append(s.strays, i)
				}
			}
		}
	}
	return s.brackets
}

// pairFrom returns the index of the first bracket that opens at or after at.
func (s *source) pairFrom(at int) int {
	i, _ := slices.BinarySearchFunc(s.pairs(), at, func(b bracket, at int) int { return b.open - at })
	return i
}

// around yields the brackets that hold an offset, from the inside out.
func (s *source) around(at int) iter.Seq[bracket] {
	return func(yield func(bracket) bool) {
		for i := s.pairFrom(at) - 1; i >= 0; i = s.brackets[i].parent {
			if b := s.brackets[i]; at-b.open > maxScope || b.close >= at && !yield(b) {
				return
			}
		}
	}
}

// statement runs from the match to the end of its statement, or of the
// brackets that hold it.
func (s *source) statement(m span) ([]span, bool) {
	limit := min(len(s.code), m.end+maxScope)
	for i := m.start; i < limit; i++ {
		switch c := s.code[i]; {
		case c == '(', c == '[', c == '{':
			i = s.pairs()[s.pairFrom(i)].close
		case i < m.end:
		case c == ')', c == ']', c == '}', c == ';', c == '\n' && !s.continues(i):
			return []span{{m.start, i}}, true
		}
	}
	return []span{{m.start, limit}}, !s.partial && limit == len(s.code)
}

// continues reports whether a statement goes on past the line end at i.
func (s *source) continues(i int) bool {
	before, after := strings.TrimRight(s.code[:i], " \t\n"), strings.TrimLeft(s.code[i:], " \t\n")
	switch {
	case s.lang == sql:
		return true
	case after == "":
		return s.partial && s.lang == javascript
	case before != "" && strings.IndexByte(`.,+=&|\`, before[len(before)-1]) >= 0, strings.IndexByte(".+?", after[0]) >= 0:
		return true
	}
	for b := range s.around(i) {
		return s.code[b.open] != '{'
	}
	return false
}

// A block is a body, in braces or indented, and the header that leads to it.
type block struct{ header, body span }

func (s *source) braced(b bracket) block {
	start := s.logicalLine(b.open).start
	// A header takes in the earlier lines of a list that ends on its line.
	for i := s.pairFrom(b.open) - 1; i > b.parent && b.open-s.brackets[i].open < maxScope; i = s.brackets[i].parent {
		if p := s.brackets[i]; p.open < start && start <= p.close && s.code[p.open] == '(' {
			start = s.logicalLine(p.open).start
		}
	}
	if b.parent >= 0 {
		start = max(start, s.brackets[b.parent].open+1)
	}
	return block{span{max(start, b.open-1024), b.open}, span{b.open + 1, b.close}}
}

// indent returns the indentation of a line of Python, or -1 if it does not
// begin a statement.
func (s *source) indent(line span) int {
	rest := strings.TrimLeft(s.code[line.start:line.end], " \t")
	if rest == "" || strings.HasSuffix(s.code[:line.start], "\\\n") {
		return -1
	}
	for range s.around(line.start) {
		return -1
	}
	return line.end - line.start - len(rest)
}

// indented returns the Python block whose header begins on a line.
func (s *source) indented(line span) block {
	colon := line.start
	for ; colon < len(s.code) && s.code[colon] != ':' && s.code[colon] != '\n'; colon++ {
		if strings.IndexByte("([{", s.code[colon]) >= 0 {
			colon = s.pairs()[s.pairFrom(colon)].close
		}
	}
	colon = min(colon, len(s.code))
	depth, end := s.indent(line), past(s.code, colon, "\n")
	for end < len(s.code) && end-colon <= 2*maxScope {
		next := span{end, until(s.code, end, "\n")}
		if n := s.indent(next); n >= 0 && n <= depth {
			break
		}
		end = min(next.end+1, len(s.code))
	}
	return block{span{line.start, colon}, span{min(colon+1, end), end}}
}

// blocks yields the blocks that hold an offset, from the inside out.
func (s *source) blocks(at int) iter.Seq[block] {
	return func(yield func(block) bool) {
		if s.lang != python {
			for b := range s.around(at) {
				if s.code[b.open] == '{' && !yield(s.braced(b)) {
					return
				}
			}
			return
		}
		depth := -1
		for line := s.logicalLine(at); depth != 0 && at-line.start < maxScope; line = s.logicalLine(line.start - 1) {
			if n := s.indent(line); n >= 0 && (depth < 0 || n < depth) {
				if depth >= 0 && !yield(s.indented(line)) {
					return
				}
				depth = n
			}
			if line.start == 0 {
				return
			}
		}
	}
}

var (
	goFunction     = regexp.MustCompile(`\bfunc\b`)
	pythonFunction = regexp.MustCompile(`^\s*(?:async\s+)?def\b`)
	jsFunction     = regexp.MustCompile(`(?:=>|\)(?:\s*:(?:[^=;]|=>)+)?)\s*$`)
	control        = regexp.MustCompile(`^[\s}]*(?:\w+:\s*)?(?:else\s+)?(?:if|for|while|switch|catch|with)\b`)
)

func (s *source) isFunction(b block) bool {
	header := s.code[b.header.start:b.header.end]
	switch s.lang {
	case golang:
		return goFunction.MatchString(header) && !control.MatchString(header)
	case python:
		return pythonFunction.MatchString(header)
	}
	return jsFunction.MatchString(header) && !control.MatchString(header)
}

// function returns the body of the innermost function that holds an offset,
// or else all of s.
func (s *source) function(at int) span {
	for b := range s.blocks(at) {
		if s.isFunction(b) {
			return b.body
		}
	}
	return span{0, len(s.code)}
}

// body is the block that the match opens.
func (s *source) body(m span) ([]span, bool) {
	var body span
	if line := s.logicalLine(m.start); s.lang == python {
		for b := range s.around(m.start) { // the header may begin on an earlier line
			line = s.logicalLine(b.open)
		}
		body = s.indented(line).body
	} else {
		i := s.pairFrom(max(m.start, m.end-1))
		for i < len(s.brackets) && s.code[s.brackets[i].open] != '{' && s.brackets[i].open < line.end {
			i = s.pairFrom(s.brackets[i].close)
		}
		if i == len(s.brackets) || s.brackets[i].open >= line.end {
			return nil, true
		}
		body = span{s.brackets[i].open + 1, s.brackets[i].close}
	}
	if body.end-body.start > maxScope || s.partial && body.end == len(s.code) {
		return nil, false
	}
	return []span{body}, true
}

// inside is the header of each block that holds the match, out to its function's.
func (s *source) inside(m span) (headers []span, complete bool) {
	for b := range s.blocks(m.start) {
		if headers = append(headers, b.header); s.isFunction(b) {
			break
		}
	}
	return headers, true
}

// before is the function's body up to the match. In JavaScript that leaves out
// the callbacks that it defines, whose returns and awaits are their own.
func (s *source) before(m span) (spans []span, complete bool) {
	start := max(s.function(m.start).start, m.start-maxScope)
	if s.lang == javascript {
		// A hunk may begin inside a callback, of which it shows only the end.
		if i, _ := slices.BinarySearch(s.strays, m.start); i > 0 {
			start = max(start, s.strays[i-1])
		}
		for i := s.pairFrom(start); i < len(s.brackets) && s.brackets[i].open < m.start; i++ {
			if b := s.brackets[i]; b.open >= start && b.close < m.start && s.code[b.open] == '{' && s.isFunction(s.braced(b)) {
				spans, start = append(spans, span{start, b.open}), b.close
			}
		}
	}
	return append(spans, span{min(start, m.start), m.start}), true
}

// after is the function's body from the end of the match.
func (s *source) after(m span) ([]span, bool) {
	f := s.function(m.start)
	end := min(f.end, m.end+maxScope)
	return []span{{min(m.end, end), end}}, end == f.end && (!s.partial || end < len(s.code))
}

// commented reports whether there is a comment between the line above the
// match and the end of the block that it opens.
func (s *source) commented(m span) bool {
	start, end := s.starts[max(0, s.lineAt(m.start)-1)], m.end
	if body, _ := s.body(m); body != nil {
		if end = body[0].end; s.lang == python {
			// Comments after the last statement belong to what follows.
			end = len(strings.TrimRight(s.code[:end], " \t\n"))
		}
	}
	end = until(s.raw, max(end, m.end), "\n")
	return s.raw[start:end] != s.text[start:end]
}
