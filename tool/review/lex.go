package review

import (
	"path"
	"strings"
)

// A language knows just enough syntax to tell code from comments and strings.
type language struct {
	name   string
	starts string // the bytes that can begin a comment or a string
	// token returns the end of the comment or string at src[i], or 0 if there
	// is none. code is src with those before i blanked.
	token func(src string, code []byte, i int) (end int, comment bool)
}

var (
	golang     = &language{"go", "/\"'`", goToken}
	javascript = &language{"javascript", "/\"'`", jsToken}
	python     = &language{"python", "#\"'", pythonToken}
	sql        = &language{"sql", "-/\"'`", sqlToken}

	languages = map[string]*language{
		"go": golang, "javascript": javascript, "typescript": javascript, "python": python, "sql": sql,
	}
)

func languageOf(name string) *language {
	switch strings.ToLower(path.Ext(name)) {
	case ".go":
		return golang
	case ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts":
		return javascript
	case ".py":
		return python
	case ".sql":
		return sql
	}
	return nil
}

// inString stands, in a source's code, for each byte of a string after its
// opening quote.
const inString = 0

// mask returns two copies of src of the same length. In both, comments are
// spaces; in code, strings are blanked too, with the line ends inside them.
func (l *language) mask(src string) (text, code string) {
	t, c := []byte(src), []byte(src)
	for i := 0; ; {
		n := strings.IndexAny(src[i:], l.starts)
		if n < 0 {
			return string(t), string(c)
		}
		i += n
		end, comment := l.token(src, c, i)
		for j := i; j < end; j++ {
			if comment && src[j] != '\n' {
				t[j], c[j] = ' ', ' '
			} else if !comment && j > i {
				c[j] = inString
			}
		}
		i = max(end, i+1)
	}
}

// until returns where the first closer at or after i begins, or len(src).
func until(src string, i int, closer string) int {
	if n := strings.Index(src[i:], closer); n >= 0 {
		return i + n
	}
	return len(src)
}

// past is like until, but returns where the closer ends.
func past(src string, i int, closer string) int {
	return min(until(src, i, closer)+len(closer), len(src))
}

// quoted returns the end of the string with backslash escapes that quote opens
// at i. A lone quote that is not closed on its line opens nothing: it is an
// apostrophe in JSX text, or the tail of a string that a hunk cuts.
func quoted(src string, i int, quote string) int {
	for i += len(quote); i < len(src); i++ {
		switch {
		case src[i] == '\\':
			i++
		case src[i] == quote[0] && strings.HasPrefix(src[i:], quote):
			return i + len(quote)
		case src[i] == '\n' && len(quote) == 1:
			return 0
		}
	}
	return len(src)
}

func goToken(src string, _ []byte, i int) (int, bool) {
	switch rest := src[i:]; {
	case strings.HasPrefix(rest, "//"):
		return until(src, i, "\n"), true
	case strings.HasPrefix(rest, "/*"):
		return past(src, i+2, "*/"), true
	case rest[0] == '/':
		return 0, false
	case rest[0] == '`':
		return past(src, i+1, "`"), false
	}
	return quoted(src, i, src[i:i+1]), false
}

func pythonToken(src string, _ []byte, i int) (int, bool) {
	switch rest := src[i:]; {
	case rest[0] == '#':
		return until(src, i, "\n"), true
	case strings.HasPrefix(rest, `"""`), strings.HasPrefix(rest, `'''`):
		return quoted(src, i, rest[:3]), false
	}
	return quoted(src, i, src[i:i+1]), false
}

func sqlToken(src string, _ []byte, i int) (int, bool) {
	switch rest := src[i:]; {
	case strings.HasPrefix(rest, "--"):
		return until(src, i, "\n"), true
	case strings.HasPrefix(rest, "/*"):
		return past(src, i+2, "*/"), true
	case rest[0] == '-', rest[0] == '/':
		return 0, false
	}
	return past(src, i+1, src[i:i+1]), false
}

func jsToken(src string, code []byte, i int) (int, bool) {
	switch rest := src[i:]; {
	case rest[0] == '`':
		return template(src, i), false
	case strings.HasPrefix(rest, "//") && (strings.HasSuffix(src[:i], "http:") || strings.HasSuffix(src[:i], "https:")):
		return i + 2, false // an address in JSX text
	case rest[0] == '/' && !strings.HasPrefix(rest, "//") && !strings.HasPrefix(rest, "/*") && wantsOperand(code[:i]):
		return regexpLiteral(src, i), false
	}
	return goToken(src, code, i)
}

// template returns the end of the template literal at i, whose substitutions
// may hold more templates.
func template(src string, i int) int {
	for open := []byte{'`'}; len(open) > 0; {
		if i++; i >= len(src) {
			return len(src)
		}
		inText := open[len(open)-1] == '`'
		switch c := src[i]; {
		case c == '\\':
			i++
		case inText && c == '`', !inText && c == '}':
			open = open[:len(open)-1]
		case inText && strings.HasPrefix(src[i:], "${"):
			open = append(open, '{')
			i++
		case !inText && (c == '`' || c == '{'):
			open = append(open, c)
		case !inText && c == '/' && src[i-1] == '(':
			i = max(i, regexpLiteral(src, i)-1)
		case !inText && (c == '"' || c == '\''):
			i = max(i, quoted(src, i, src[i:i+1])-1)
		}
	}
	return i + 1
}

// wantsOperand reports whether a slash after code begins a regular expression,
// rather than dividing or closing a JSX tag.
func wantsOperand(code []byte) bool {
	n := len(code)
	for n > 0 && code[n-1] != inString && code[n-1] <= ' ' {
		n--
	}
	tail := string(code[max(0, n-6):n])
	return n == 0 || strings.IndexByte("(,=:[!&|?{;", code[n-1]) >= 0 || tail == "return" || strings.HasSuffix(tail, "=>")
}

func regexpLiteral(src string, i int) int {
	inClass := false
	for i++; i < len(src) && src[i] != '\n'; i++ {
		switch c := src[i]; {
		case c == '\\':
			i++
		case c == '[', c == ']':
			inClass = c == '['
		case c == '/' && !inClass:
			return i + 1
		}
	}
	return 0
}
