package review

import (
	"iter"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

// A pattern is a regular expression whose matches count only if they begin in
// code.
type pattern struct {
	*regexp.Regexp
	// Every match holds one of the keywords, in lower case. Looking for them
	// first is what makes a scan fast. Nil means that none is known.
	keywords []string
}

func compile(expr string) (*pattern, error) {
	re, err := regexp.Compile(expr)
	if err != nil {
		return nil, err
	}
	tree, err := syntax.Parse(expr, syntax.Perl)
	if err != nil {
		return nil, err
	}
	return &pattern{re, keywords(tree)}, nil
}

func keywords(re *syntax.Regexp) (words []string) {
	switch re.Op {
	case syntax.OpLiteral:
		if word := string(re.Rune); re.Flags&syntax.FoldCase == 0 || utf8.RuneCountInString(word) == len(word) {
			return []string{lowerASCII(word)}
		}
	case syntax.OpCapture, syntax.OpPlus:
		return keywords(re.Sub[0])
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			more := keywords(sub)
			if more == nil {
				return nil
			}
			words = append(words, more...)
		}
	case syntax.OpConcat:
		for _, sub := range re.Sub {
			if more := keywords(sub); shortest(more) > shortest(words) {
				words = more
			}
		}
	}
	return words
}

func shortest(words []string) int {
	if words == nil {
		return 0
	}
	return len(slices.MinFunc(words, func(a, b string) int { return len(a) - len(b) }))
}

// candidates returns the logical lines of s on which p might match.
func (p *pattern) candidates(s *source) (lines []span) {
	words := p.keywords
	if words == nil {
		words = []string{""}
	}
	for _, word := range words {
		for i := until(s.lower, 0, word); i < len(s.lower); {
			line := s.logicalLine(i)
			lines = append(lines, line)
			i = until(s.lower, min(line.end+1, len(s.lower)), word)
		}
	}
	slices.SortFunc(lines, func(a, b span) int { return a.start - b.start })
	return slices.Compact(lines)
}

// matches yields the submatch offsets of each match within a span of s.
func (p *pattern) matches(s *source, in span) iter.Seq[[]int] {
	return func(yield func([]int) bool) {
		for from := in.start; from <= in.end; {
			resume := in.end + 1
			for _, m := range p.FindAllStringSubmatchIndex(s.text[from:in.end], -1) {
				for i := range m {
					if m[i] >= 0 {
						m[i] += from
					}
				}
				// A match that begins in a string is void, but may have
				// swallowed a real one that begins after the string.
				rest := len(strings.TrimLeft(s.code[m[0]:in.end], "\x00"))
				if end := in.end - rest; end == m[0] {
					if !yield(m) {
						return
					}
				} else if end < m[1] {
					resume = end
					break
				}
			}
			from = resume
		}
	}
}

// in reports whether p matches within any of the spans.
func (p *pattern) in(s *source, spans []span) bool {
	for _, sp := range spans {
		s.work += sp.end - sp.start
		holds := func(word string) bool { return strings.Contains(s.lower[sp.start:sp.end], word) }
		if p.keywords == nil || slices.ContainsFunc(p.keywords, holds) {
			for range p.matches(s, sp) {
				return true
			}
		}
	}
	return false
}
