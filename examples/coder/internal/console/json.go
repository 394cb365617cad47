package console

import (
	"fmt"
	"io"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/hardy/hardy/logjson"
)

// WriteJSON writes e as a line of a log. It also escapes the controls that
// JSON lets stand, since the reader may be a terminal.
func WriteJSON(w io.Writer, e logjson.Event) error {
	data, err := e.MarshalJSON()
	if err != nil {
		return err
	}
	line := make([]byte, 0, len(data)+1)
	for _, r := range string(data) {
		if r < 0x7f || !unicode.In(r, unicode.Cc, unicode.Cf) {
			line = utf8.AppendRune(line, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			line = fmt.Appendf(line, `\u%04x`, unit)
		}
	}
	_, err = w.Write(append(line, '\n'))
	return err
}
