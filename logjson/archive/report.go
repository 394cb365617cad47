package archive

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hardy/hardy/tool"
)

const (
	reportBytes = 8000
	maxRanked   = 12 // passages found by words; the rest are unlikely to help
	bestLines   = 3  // shown of each
	timeLayout  = "2006-01-02 15:04"
)

// A report is the bounded text that recall gives the model.
type report struct {
	caller string
	only   *session // if one session was read

	notes    []string
	body     strings.Builder
	limit    int // on the length of body
	heading  string
	passages int
	lines    int
	listed   int    // sessions
	more     string // how to get what did not fit
}

func (r *report) note(text string) {
	if !slices.Contains(r.notes, text) {
		r.notes = append(r.notes, text)
	}
}

// search adds what matches. Each archive gets a share of the room.
func (r *report) search(ctx context.Context, shelves []shelf, m *matcher) error {
	for i, sh := range shelves {
		r.limit = reportBytes * (i + 1) / len(shelves)
		most := r.passages + maxRanked
		err := sh.archive.find(ctx, sh.sessions, m, func(p *passage) bool {
			if len(m.terms) > 0 && r.passages == most {
				r.more = narrow
				return false
			}
			return r.add(p, m)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

const narrow = "There are more matches; narrow the search to see them."

// add adds the lines of p that m asks for, and reports whether all fitted.
func (r *report) add(p *passage, m *matcher) bool {
	chosen := choose(p, m)
	heading := fmt.Sprintf("\n## %s, %s", p.label, p.time.Format(timeLayout))
	if r.only == nil {
		heading += ", in " + r.name(p.session)
	}
	for i, l := range chosen {
		text := fmt.Sprintf("%d: %s\n", l.number, strings.TrimSuffix(p.text[l.start:l.end], "\n"))
		if key := fmt.Sprint(p.seq, heading); key != r.heading {
			text, r.heading = heading+"\n"+text, key
		}
		if r.body.Len()+len(text) > r.limit {
			if r.more = narrow; r.only != nil && len(m.terms) == 0 {
				r.more = fmt.Sprintf("There is more; to go on, set start_line to %d.", l.number)
			}
			return false
		}
		r.body.WriteString(text)
		if r.lines++; i == 0 {
			r.passages++
		}
	}
	return true
}

// choose returns the lines of p to show: all those in range when reading, and
// when searching the matches with a line on either side.
func choose(p *passage, m *matcher) []line {
	all := slices.DeleteFunc(p.lines(), func(l line) bool { return l.number < m.from || m.to > 0 && l.number > m.to })
	if m.empty() {
		return all
	}
	matches := slices.DeleteFunc(slices.Clone(all), func(l line) bool { return l.score == 0 })
	if len(m.terms) > 0 {
		slices.SortStableFunc(matches, func(a, b line) int { return b.score - a.score })
		matches = matches[:min(len(matches), bestLines)]
	}
	near := map[int64]bool{}
	for _, l := range matches {
		near[l.number-1], near[l.number], near[l.number+1] = true, true, true
	}
	return slices.DeleteFunc(all, func(l line) bool { return !near[l.number] })
}

// list adds the sessions that were active between m's dates, newest first.
func (r *report) list(shelves []shelf, m *matcher) {
	var sessions []*session
	for _, sh := range shelves {
		sessions = append(sessions, sh.sessions...)
	}
	slices.SortStableFunc(sessions, func(a, b *session) int { return cmp.Compare(b.updated, a.updated) })
	for _, s := range sessions {
		created, updated := time.UnixMicro(s.created), time.UnixMicro(s.updated)
		if updated.Before(m.since) || !m.until.IsZero() && !created.Before(m.until) {
			continue
		}
		if r.body.Len() > reportBytes {
			r.more = "There are older sessions; set until to see them."
			return
		}
		r.listed++
		fmt.Fprintf(&r.body, "\n%s, %s to %s, %s", r.name(s), created.Format(timeLayout), updated.Format(timeLayout), count(int(s.lines), "line"))
	}
}

func (r *report) name(s *session) string {
	if s.id == r.caller && s.source == "" {
		return "this session"
	}
	return fmt.Sprintf("session %.200s %q", oneLine(s.id), s.title)
}

func (r *report) result() tool.Result {
	found := "Found nothing."
	if r.listed > 0 {
		found = "Found " + count(r.listed, "session") + "."
	} else if r.lines > 0 {
		found = "Found " + count(r.lines, "line") + "."
	}
	head := []string{found}
	if r.only != nil {
		head = append(head, fmt.Sprintf("The transcript of %s has %s.", r.name(r.only), count(int(r.only.lines), "line")))
	}
	text := strings.Join(append(head, r.notes...), " ") + "\n" + r.body.String()
	if r.more != "" {
		text += "\n" + r.more
	}
	return tool.Result{Text: strings.TrimSuffix(text, "\n"), Display: found}
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
