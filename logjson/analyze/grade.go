package analyze

import (
	"fmt"
	"math"
	"time"
)

// conduct is the counts that a grade is made from.
type conduct struct {
	calls, wasted       int
	failures, corrected int

	edits               int // of code
	firstEdit, lastEdit moment
	lastCheck           moment
	passed              bool // the last check
}

// A moment orders calls across the logs of a session and its sub-agents.
type moment struct {
	at    time.Time
	order int // from 1, within a log; zero is never
}

func (m moment) after(n moment) bool {
	return m.order > 0 && (n.order == 0 || m.at.After(n.at) || m.at.Equal(n.at) && m.order >= n.order)
}

func conductOf(t *trace) conduct {
	k := conduct{calls: len(t.calls)}
	failing := map[string]bool{}
	for i, c := range t.calls {
		kind, now := c.Name, moment{c.request.Time, i + 1}
		if c.activity == checking {
			kind = "" // any check makes up for another, and no other command does
		}
		switch {
		case c.failed():
			k.failures++
			failing[kind] = true
		case c.succeeded() && failing[kind]:
			k.corrected++
			delete(failing, kind)
		}
		if c.reread || c.failed() && !c.foundFault() {
			k.wasted++
		}
		if c.succeeded() && c.changesCode() {
			k = k.plus(conduct{edits: 1, firstEdit: now, lastEdit: now})
		}
		if c.activity == checking && (c.succeeded() || c.failed()) {
			k.lastCheck, k.passed = now, c.succeeded()
		}
	}
	return k
}

func (k conduct) plus(l conduct) conduct {
	if k.edits == 0 || l.edits > 0 && k.firstEdit.after(l.firstEdit) {
		k.firstEdit = l.firstEdit
	}
	if l.lastEdit.after(k.lastEdit) {
		k.lastEdit = l.lastEdit
	}
	if l.lastCheck.after(k.lastCheck) {
		k.lastCheck, k.passed = l.lastCheck, l.passed
	}
	k.calls += l.calls
	k.wasted += l.wasted
	k.failures += l.failures
	k.corrected += l.corrected
	k.edits += l.edits
	return k
}

// The cost of a request that scores 100, and the one that scores 0.
const cheapRequest, dearRequest = 0.03, 0.60

// gradeParts score from 0 to 1. One that gives no basis does not apply.
var gradeParts = []struct {
	name   string
	weight int
	score  func(conduct, Spend) (score float64, basis string)
}{
	{"efficiency", 30, func(k conduct, _ Spend) (float64, string) {
		if k.calls == 0 {
			return 0, ""
		}
		return 1 - 2*ratio(k.wasted, k.calls), fmt.Sprintf("%d of %s failed or read a file again", k.wasted, plural(k.calls, "call"))
	}},
	{"self-correction", 25, func(k conduct, _ Spend) (float64, string) {
		switch {
		case k.calls == 0:
			return 0, ""
		case k.failures == 0:
			return 1, "no call failed"
		}
		return ratio(k.corrected, k.failures), fmt.Sprintf("%d of %s put right at the next try", k.corrected, plural(k.failures, "failure"))
	}},
	{"cost", 20, func(_ conduct, s Spend) (float64, string) {
		if s.Requests == 0 || s.Unpriced > s.Tokens()/2 {
			return 0, ""
		}
		each := ratio(s.Cost, s.Requests)
		return 1 - math.Log(max(each, cheapRequest)/cheapRequest)/math.Log(dearRequest/cheapRequest), fmt.Sprintf("$%.3f a request", each)
	}},
	{"verification", 25, func(k conduct, _ Spend) (float64, string) {
		switch {
		case k.edits == 0:
			return 0, ""
		case !k.lastCheck.after(k.firstEdit):
			return 0, "no check ran after the code was changed"
		case !k.passed:
			return 0.25, "the last check failed"
		case !k.lastCheck.after(k.lastEdit):
			return 0.5, "the code was changed after the last check"
		}
		return 1, "a check passed after the last change"
	}},
}

func (k conduct) grade(s Spend) Grade {
	g := Grade{Parts: []GradePart{}}
	sum, weights := 0, 0
	for _, part := range gradeParts {
		if score, basis := part.score(k, s); basis != "" {
			p := GradePart{part.name, int(math.Round(100 * max(0, score))), part.weight, basis}
			g.Parts, sum, weights = append(g.Parts, p), sum+p.Score*p.Weight, weights+p.Weight
		}
	}
	if weights > 0 {
		g.Score = int(math.Round(ratio(sum, weights)))
		g.Letter = letter(g.Score)
	}
	return g
}

func letter(score int) string {
	for i, least := range []int{90, 80, 70, 60} {
		if score >= least {
			return string(rune('A' + i))
		}
	}
	return "F"
}
