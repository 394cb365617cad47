package parsejson

import "strings"

// isEscaped reports whether the object or array at s[i] has a backslash
// before its first quote, as when a string's contents are sent without the
// string.
func isEscaped(s string, i int) bool {
	for limit := min(len(s), i+maxTag); i < limit; i++ {
		if s[i] == '\\' {
			if i = skipAny(s[:limit], i, `\`); at(s, i) == '"' {
				return true
			} else if !oneOf(at(s, i), "nrt") {
				return false
			}
		} else if !oneOf(s[i], "{["+jsonSpace) {
			return false
		}
	}
	return false
}

// unescape is stage 3. It removes one layer of escaping from s until it has
// limit bytes, and also returns how much of s that took. Escapes that mean
// the same in either layer, such as \u00e9, are left for the next stage.
func unescape(s string, limit int) (string, int) {
	var out strings.Builder
	out.Grow(limit)
	i := 0
	for ; i < len(s) && out.Len() < limit; i++ {
		c := s[i]
		if c == '\\' {
			if i+1 == len(s) {
				break // cut off inside an escape
			}
			if k := strings.IndexByte(`"\nrt`, s[i+1]); k >= 0 {
				c = "\"\\\n\r\t"[k]
				i++
			}
		}
		out.WriteByte(c)
	}
	return out.String(), i
}
