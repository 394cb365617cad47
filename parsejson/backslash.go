package parsejson

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const requoted = "replaced other quotes with double quotes"

// writeString writes body, which stood between quotes at src[start], as a JSON
// string. The key that it belongs to helps to tell what its backslashes mean.
func (s *scanner) writeString(start int, body string, opener quote, key string) *Error {
	if opener.escaped() {
		s.result.note(Unescaped, unescaped, "")
	} else if !opener.plain() {
		s.note(requoted)
	}
	s.out = append(slices.Grow(s.out, len(body)+len(body)/8+8), '"')
	if s.exact || skipPlain(body, 0) == len(body) && (opener.plain() || !strings.Contains(body, "'")) {
		s.out = append(append(s.out, body...), '"')
		return nil
	}
	w := survey(body, opener, key)
	if w.rawControls {
		s.noteHere("escaped raw line breaks or tabs")
	}
	if w.rawQuotes && opener.size == 1 {
		s.noteHere("kept unescaped quotes as text")
	}
	kept := false
	for i := 0; i < len(body); {
		next := find(body, i, `\`)
		if s.out = appendText(s.out, body[i:next]); next == len(body) {
			break
		}
		i = next
		switch w.meaning(i) {
		case unclear:
			return &Error{Offset: start + opener.size + i, Cause: fmt.Sprintf(
				`%s in %q may be an escape or a backslash and a letter; write each backslash as \\`, body[i:i+2], s.path())}
		case backslash:
			s.out, i, kept = append(s.out, `\\`...), i+1, true
		case twoBackslashes:
			s.out, i, kept = append(s.out, `\\\\`...), i+2, true
		case jsonEscape:
			s.out, i = append(s.out, body[i:i+2]...), i+2
		case otherEscape:
			text, size := decodeEscape(body[i:], opener)
			s.out, i = appendText(s.out, text), i+size
			if opener.plain() {
				s.noteHere(`read \' as an apostrophe`)
			}
		}
	}
	if kept {
		s.noteHere("kept unescaped backslashes as written")
	}
	s.out = append(s.out, '"')
	return nil
}

// A meaning is what a backslash in a string stands for.
type meaning int

const (
	jsonEscape  meaning = iota
	otherEscape         // one that decodeEscape knows
	backslash
	twoBackslashes // the start of \\server\share
	unclear
)

// decodeEscape decodes an escape of Python or JavaScript at the start of s. It
// returns a size of 0 if there is none.
func decodeEscape(s string, opener quote) (text string, size int) {
	switch c := at(s, 1); {
	case c == '\'':
		return "'", 2
	case opener.single && (c == 'x' || c == 'U'):
		if r, _, tail, err := strconv.UnquoteChar(s, 0); err == nil {
			return string(r), len(s) - len(tail)
		}
	}
	return "", 0
}

func isJSONEscape(s string, i int) bool {
	c := at(s, i+1)
	return oneOf(c, `nt"\r/bf`) || c == 'u' && hasHex(s, i+2, 4)
}

// writing describes how a string was written. One invalid escape shows that
// the writer left backslashes unescaped, which puts the valid ones in doubt.
type writing struct {
	body        string
	opener      quote
	rawControls bool
	rawLines    bool
	rawQuotes   bool
	stray       bool // there is an invalid escape
	verbatim    bool // the whole string is a path or a pattern
	tex         bool
	paths       []path // those not yet passed
	hasPaths    bool
	lines       bool       // some \n is surely a line break
	word        quotedWord // the latest that was looked at
	quotes      int        // unescaped double quotes before offset counted
	counted     int
}

type span struct{ start, end int }

func survey(body string, opener quote, key string) writing {
	w := writing{body: body, opener: opener}
	for i := skipPlain(body, 0); i < len(body); i = skipPlain(body, i+1) {
		switch c := body[i]; {
		case c == '"':
			w.rawQuotes = w.rawQuotes || !opener.single
		case c != '\\':
			w.rawControls, w.rawLines = true, w.rawLines || c == '\n'
		case isJSONEscape(body, i):
			i++
		default:
			if _, size := decodeEscape(body[i:], opener); size == 0 {
				w.stray, w.tex = true, w.tex || isTeX(body[i+1:])
			}
		}
	}
	if opener.single && opener.size == 1 {
		w.rawQuotes = strings.Count(body, "'") > strings.Count(body, `\'`)
	}
	key = strings.TrimSuffix(strings.ToLower(clip(key, 64)), "s")
	pathKey := hasSuffix(key, "path", "file", "filename", "file_name", "dir", "directory", "folder", "cwd")
	patternKey := hasSuffix(key, "pattern", "regex", "regexp")
	// Nobody means a tab by C:\temp, or a backspace by \b in a pattern, although
	// both are valid escapes.
	if startsWithDrive(body) && isLower(at(body, 4)) && (pathKey || oneOf(body[0], "CD")) || patternKey && strings.Contains(body, `\b`) {
		w.stray = w.stray || !strings.Contains(body, `\\`)
	}
	if !w.stray {
		return w
	}
	if w.verbatim = pathKey || patternKey; !w.verbatim {
		w.paths = findPaths(body, !w.tex)
		w.hasPaths, w.lines = len(w.paths) > 0, hasLineBreak(body)
	}
	return w
}

// meaning judges the backslash at body[i]. Calls must come in order of i.
func (w *writing) meaning(i int) meaning {
	body, c := w.body, at(w.body, i+1)
	for len(w.paths) > 0 && w.paths[0].end < i {
		w.paths = w.paths[1:]
	}
	var p *path
	if len(w.paths) > 0 && w.paths[0].start <= i {
		p = &w.paths[0]
	}
	switch {
	case !isJSONEscape(body, i):
		_, size := decodeEscape(body[i:], w.opener)
		shellIdiom := !w.opener.single && at(body, i-1) == '\'' && c == '\'' && at(body, i+2) == '\'' && at(body, i-2) != '\\'
		if size == 0 || shellIdiom || c != '\'' && w.stray {
			return backslash
		}
		return otherEscape
	case c == '\\':
		if w.stray && (i == 0 || p != nil && p.start == i) && startsWithServer(body[i:]) {
			return twoBackslashes
		}
		return jsonEscape
	case c == '"' && p != nil && at(body, p.start-1) == '"' && at(body, p.start-2) != '\\':
		return backslash // dir "C:\Users\"
	case c == '"' || c == 'u':
		return jsonEscape
	case w.rawLines && (w.rawQuotes && w.insideRawQuotes(i) || !w.opener.single && w.wordAt(i).mark == '\''):
		return backslash // source code pasted as it is: printf("hi\n")
	case !w.stray:
		return jsonEscape
	case w.verbatim || oneOf(c, "bf/") || w.tex && isTeX(body[i+1:]):
		return backslash
	case p != nil && i < p.end:
		return p.meaning(body, i, w.lines)
	case w.wordAt(i).stray:
		return backslash
	case w.hasPaths && !w.lines && mayStartSegment(body, i), w.tex && c != 'n' && isLower(at(body, i+2)):
		return unclear
	}
	return jsonEscape
}

// insideRawQuotes reports whether an odd number of unescaped double quotes
// stands between the start of the line and offset i.
func (w *writing) insideRawQuotes(i int) bool {
	for ; w.counted < i; w.counted++ {
		if c := w.body[w.counted]; c == '\n' {
			w.quotes = 0
		} else if c == '"' && at(w.body, w.counted-1) != '\\' {
			w.quotes++
		}
	}
	return w.quotes%2 == 1
}

// A quotedWord is a stretch without spaces or quotes, such as 's/\s+/\n/g'.
type quotedWord struct {
	end   int
	mark  byte // the quote on both sides of it, or 0
	stray bool // it is quoted and has an invalid escape
}

// wordAt returns the word around offset i.
func (w *writing) wordAt(i int) quotedWord {
	if i < w.word.end {
		return w.word
	}
	const breaks = `'"` + jsonSpace
	body := w.body
	start := strings.LastIndexAny(body[:i], breaks) + 1
	end := skip(body, i, func(c byte) bool { return !oneOf(c, breaks) })
	w.word = quotedWord{end: end}
	if mark := at(body, end); oneOf(mark, `'"`) && at(body, start-1) == mark {
		w.word.mark = mark
		for k := find(body[:end], start, `\`); k < end && !w.word.stray; k = find(body[:end], min(k+2, end), `\`) {
			w.word.stray = !isJSONEscape(body, k) && at(body, k+1) != '\''
		}
	}
	return w.word
}

// texCommands has the common commands that start like a JSON escape, and
// others that show a string to be TeX.
const texCommands = " nabla ne neg neq newcommand newline newpage noindent nonumber not notin nu" +
	" rangle rceil ref renewcommand rfloor rho right rightarrow rm rule" +
	" tableofcontents tag tan tanh tau text textbf textit textrm texttt textwidth tfrac theta tilde times title to top triangle" +
	" alpha approx cdot cos delta epsilon gamma geq infty int item lambda left leq mu omega partial phi pi sigma sin sum "

// isTeX reports whether s, which follows a backslash, starts with a TeX command.
func isTeX(s string) bool {
	n := skip(s, 0, isLetter)
	takesArgument := n > 2 && at(s, n) == '{' && !oneOf(s[0], "nrtswdSWD") || prefixLen(s, "section{", "subsection{", "sqrt{", "documentclass") > 0
	return takesArgument || 1 < n && n < 16 && strings.Contains(texCommands, " "+s[:n]+" ")
}
