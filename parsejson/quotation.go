package parsejson

import (
	"regexp"
	"strings"
	"unicode"
)

// quotationEnd returns the end of the quotation that starts at text[i], or i:
// a fenced or indented block, a code span, a block quote or an HTML element
// that shows code. The current stretch of prose started at offset prose.
func (r *reader) quotationEnd(i, prose int) int {
	text := r.text
	if i == prose || text[i-1] == '\n' {
		first := skipAny(text, i, " \t")
		indented := prefixLen(text[i:], "    ", "\t") > 0 && hasSuffix(text[prose:i], "\n\n", "\n\r\n") && skipSpace(text, prose) < i
		switch {
		case indented:
			for prefixLen(text[i:], "    ", "\t", "\n", "\r\n") > 0 {
				i = past(text, i, "\n")
			}
			return i
		case at(text, first) == '>':
			return past(text, first, "\n")
		case prefixLen(text[first:], "```", "~~~") > 0:
			if end, ok := fencedBlockEnd(text, first); ok {
				return end
			}
		}
	}
	switch text[i] {
	case '`':
		return r.codeSpanEnd(i)
	case '<':
		for _, tag := range [...][2]string{{"<code>", "</code>"}, {"<pre>", "</pre>"}, {"<!--", "-->"}, {"<tool_response>", "</tool_response>"}} {
			if strings.HasPrefix(text[i:], tag[0]) {
				if end := find(text, i, tag[1]); end < len(text) || at(text, i-1) != ' ' {
					return end
				}
				r.scanner.work.spend(len(text) - i) // a sentence names the tag
			}
		}
	}
	return i
}

// fencedBlockEnd returns the end of the block whose fence starts at text[i].
// It reports false if the backticks there open a code span instead.
func fencedBlockEnd(text string, i int) (int, bool) {
	fence := text[i:skipAny(text, i, text[i:i+1])]
	end := past(text, i, "\n")
	if strings.Contains(text[i+len(fence):end], "`") {
		return 0, false
	}
	for line := range strings.Lines(text[end:]) {
		// A model may start its call on the line that closes its code.
		if line := strings.TrimLeft(line, " \t"); strings.HasPrefix(line, fence) {
			rest := strings.TrimLeft(line, fence[:1])
			if strings.TrimSpace(rest) == "" || oneOf(rest[0], "<[") {
				return past(text, end, line[:len(line)-len(rest)]), true
			}
		}
		end += len(line)
	}
	return end, true
}

// codeSpanEnd returns the end of the code span that starts at text[i], or of
// the backticks there if their paragraph does not close them.
func (r *reader) codeSpanEnd(i int) int {
	text := r.text
	open := skipAny(text, i, "`")
	k := open
	defer func() { r.scanner.work.spend(k - i) }()
	for ; k < len(text) && (open-i > 2 || !strings.HasPrefix(text[k:], "\n\n")); k++ {
		if text[k] == '`' {
			start := k
			if k = skipAny(text, k, "`"); k-start == open-i {
				return k
			}
		}
	}
	return open
}

var (
	// citing matches words that lead up to an example.
	citing = regexp.MustCompile(`(?i)\b(for (example|instance|reference)|an? (example|sample)|e\.g\.|such as|` +
		`(looks?|looked|something) like|like (this|so)|(the|this|its|their|that|a|an) ([\w-]+ ){0,2}(format|syntax|template|form)\b|` +
		`(would|could|might|should have|'d) (be|have|emit|send|write|look|call|use|output|produce)|` +
		`you (write|send|use)|emit(s|ted)|contain(s|ed)|wraps|wrote|sent|produce[sd]|returned|says|said|shows|pasted|(do not|don't|never|not|won't) (run|send|call|execute))|` +
		`^\W*(example|sample|format|syntax|usage)\b|例如|示例|格式`)
	// acting matches words that lead up to an action.
	acting = regexp.MustCompile(`(?i)\b(let me|let['’]s|i['’]ll|i will|i['’]m|i am|i need to) (\w+ ){0,2}` +
		`(run|read|check|call|writ|edit|search|look|open|fix|creat|updat|try|list|find|see|start|add|inspect|verify)|^\W*(now|next|first|then|\w+ing)\b`)
	opensQuote = regexp.MustCompile("(^|[^\\w`.])[`\"'“‘]$")
	// hanging matches a line that makes what follows part of a sentence or a list.
	hanging = regexp.MustCompile(`(?i)\b(is|was|are|were|be|as|like|of|uses?|writes|sends|prints|printed|(reply|respond|answer)\w* with)$|=$|^([-*|]|#+|\d+\.)( |$)`)
)

// discussed reports whether calls that stand between before and after are
// being talked about rather than made.
func discussed(before, after string) bool {
	before = before[max(0, len(before)-maxTag):]
	after = after[:min(len(after), maxTag)]
	sequel := firstRune(strings.TrimSpace(after))
	if unicode.IsLower(sequel) {
		return true // a sentence goes on
	}
	after, _, _ = strings.Cut(after, "\n")
	line := strings.TrimSpace(before[strings.LastIndexByte(before, '\n')+1:])
	midSentence := line != "" && !strings.ContainsRune(".!?>。！？", lastRune(line))
	if strings.TrimSpace(after) != "" && sequel != '<' && sequel != '[' && (midSentence || !unicode.IsLetter(sequel)) {
		return true
	}
	if opensQuote.MatchString(before[max(0, len(before)-4):]) || midSentence && hanging.MatchString(line) {
		return true
	}
	leadIn := strings.TrimSpace(before)
	if leadIn == "" || strings.ContainsRune(".!?>。！？", lastRune(leadIn)) && !strings.HasSuffix(leadIn, "e.g.") {
		return false
	}
	for _, stop := range [...]string{"\n", ". ", "; ", "。"} {
		if i := strings.LastIndex(leadIn, stop); i >= 0 && !strings.HasSuffix(leadIn[:i], "e.g") {
			leadIn = leadIn[i+len(stop):]
		}
	}
	return (unicode.IsLetter(sequel) && hasSuffix(leadIn, ":") || citing.MatchString(leadIn)) && !acting.MatchString(leadIn)
}
