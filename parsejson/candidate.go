package parsejson

import (
	"bytes"
	"reflect"
	"strings"
)

// A candidate is a value found in text.
type candidate struct {
	span
	result Result
	rank   rank
}

// A rank says how likely a candidate is to be what the model meant to send.
type rank int

const (
	incidental rank = iota // part of a program or a sentence
	keyless                // like [1] or {}, but standing apart
	inline                 // an object with bare keys, inside a sentence
	likely
)

// rankOf ranks a value from the text before and after it.
func rankOf(before string, value []byte, after string, bareKeys bool) rank {
	alone := startsAlone(before)
	line := before[max(0, len(before)-maxTag):]
	line = line[strings.LastIndexByte(line, '\n')+1:]
	switch words := len(strings.Fields(line)); {
	case !bytes.Contains(value, []byte(`":`)):
		yaml := words == 1 && len(line) < len(before) && isLower(line[0])
		if after = strings.TrimLeft(after, " \t\r}]"); alone && !yaml && (after == "" || oneOf(after[0], "\n`<{")) {
			return keyless
		}
	case alone:
		return likely
	case inCode(before, after):
	case !bareKeys, words == 1 && len(line) == len(before) && hasSuffix(line, " then ", " and ", " or "):
		return likely
	case hasSuffix(line, ") ", "=> ", "} else "): // a block of code
	case words > 1 && !isAlnum(line[len(line)-1]) || hasSuffix(line, "(", "`"):
		return inline
	}
	return incidental
}

// startsAlone reports whether a value that follows before begins its line, or
// comes after a colon, a fence, a tag or another value.
func startsAlone(before string) bool {
	before = strings.TrimRight(before, " \t")
	return before == "" || hasSuffix(before, "\n", ":", "：", "```", "```json", "|>", "｜>", "_call>", "[ARGS]")
}

// inCode reports whether a value is part of a program or a command, as in
// curl -d '{"a": 1}' or x = {"a": 1}; f(x).
func inCode(before, after string) bool {
	before = strings.TrimRight(before, jsonSpace)
	switch at(before, len(before)-1) {
	case '\'':
		return len(before) > 1 && !hasSuffix(before, ": '", "\n'")
	case '=':
		return after != "" || strings.Contains(before, "\n")
	case '(':
		return at(after, 0) != ')' || oneOf(at(after, 1), ");,") || hasSuffix(before, "print(", "log(", "dumps(", "stringify(")
	case ',':
		return at(after, 0) == ')'
	}
	return hasSuffix(before, "return")
}

// choose returns the best of the candidates, widened to cover its repeats, or
// nil if all are incidental. It refuses if another could as well be meant.
func choose(found []candidate) (*candidate, *Error) {
	var best *candidate
	for i, c := range found {
		if c.rank > incidental && (best == nil || c.rank > best.rank) {
			best = &found[i]
		}
	}
	if best == nil || len(found) == 1 {
		return best, nil
	}
	value, _ := decode[any](best.result.JSON)
	for _, c := range found {
		if c.start == best.start {
			continue
		}
		other, _ := decode[any](c.result.JSON)
		switch same := !c.result.Truncated && !best.result.Truncated && reflect.DeepEqual(value, other); {
		case same && c.rank == best.rank:
			best.result.note(Extracted, "dropped repeats of the value", "")
			best.end = c.end
		case !same && (c.rank == best.rank || shareKey(value, other)):
			return nil, &Error{Offset: max(c.start, best.start), Cause: "a second, different value starts here; send one at a time", Truncated: c.result.Truncated}
		}
	}
	return best, nil
}

// shareKey reports whether a and b are objects with a key in common.
func shareKey(a, b any) bool {
	first, _ := a.(map[string]any)
	second, _ := b.(map[string]any)
	for key := range second {
		if _, ok := first[key]; ok {
			return true
		}
	}
	return false
}
