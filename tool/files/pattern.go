package files

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// A pattern matches lines as ripgrep does. Its syntax is Go's, which is nearly
// the same, but \w, \d, \s and \b know Unicode.
type pattern struct {
	re      *regexp.Regexp
	literal []byte       // is in every match
	anyCase bool         // of the literal
	prog    *syntax.Prog // set if the pattern looks for word boundaries
	ripgrep string       // for rg; empty if it might read the pattern otherwise
}

// wordClass ends with the joiners, and the letters in circles and squares.
const wordClass = `\pL\pM\p{Nd}\p{Nl}\p{Pc}\x{200C}\x{200D}Ⓐ-ⓩ🄰-🅉🅐-🅩🅰-🆉`

var (
	classes = map[byte]string{'w': wordClass, 'd': `\p{Nd}`, 's': `\t-\r\x{85}\pZ`}
	word    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("[" + wordClass + "]") })
)

// members spells out \w, \W or the like, as it would stand inside brackets.
func members(letter byte) string {
	if class, ok := classes[letter]; ok {
		return class
	}
	others, _ := syntax.Parse("[^"+classes[letter-'A'+'a']+"]", syntax.Perl) // the classes are valid
	var b strings.Builder
	for r := range slices.Chunk(others.Rune, 2) {
		fmt.Fprintf(&b, `\x{%x}-\x{%x}`, r[0], r[1])
	}
	return b.String()
}

func compile(expr string) (*pattern, error) {
	if len(expr) > 4096 {
		return nil, errors.New("the pattern is longer than 4096 bytes")
	}
	if _, err := regexp.Compile(expr); err != nil {
		return nil, fmt.Errorf("%w; to find punctuation such as ( or [, put a backslash before it", err)
	}
	p := &pattern{ripgrep: expr}
	var b strings.Builder
	class, boundaries := -1, false // class is where the members of an open [class] begin
	for i := 0; i < len(expr); {
		token, rest := expr[i:i+1], expr[i:]
		switch {
		case rest[0] == '\\' && len(rest) > 1:
			token = rest[:2]
			if quoted, _, closed := strings.Cut(rest, `\E`); token == `\Q` && closed {
				token = quoted + `\E`
			} else if token == `\Q` {
				token = rest
			}
		case class < 0 && token == "[":
			if strings.HasPrefix(rest, "[^") {
				token = "[^"
			}
			class = i + len(token)
		case class >= 0 && strings.HasPrefix(rest, "[:") && strings.Contains(rest, ":]"):
			token = rest[:strings.Index(rest, ":]")+2]
		case class >= 0 && token == "]" && i > class:
			class = -1
		case class >= 0 && (token == "[" || strings.Contains("&-~", token) && strings.HasPrefix(rest[1:], token)):
			p.ripgrep = "" // which has operations on classes
		}
		i += len(token)
		switch token {
		case `\w`, `\d`, `\s`, `\W`, `\D`, `\S`:
			if token = members(token[1]); class < 0 {
				token = "[" + token + "]"
			} else if strings.HasPrefix(expr[i:], "-") {
				token += `\` // the hyphen begins no range
			}
		case `\b`:
			boundaries = true
		case `\B`: // which rg's versions read differently beside bytes that are not UTF-8
			boundaries, p.ripgrep = true, ""
		case `\<`, `\>`, `\A`, `\z`:
			p.ripgrep = ""
		case `\n`, "\n":
			if class < 0 {
				return nil, errors.New("a pattern matches within one line, so it cannot hold a newline")
			}
		}
		b.WriteString(token)
	}
	tree, err := syntax.Parse(b.String(), syntax.Perl)
	if err != nil {
		return nil, err
	}
	dropNewline(tree)
	if p.re, err = regexp.Compile(tree.String()); err != nil {
		return nil, err
	}
	p.findLiteral(tree)
	if boundaries {
		p.prog, err = syntax.Compile(tree.Simplify())
	}
	return p, err
}

// dropNewline takes CR and LF out of every class, as ripgrep does. A newline can
// then stand for bytes that are not UTF-8, which nothing matches.
func dropNewline(re *syntax.Regexp) {
	for _, sub := range re.Sub {
		dropNewline(sub)
	}
	if re.Op == syntax.OpAnyChar || re.Op == syntax.OpAnyCharNotNL {
		re.Op, re.Rune = syntax.OpCharClass, []rune{0, unicode.MaxRune}
	}
	if re.Op != syntax.OpCharClass {
		return
	}
	for _, end := range "\n\r" {
		var ranges []rune
		for r := range slices.Chunk(re.Rune, 2) {
			if r[0] < end {
				ranges = append(ranges, r[0], min(r[1], end-1))
			}
			if r[1] > end {
				ranges = append(ranges, max(r[0], end+1), r[1])
			}
		}
		re.Rune = ranges
	}
}

// findLiteral keeps the longest text that every match of re holds.
func (p *pattern) findLiteral(re *syntax.Regexp) {
	switch re.Op {
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		for _, sub := range re.Sub {
			p.findLiteral(sub)
		}
	case syntax.OpLiteral:
		if text := []byte(string(re.Rune)); len(text) > len(p.literal) {
			if p.literal, p.anyCase = text, re.Flags&syntax.FoldCase != 0; p.anyCase {
				p.literal = foldCase(text)
			}
		}
	}
}

func foldCase(text []byte) []byte { return bytes.ToLower(bytes.ToUpper(text)) }

// possible is a quick test, which any text with a match passes.
func (p *pattern) possible(text []byte) bool {
	if p.anyCase {
		text = foldCase(text)
	}
	return bytes.Contains(text, p.literal)
}

func (p *pattern) match(line []byte) bool {
	if !p.possible(line) {
		return false
	}
	if !utf8.Valid(line) {
		line = bytes.ToValidUTF8(line, []byte("\n"))
	}
	if p.prog != nil && utf8.RuneCount(line) < len(line) {
		return p.simulate([]rune(string(line)))
	}
	return p.re.Match(line)
}

// simulate runs the pattern's automaton over a line that is not ASCII, since
// package regexp sees a word boundary inside "café".
func (p *pattern) simulate(line []rune) bool {
	// class stands in an ASCII character of the same kind for line[i].
	class := func(i int) rune {
		switch {
		case i < 0 || i == len(line):
			return -1
		case word().MatchString(string(line[i])):
			return 'a'
		}
		return ' '
	}
	visited := make([]int, len(p.prog.Inst)) // one more than the last position
	var now, next []uint32
	for i := 0; i <= len(line); i++ {
		here := syntax.EmptyOpContext(class(i-1), class(i))
		for now = append(now, uint32(p.prog.Start)); len(now) > 0; {
			pc := now[len(now)-1]
			if now = now[:len(now)-1]; visited[pc] > i {
				continue
			}
			visited[pc] = i + 1
			switch inst := &p.prog.Inst[pc]; inst.Op {
			case syntax.InstMatch:
				return true
			case syntax.InstFail:
			case syntax.InstAlt, syntax.InstAltMatch:
				now = append(now, inst.Out, inst.Arg)
			case syntax.InstCapture, syntax.InstNop:
				now = append(now, inst.Out)
			case syntax.InstEmptyWidth:
				if syntax.EmptyOp(inst.Arg)&^here == 0 {
					now = append(now, inst.Out)
				}
			default:
				if i < len(line) && inst.MatchRune(line[i]) {
					next = append(next, inst.Out)
				}
			}
		}
		now, next = next, now
	}
	return false
}
