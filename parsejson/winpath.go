package parsejson

import (
	"strings"
	"unicode/utf8"
)

// A path is the place of a Windows path in a string whose backslashes were not
// escaped. There, \n and \t usually begin names such as new and temp.
type path struct {
	span
	quoted bool
}

func isSegmentByte(c byte) bool { return isAlnum(c) || c >= utf8.RuneSelf || oneOf(c, "_-.$%~@") }

// startsWithDrive is true of C:\x but not of the properly escaped C:\\x.
func startsWithDrive(s string) bool {
	return isLetter(at(s, 0)) && strings.HasPrefix(s[1:], `:\`) && at(s, 3) != '\\'
}

// startsWithServer is true of \\server\share.
func startsWithServer(s string) bool {
	if !strings.HasPrefix(s, `\\`) {
		return false
	}
	end := skip(s, 2, isSegmentByte)
	return end > 3 && isAlnum(s[2]) && at(s, end) == '\\' && isAlnum(at(s, end+1))
}

// endsInDrivePath reports whether s ends in a path, or a drive, that was
// written with single backslashes.
func endsInDrivePath(s string) bool {
	i := len(s)
	for limit := max(0, i-maxTag); i > limit && (isSegmentByte(s[i-1]) || oneOf(s[i-1], `\ ()`)); {
		i--
	}
	rest := s[i:]
	return at(s, i-1) == ':' && isUpper(at(s, i-2)) && !isAlnum(at(s, i-3)) &&
		(rest == "" || rest[0] == '\\' && isAlnum(at(rest, 1)) && isSegmentByte(at(rest, 2)) && !strings.Contains(rest, `\\`))
}

// findPaths returns the paths in s, in order. A path starts with a drive, a
// server, a dot or a variable. If relative is set, a word such as src\util
// counts too.
// Only words around the suspects, which are offsets in order, are looked at.
func findPaths(s string, suspects []int, relative bool) []path {
	var paths []path
	for i, suspect := 0, -1; i < len(s); {
		for suspect < i {
			if len(suspects) == 0 {
				return paths
			}
			suspect, suspects = suspects[0], suspects[1:]
			for start := suspect; start > i; start-- {
				if breaksWord(s[start-1]) {
					i = start
				}
			}
		}
		rooted := startsWithDrive(s[i:]) || startsWithServer(s[i:]) || prefixLen(s[i:], `.\`, `..\`, `~\`) > 0 && !isAlnum(at(s, i-1)) && isAlnum(at(s, skipAny(s, i, `.~\`)))
		if !rooted && !isSegmentByte(s[i]) {
			if i++; s[i-1] == '\\' {
				i++
			}
			continue
		}
		p := path{quoted: oneOf(at(s, i-1), `"'`)}
		p.start, p.end = i, segmentsEnd(s, i)
		if rooted {
			p.end = segmentsEnd(s, skipAny(s, i+1, `:\`)-1)
		}
		if rooted || relative && isRelativePath(s[i:p.end]) {
			p.end = acrossSpaces(s, p)
			paths = append(paths, p)
		} else if at(s, p.end) == ':' && p.end-1 > i && at(s, p.end-3) == '\\' {
			p.end-- // the last letter is a drive, after an escape
		}
		i = max(p.end, i+1)
	}
	return paths
}

// mayFollowRoot reports whether the valid escape at s[i] could instead follow
// the root of a path, as in C:\temp, .\new or %HOME%\bin.
func mayFollowRoot(s string, i int) bool {
	switch at(s, i-1) {
	case ':':
		return !isAlnum(at(s, i-3)) || at(s, i-4) == '\\'
	case '.':
		return !isAlnum(at(s, i-2))
	case '~', '%':
		return true
	}
	return false
}

// segmentsEnd returns the end of the names, joined by backslashes, at s[i].
func segmentsEnd(s string, i int) int {
	for {
		i = skip(s, i, isSegmentByte)
		if at(s, i) != '\\' || !isSegmentByte(at(s, i+1)) || at(s, i+1) == 'n' && !mayStartSegment(s, i) || strings.HasPrefix(s[i:], `\r\n`) {
			return i
		}
		i++
	}
}

// acrossSpaces extends p over names with spaces, such as Program Files (x86).
func acrossSpaces(s string, p path) int {
	for i, words := p.end, 0; at(s, i) == ' ' && words < 4; words++ {
		if c := at(s, i+1); !p.quoted && !isUpper(c) && !isDigit(c) && c != '(' {
			break
		}
		if i = skip(s, i+1, func(c byte) bool { return isSegmentByte(c) || c == '(' || c == ')' }); segmentsEnd(s, i) > i {
			i = segmentsEnd(s, i)
			p.end, words = i, 0
		}
	}
	return p.end
}

// isRelativePath reports whether word has an invalid escape that starts a name.
func isRelativePath(word string) bool {
	for i := find(word, 0, `\`); i < len(word); i = find(word, i+1, `\`) {
		if word[i-1] == '%' && word[0] == '%' || !isJSONEscape(word, i) && isAlnum(at(word, i+1)) && isAlnum(at(word, i+2)) {
			return true
		}
	}
	return false
}

// mayStartSegment reports whether the escape at s[i] could as well be a
// separator and the first letter of a name.
func mayStartSegment(s string, i int) bool {
	before, after := at(s, i-1), at(s, i+2)
	switch {
	case before == '.' && isAlnum(at(s, i-2)): // the end of a sentence
		return false
	case before == ':':
		return isLetter(at(s, i-2)) && !isAlnum(at(s, i-3)) || at(s, i-4) == '\\'
	case at(s, i-2) == '\\' && oneOf(before, "nr"):
		return false
	}
	return (isSegmentByte(before) || before == ')') && (isLower(after) || isDigit(after) || oneOf(after, "_."))
}

// hasLineBreak reports whether s has a \n that cannot be part of a path.
func hasLineBreak(s string) bool {
	for i := find(s, 0, `\`); i < len(s); i = find(s, min(i+2, len(s)), `\`) {
		if at(s, i+1) == 'n' && !mayStartSegment(s, i) {
			return true
		}
	}
	return false
}

// meaning judges the \n, \r or \t at s[i], inside p. Lines says whether s uses
// \n for line breaks elsewhere.
func (p *path) meaning(s string, i int, lines bool) meaning {
	if s[i+1] != 'n' || p.quoted || s[i-1] == ':' {
		return backslash
	}
	name := s[strings.LastIndexByte(s[:i], '\\')+1 : i]
	afterFile := strings.LastIndexByte(name, '.') > 0 && strings.Trim(name, ".") != ""
	end := skip(s, i+1, isSegmentByte)
	// As in cd C:\app\nnpm test.
	beforeWord := end == p.end && at(s, end) == ' ' && isLower(at(s, end+1)) && !strings.Contains(s[i:end], ".")
	if lines || afterFile || beforeWord {
		return unclear
	}
	return backslash
}
