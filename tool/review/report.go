package review

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/hardy/hardy/llm"
)

// A Report is the outcome of a review.
type Report struct {
	Findings []Finding // by path and line
	Files    int       // how many were reviewed
	Notes    []string  // what could not be reviewed, and why
	Usage    llm.Usage // of the probes
}

// A Finding is a line that breaks a rule.
type Finding struct {
	Path   string
	Line   int
	Code   string // the line, trimmed and cut short if it is long
	Rule   string // its id
	Reason string // why the rule exists, and what to do
	CWE    int    // the Common Weakness Enumeration's number, or zero
	Detail string // from a probe: the model's account of this case
}

// String returns the findings and the notes as text that is safe to print, or
// "" if there are none. Each rule's reason is given once.
func (r Report) String() string {
	var b strings.Builder
	explained := map[string]bool{}
	for _, f := range r.Findings {
		fmt.Fprintf(&b, "%s:%d: %s", printable(f.Path), f.Line, f.Rule)
		if f.CWE != 0 {
			fmt.Fprintf(&b, " (CWE-%d)", f.CWE)
		}
		fmt.Fprintf(&b, "\n    | %s\n", printable(f.Code))
		if f.Detail != "" {
			fmt.Fprintf(&b, "    A model's opinion: %s\n", printable(f.Detail))
		}
		if !explained[f.Rule] {
			explained[f.Rule] = true
			fmt.Fprintf(&b, "    %s\n", printable(f.Reason))
		}
	}
	for _, n := range r.Notes {
		fmt.Fprintf(&b, "Note: %s\n", printable(n))
	}
	return strings.TrimSuffix(b.String(), "\n")
}

// printable puts s on one line, with nothing that a terminal would obey.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case unicode.In(r, unicode.Cc, unicode.Bidi_Control):
			return unicode.ReplacementChar
		}
		return r
	}, s)
}

// clip returns a trimmed copy of s, cut to about n bytes.
func clip(s string, n int) string {
	if s = strings.TrimSpace(s); len(s) > n {
		s = strings.ToValidUTF8(s[:n], "") + "…"
	}
	return strings.Clone(s)
}
