package parsejson

import (
	"math/bits"
	"strings"
)

// A verdict says how text compares with the grammar of JSON.
type verdict int

const (
	valid      verdict = iota
	unfinished         // valid as far as it goes, but the text ends
	invalid
	tooDeep
)

// A validation is the verdict on a value, and the span that it covers.
type validation struct {
	span
	verdict verdict
}

func check(s string, i int) validation {
	end, verdict := validate(s, i)
	return validation{span{i, end}, verdict}
}

// validate is stage 1. It checks the JSON value that starts at s[i] and
// returns where the value ends or the fault is. It accepts what json.Valid
// accepts, several times faster on long strings.
func validate(s string, i int) (int, verdict) {
	closers := make([]byte, 0, 32)
	var ok, wantKey bool
	for {
		if i = skipSpace(s, i); wantKey {
			if i, ok = endOfString(s, i); !ok {
				return failure(s, i)
			}
			if i = skipSpace(s, i); at(s, i) != ':' {
				return failure(s, i)
			}
			i = skipSpace(s, i+1)
		}
		if c := at(s, i); c == '{' || c == '[' {
			if len(closers) == MaxDepth {
				return i, tooDeep
			}
			closers = append(closers, closerOf(c))
			if i = skipSpace(s, i+1); at(s, i) != closerOf(c) {
				wantKey = c == '{'
				continue
			}
		} else if i, ok = endOfScalar(s, i); !ok {
			return failure(s, i)
		}
		for {
			if len(closers) == 0 {
				return i, valid
			}
			closer := closers[len(closers)-1]
			if i = skipSpace(s, i); at(s, i) == ',' {
				i, wantKey = i+1, closer == '}'
				break
			}
			if at(s, i) != closer {
				return failure(s, i)
			}
			i, closers = i+1, closers[:len(closers)-1]
		}
	}
}

func failure(s string, i int) (int, verdict) {
	if i >= len(s) {
		return len(s), unfinished
	}
	return i, invalid
}

func closerOf(opener byte) byte { return "}])"[strings.IndexByte("{[(", opener)] }

// The endOf functions return the offset after a token, or that of its fault.

func endOfScalar(s string, i int) (int, bool) {
	var literal string
	switch at(s, i) {
	case '"':
		return endOfString(s, i)
	case 't':
		literal = "true"
	case 'f':
		literal = "false"
	case 'n':
		literal = "null"
	default:
		return endOfNumber(s, i)
	}
	for k := range len(literal) {
		if at(s, i+k) != literal[k] {
			return i + k, false
		}
	}
	return i + len(literal), true
}

func endOfNumber(s string, i int) (int, bool) {
	if at(s, i) == '-' {
		i++
	}
	switch {
	case at(s, i) == '0':
		i++
	case isDigit(at(s, i)):
		i = skip(s, i, isDigit)
	default:
		return i, false
	}
	if at(s, i) == '.' {
		if i++; !isDigit(at(s, i)) {
			return i, false
		}
		i = skip(s, i, isDigit)
	}
	if oneOf(at(s, i), "eE") {
		if i++; oneOf(at(s, i), "+-") {
			i++
		}
		if !isDigit(at(s, i)) {
			return i, false
		}
		i = skip(s, i, isDigit)
	}
	return i, true
}

func endOfString(s string, i int) (int, bool) {
	if at(s, i) != '"' {
		return i, false
	}
	for i++; ; {
		i = skipPlain(s, i)
		if c := at(s, i); c == '"' {
			return i + 1, true
		} else if c != '\\' {
			return i, false
		}
		switch at(s, i+1) {
		case '"', '\\', '/', 'b', 'f', 'n', 'r', 't':
			i += 2
		case 'u':
			if !hasHex(s, i+2, 4) {
				return skip(s, i+2, isHex), false
			}
			i += 6
		default:
			return i + 1, false
		}
	}
}

// skipPlain returns the offset of the first quote, backslash or control
// character from i on. Most of a large call is one long string, so it tests
// eight bytes at a time.
func skipPlain(s string, i int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; i+8 <= len(s); i += 8 {
		b := s[i : i+8]
		w := uint64(b[0]) | uint64(b[1])<<8 | uint64(b[2])<<16 | uint64(b[3])<<24 |
			uint64(b[4])<<32 | uint64(b[5])<<40 | uint64(b[6])<<48 | uint64(b[7])<<56
		// A subtraction borrows, and so sets the high bit, in the first byte that matches.
		if hits := ((w - ones*' ') | (w ^ ones*'"' - ones) | (w ^ ones*'\\' - ones)) &^ w & highs; hits != 0 {
			return i + bits.TrailingZeros64(hits)/8
		}
	}
	for i < len(s) && s[i] >= ' ' && s[i] != '"' && s[i] != '\\' {
		i++
	}
	return i
}
