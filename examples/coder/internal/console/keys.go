package console

import (
	"bufio"
	"strings"
	"unicode"
)

const (
	ctrlC      = "\x03"
	ctrlU      = "\x15"
	pasteStart = "\x1b[200~"
	pasteEnd   = "\x1b[201~"
)

// synonyms gives, for keys that terminals spell in several ways, the spelling
// that the editor knows.
var synonyms = map[string]string{
	"\x1b[1~": "\x1b[H", "\x1b[7~": "\x1b[H", // Home
	"\x1b[4~": "\x1b[F", "\x1b[8~": "\x1b[F", // End
	"\x1b[1;5D": "\x1b[1;3D", "\x1bb": "\x1b[1;3D", // a word left
	"\x1b[1;5C": "\x1b[1;3C", "\x1bf": "\x1b[1;3C", // a word right
	"\x1b\x7f": "\x17", // delete a word
	"\x1b\r":   "\\\r", // Alt-Enter
}

// readKey reads a character, an escape sequence or a paste. The text of one
// that means nothing is empty.
func readKey(r *bufio.Reader) token {
	c, _, err := r.ReadRune()
	switch {
	case err != nil, c == unicode.ReplacementChar, c == '\x1b' && r.Buffered() == 0:
		return token{err: err}
	case c != '\x1b':
		return token{text: string(c)}
	}
	c, _, err = r.ReadRune()
	if c != '[' && c != 'O' {
		return token{text: synonyms["\x1b"+string(c)], err: err}
	}
	key := "\x1b["
	for c = 0; err == nil && c < '@' && len(key) < 16; key += string(c) {
		c, _, err = r.ReadRune()
	}
	if same, ok := synonyms[key]; ok {
		key = same
	}
	if key != pasteStart {
		return token{text: key, err: err}
	}
	var paste strings.Builder
	for err == nil && !strings.HasSuffix(paste.String(), pasteEnd) {
		var more string
		more, err = r.ReadString('~')
		paste.WriteString(more)
	}
	text := strings.NewReplacer(pasteEnd, "", "\r\n", "\n", "\r", "\n").Replace(paste.String())
	return token{text: text, pasted: true, err: err}
}
