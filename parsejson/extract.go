package parsejson

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
)

// An extractor is stage 5. It walks over text, has the scanner read each
// object or array that it meets, and insists that they agree. Text that is
// nothing but one value is the simplest case, and is not counted as stage 5.
type extractor struct {
	text    string
	layers  int
	scanner scanner

	found   []candidate
	groups  []group // open brackets of the prose
	prose   int     // offset after the last value or reasoning
	debris  bool    // since then, a quote or colon has followed a value
	problem *Error  // why there is no value, if there is none
}

// A candidate is a value found in the text.
type candidate struct {
	span
	result Result
	weak   bool // it has no keys, like the [1] and {} that prose is full of
}

// A group is an open bracket that does not start JSON.
type group struct {
	closer byte
	found  int // how many candidates came before it
}

func extract(text string, layers int) (Result, *Error) {
	e := extractor{text: text, layers: layers, scanner: scanner{src: text, end: contentEnd(text), work: newBudget(text)}}
	for i := 0; i < len(text); {
		next, err := e.step(i)
		if e.scanner.work.spent() {
			return Result{}, tooTangled(i)
		}
		if err != nil {
			// A broken draft does not matter if it proves to be part of the reasoning.
			if next = find(text, i, "</think>"); i == 0 || next == len(text) {
				return Result{}, err
			}
		}
		i = next
	}
	return e.choose()
}

// step reads what starts at text[i] and returns the offset after it.
func (e *extractor) step(i int) (int, *Error) {
	text, c := e.text, e.text[i]
	if c == '<' || c == '[' || c == "◁"[0] {
		if end, closed, ok := reasoningAt(text, i); ok {
			if e.prose = end; !closed {
				e.problem = &Error{Offset: end, Cause: "the input was cut off during reasoning, before any value", Truncated: true}
			}
			return end, nil
		}
		if n := reasoningCloserLen(text[i:]); n > 0 {
			e.found, e.groups, e.problem, e.debris, e.prose = nil, nil, nil, false, i+n
			return i + n, nil
		}
	}
	switch c {
	case '{', '[':
		return e.opener(i)
	case '}', ']':
		return i + 1, e.closer(i)
	case '"', ':':
		e.debris = len(e.found) > 0
	case '/':
		if before := at(text, i-1); i == 0 || before == '\n' {
			var seen trivia
			return max(i+1, e.scanner.skipTrivia(i, &seen)), nil
		}
	}
	return i + 1, nil
}

// closer handles a closing bracket outside any value.
func (e *extractor) closer(i int) *Error {
	if n := len(e.groups) - 1; n >= 0 && e.groups[n].closer == e.text[i] {
		// What the brackets held was part of something else, such as code.
		e.found, e.groups = e.found[:e.groups[n].found], e.groups[:n]
	} else if e.debris && e.text[i] == '}' {
		return &Error{Offset: i, Cause: "more JSON follows the end of the value; check its quotes and brackets"}
	}
	return nil
}

// opener handles an opening bracket.
func (e *extractor) opener(i int) (int, *Error) {
	text := e.text
	first, keyed, quoted := e.peek(i)
	if text[i] == '{' && !keyed && !quoted && at(text, first) != '}' && first < e.scanner.end {
		if at(text, i+1) != '{' { // doubled braces come from prompt templates
			e.groups = append(e.groups, group{'}', len(e.found)})
		}
		if i == 0 {
			e.problem = expected("a quoted key and a colon", text, first)
		}
		return i + 1, nil
	}
	result, end, err := e.scanner.scan(i)
	bare := e.scanner.bareKeys
	if (err != nil || result.Stage > Strict) && e.layers < maxLayers && isEscaped(text, i) {
		if r, failed := e.escaped(i); failed == nil || err != nil || result.Truncated || bytes.Contains(result.JSON, []byte(`\`)) {
			result, end, err = r, len(text), failed
		}
	}
	alone := e.startsAlone(i)
	switch {
	case err == nil:
	case quoted, err.Truncated && (keyed || alone && text[i] == '{'), keyed && alone, len(e.scanner.stack) == MaxDepth:
		return 0, err
	default:
		if alone && e.problem == nil {
			e.problem = err
		}
		e.groups = append(e.groups, group{closerOf(text[i]), len(e.found)})
		return max(i+1, min(err.Offset, len(text))), nil
	}

	before := strings.TrimRight(text[e.prose:i], jsonSpace)
	if hasSuffix(before, `":`) && (hasSuffix(strings.TrimRight(text[end:max(end, e.scanner.end)], jsonSpace), "}") || at(text, skipSpace(text, 0)) == '"') {
		return 0, &Error{Offset: i, Cause: "the value is a member of an object that has no opening brace"}
	}
	weak := !bytes.Contains(result.JSON, []byte(`":`))
	if alone && (!weak || e.endsAlone(end)) || !weak && !bare && !e.inCode(before, end) {
		e.found = append(e.found, candidate{span{i, end}, result, weak})
	}
	e.prose, e.debris = end, false
	return end, nil
}

// peek looks at the first member of what opens at text[i], or of the object
// that an array there starts with. It reports whether that has a key and a
// colon, and whether it starts like a quoted key.
func (e *extractor) peek(i int) (first int, keyed, quoted bool) {
	var seen trivia
	s := &e.scanner
	if first = s.skipTrivia(i+1, &seen); e.text[i] == '[' {
		if at(e.text, first) != '{' {
			return first, false, false
		}
		first = s.skipTrivia(first+1, &seen)
	}
	k := s.key(first)
	keyed = k.follows == aKey
	quoted = k.quote.size > 0 && (keyed || i == 0 || isWordRune(firstRune(k.text))) || at(e.text, first) == '\\' && isEscaped(e.text, i)
	return first, keyed, quoted
}

// escaped reads the rest of the text, from i, with a layer of escaping removed.
func (e *extractor) escaped(i int) (Result, *Error) {
	rest := e.text[i:]
	e.scanner.work.spend(8 * len(rest)) // dear, since parse has a budget of its own
	plain, _ := unescape(rest, len(rest))
	if last := strings.TrimRight(plain[:contentEnd(plain)], `\"`); hasSuffix(last, "}", "]") && at(e.text, i-1) == '"' {
		plain = last // the end of the string that held the value
	}
	result, err := parse(plain, e.layers+1)
	if err != nil {
		_, used := unescape(rest, err.Offset)
		err.Offset = i + used
		return Result{}, err
	}
	if result.Stage == Trimmed {
		result.Repairs = nil
	}
	result.note(Unescaped, unescaped, "")
	return result, nil
}

// startsAlone reports whether a value at i begins its line, or follows a
// colon, a fence, a tag or another value.
func (e *extractor) startsAlone(i int) bool {
	before := strings.TrimRight(e.text[e.prose:i], " \t")
	return before == "" || hasSuffix(before, "\n", ":", "：", "```", "```json", "|>", "｜>", "_call>")
}

func (e *extractor) endsAlone(end int) bool {
	end = skipAny(e.text, end, " \t\r}]")
	return end >= e.scanner.end || oneOf(e.text[end], "\n`<{")
}

// inCode reports whether a value between before and text[end] is part of a
// program or a command, as in curl -d '{"a": 1}' or x = {"a": 1}; f(x).
func (e *extractor) inCode(before string, end int) bool {
	last := skipAny(e.text, end, ";") >= e.scanner.end
	switch at(before, len(before)-1) {
	case '\'':
		return len(before) > 1 && !hasSuffix(before, ": '", "\n'")
	case '=':
		return !last || strings.Contains(before, "\n")
	case '(':
		return at(e.text, end) != ')' || oneOf(at(e.text, end+1), ");,") || hasSuffix(before, "print(", "log(", "dumps(", "stringify(")
	}
	return hasSuffix(before, "return") || at(e.text, end) == ')' && hasSuffix(before, ",")
}

// choose returns the value that the text holds, once the walk is over.
func (e *extractor) choose() (Result, *Error) {
	var strong []candidate
	for _, c := range e.found {
		if !c.weak {
			strong = append(strong, c)
		}
	}
	if len(strong) == 0 {
		if strong = e.found; e.problem != nil {
			return Result{}, e.problem
		}
	}
	if len(strong) == 0 {
		if strings.TrimSpace(e.text) == "" {
			return Result{}, &Error{Cause: "the input is empty"}
		}
		return Result{}, expected("a JSON object or array", e.text, 0)
	}
	chosen := strong[0]
	var value any
	for _, c := range strong[1:] {
		if value == nil {
			value = decode(chosen.result.JSON)
		}
		if c.result.Truncated || !bytes.Equal(c.result.JSON, chosen.result.JSON) && !reflect.DeepEqual(value, decode(c.result.JSON)) {
			return Result{}, &Error{Offset: c.start, Cause: "a second, different value starts here; send one at a time", Truncated: c.result.Truncated}
		}
	}
	if len(strong) > 1 {
		chosen.result.note(Extracted, "dropped repeats of the value", "")
		chosen.end = strong[len(strong)-1].end
	}
	e.noteSurroundings(&chosen)
	return chosen.result, nil
}

func decode(valid []byte) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(valid))
	decoder.UseNumber()
	_ = decoder.Decode(&value) // it cannot fail on valid JSON
	return value
}

// noteSurroundings records what was dropped before and after c.
func (e *extractor) noteSurroundings(c *candidate) {
	var seen trivia
	text, r := e.text, &c.result
	before := text[min(c.start, e.scanner.skipTrivia(0, &seen)):c.start]
	end := skipAny(text, c.end, "}],;"+jsonSpace)
	after, _, _ := trim(text[e.scanner.skipTrivia(end, &seen):])
	if extra := text[c.end:end]; strings.ContainsAny(extra, "}]") {
		r.note(Rebuilt, mendedClosers, "")
	} else if strings.ContainsAny(extra, ",;") {
		r.note(Rebuilt, "removed punctuation after the value", "")
	}
	switch {
	case before != "" && strings.Trim(before+after, `"'\`+jsonSpace) == "":
		r.note(Unescaped, unquoted, "")
	case before != "" || after != "":
		r.note(Extracted, "dropped the text around the value", "")
	case seen&comment != 0:
		r.note(Rebuilt, droppedComment, "")
	case seen != 0:
		r.note(Trimmed, "removed white space around the value", "")
	}
}
