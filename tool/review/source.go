package review

import (
	"regexp"
	"slices"
	"strings"
)

// A source is a file, or one hunk of it. Its four texts have the same length,
// so an offset means the same in each.
type source struct {
	path string
	lang *language

	raw   string
	text  string // without comments: what patterns see
	lower string // text in lower case, for finding keywords
	code  string // without comments or strings: the structure

	first   int              // the number of the first line
	starts  []int            // the offset of each line
	added   []bool           // by line; nil means all
	removed map[int][]string // by line: those that the diff took from above it
	partial bool             // there may be more before and after

	brackets []bracket // see pairs
	strays   []int     // the closing brackets that pairs found no opening for
	work     int       // bytes searched for the current rule's conditions
}

func newSource(path, raw string) *source { return languageOf(path).source(path, raw) }

func (l *language) source(path, raw string) *source {
	s := &source{path: path, lang: l, raw: raw, first: 1}
	s.text, s.code = l.mask(raw)
	s.lower = lowerASCII(s.text)
	for i := 0; i < len(raw); i = past(raw, i, "\n") {
		s.starts = append(s.starts, i)
	}
	return s
}

// lowerASCII, unlike strings.ToLower, keeps offsets.
func lowerASCII(s string) string {
	b := []byte(s)
	for i, c := range b {
		if 'A' <= c && c <= 'Z' {
			b[i] += 'a' - 'A'
		}
	}
	return string(b)
}

func (s *source) line(i int) string { return s.raw[s.starts[i]:until(s.raw, s.starts[i], "\n")] }

// lineAt returns the index of the line that holds an offset.
func (s *source) lineAt(offset int) int {
	i, _ := slices.BinarySearch(s.starts, offset+1)
	return i - 1
}

func (s *source) isNew(line int) bool {
	return s.added == nil || line < len(s.added) && s.added[line]
}

// previous returns s as it was before the diff and, for each line of that, its
// index in s or -1.
func (s *source) previous() (old *source, now []int) {
	var b strings.Builder
	for i := range len(s.starts) + 1 {
		for _, line := range s.removed[i] {
			b.WriteString(strings.TrimSuffix(line, "\n") + "\n")
			now = append(now, -1)
		}
		if i < len(s.starts) && !s.isNew(i) {
			b.WriteString(s.line(i) + "\n")
			now = append(now, i)
		}
	}
	old = s.lang.source(s.path, b.String())
	old.partial = s.partial
	return old, now
}

var ignoreComment = regexp.MustCompile(`review:ignore\b[ \t]*((?:\w+-[\w-]+[, \t]*)*)`)

// silenced reports whether a comment on the line, or alone on the one above,
// silences the rule.
func (s *source) silenced(line int, id string) bool {
	start, end := s.starts[line], until(s.raw, s.starts[line], "\n")
	if line > 0 && strings.Trim(s.text[s.starts[line-1]:start], " \t\n{}") == "" { // JSX puts a comment in braces
		start = s.starts[line-1]
	}
	for _, m := range ignoreComment.FindAllStringSubmatchIndex(s.raw[start:end], -1) {
		ids := strings.Fields(strings.ReplaceAll(s.raw[start+m[2]:start+m[3]], ",", " "))
		if inComment := s.text[start+m[0]] == ' '; inComment && (len(ids) == 0 || slices.Contains(ids, id)) {
			return true
		}
	}
	return false
}
