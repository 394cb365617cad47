package parsejson

import "strings"

// reasoningTags enclose a model's private reasoning, which is full of drafts.
var reasoningTags = [...]struct{ open, close string }{
	{"<think>", "</think>"},
	{"<thinking>", "</thinking>"},
	{"<thought>", "</thought>"},
	{"<reasoning>", "</reasoning>"},
	{"<seed:think>", "</seed:think>"},
	{"[THINK]", "[/THINK]"},
	{"◁think▷", "◁/think▷"},
	{"<|channel|>analysis<|message|>", ""},
}

// reasoningAt reports whether a block of reasoning starts at s[i], where it
// ends, and whether it is closed.
func reasoningAt(s string, i int) (end int, closed, ok bool) {
	for _, tag := range reasoningTags {
		if strings.HasPrefix(s[i:], tag.open) {
			closer := tag.close
			if closer == "" {
				closer = "<|end|>"
			}
			end = find(s, i, closer)
			return min(end+len(closer), len(s)), end < len(s), true
		}
	}
	return 0, false, false
}

// reasoningCloserLen returns the length of the closing tag that s starts with,
// or 0. Many chat templates put the opening tag in the prompt, so a closing
// tag alone marks all that came before it as reasoning.
func reasoningCloserLen(s string) int {
	for _, tag := range reasoningTags {
		if tag.close != "" && strings.HasPrefix(s, tag.close) {
			return len(tag.close)
		}
	}
	return 0
}
