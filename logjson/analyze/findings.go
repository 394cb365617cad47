package analyze

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hardy/hardy/logjson"
)

// The thresholds of the findings.
const (
	manyReads     = 10 // calls, or files
	lopsided      = 4  // reads for each search, or files read for each changed
	rereads       = 2  // of one file, beyond the first
	loopLength    = 3
	manyErrors    = 3
	worstRate     = 0.1  // of the tool with the most errors
	highRate      = 0.25 // of any other
	shortQuestion = 120  // bytes
	shortAnswer   = 400  // tokens
	costlyInput   = 4e-6 // dollars for a token
	heavyContext  = 40_000
	longBreak     = time.Hour
	costlyBreaks  = 0.10 // dollars
)

// sessionRules each look at one log, and return evidence if they apply.
var sessionRules = []struct {
	kind, title, advice string
	test                func(*trace) (evidence string, cost float64)
}{
	{"read-heavy", "Reads far more than it searches",
		"Tell the agent, in AGENTS.md or CLAUDE.md, to search for a symbol first and read only the lines around it.",
		readHeavy},
	{"wide-reading", "Many files read, few changed",
		"Name the relevant files in the request, or hand the exploring to a sub-agent so that only its summary stays in the context.",
		wideReading},
	{"re-read", "The same file read again",
		"Tell the agent that an earlier read still holds unless the file has changed, and to read a range when it needs one part again.",
		rereading},
	{"retry-loop", "A failing call retried in a loop",
		"Tell the agent to stop after two failures and find the cause, and put the command or path that works in its instructions.",
		retryLoops},
	{"long-session", "One session that should have been several",
		"Start a new session, or clear this one, for each task and after a long break; carry over a short note instead of the whole history.",
		longSession},
}

func sessionFindings(t *trace) []Finding {
	var findings []Finding
	for _, rule := range sessionRules {
		if evidence, cost := rule.test(t); evidence != "" {
			findings = append(findings, Finding{rule.kind, rule.title, t.id, evidence, cost, rule.advice})
		}
	}
	return findings
}

func readHeavy(t *trace) (string, float64) {
	reads, searches, tokens, cost := 0, 0, 0, 0.0
	for _, c := range t.calls {
		switch c.activity {
		case searching:
			searches++
		case reading:
			reads, tokens, cost = reads+1, tokens+c.tokens, cost+c.cost
		}
	}
	if reads < manyReads || reads < lopsided*searches {
		return "", 0
	}
	return fmt.Sprintf("%d reads against %s brought in about %s.", reads, plural(searches, "search"), plural(tokens, "token")), cost
}

func wideReading(t *trace) (string, float64) {
	read, changed := map[string]float64{}, map[string]bool{}
	for _, c := range t.calls {
		if !c.succeeded() {
			continue
		}
		for _, file := range c.read {
			read[file] += c.cost / float64(len(c.read))
		}
		for _, file := range c.changed {
			changed[file] = true
		}
	}
	// Reading is what a sub-agent that changes nothing is for.
	if len(read) < manyReads || len(read) < lopsided*len(changed) || t.parent != "" && len(changed) == 0 {
		return "", 0
	}
	cost := 0.0
	for _, file := range slices.Sorted(maps.Keys(read)) {
		if !changed[file] {
			cost += read[file]
		}
	}
	return fmt.Sprintf("%d files were read and %d changed.", len(read), len(changed)), cost
}

func rereading(t *trace) (string, float64) {
	again, total, cost := map[string]int{}, 0, 0.0
	for _, c := range t.calls {
		if c.reread {
			again[c.read[0]]++
			total, cost = total+1, cost+c.cost
		}
	}
	file := greatest(again, cmp.Compare)
	if again[file] < rereads {
		return "", 0
	}
	evidence := fmt.Sprintf("%s was read %d more times with no edit in between", oneLine(file, 100), again[file])
	if total > again[file] {
		evidence += fmt.Sprintf("; in all, %d reads were repeats", total)
	}
	return evidence + ".", cost
}

// retryLoops finds a tool failing in reply after reply. An edit or a word from
// the user in between makes the next try a new one.
func retryLoops(t *trace) (string, float64) {
	streaks := map[string][]*call{}
	var worst []*call
	loops, cost, turn := 0, 0.0, 0
	for _, c := range t.calls {
		if c.turn != turn || c.succeeded() && c.activity == editing {
			turn = c.turn
			clear(streaks)
		}
		streak := streaks[c.Name]
		if c.succeeded() {
			delete(streaks, c.Name)
		}
		if c.result == nil || !c.result.Error || c.result.Outcome == logjson.OutcomeSkipped ||
			len(streak) > 0 && streak[len(streak)-1].request == c.request {
			continue
		}
		streak = append(streak, c)
		streaks[c.Name] = streak
		if len(streak) == loopLength {
			loops++
			for _, retry := range streak[1 : loopLength-1] {
				cost += retry.share()
			}
		}
		if len(streak) >= loopLength {
			if cost += c.share(); len(streak) > len(worst) {
				worst = streak
			}
		}
	}
	if loops == 0 {
		return "", 0
	}
	last := worst[len(worst)-1]
	evidence := fmt.Sprintf("%s failed %d times running, the last with “%s”", last.Name, len(worst), oneLine(last.result.Text, 80))
	if loops > 1 {
		evidence += fmt.Sprintf("; there were %d such loops", loops)
	}
	return evidence + ".", cost
}

// longSession looks for a request that began with a heavy context which it had
// no use for: after a long break, or on files that the session had not touched.
func longSession(t *trace) (string, float64) {
	touched := map[string]bool{}
	fresh, cost, paidFor := 0, 0.0, 0
	var evidence string
	var previous *request
	for _, turn := range t.turns {
		if len(turn.requests) == 0 {
			continue
		}
		var files []string
		for _, r := range turn.requests {
			for _, c := range r.calls {
				files = append(append(files, c.read...), c.changed...)
			}
		}
		unrelated := len(files) >= 2 && len(touched) >= 2 && !slices.ContainsFunc(files, func(file string) bool { return touched[file] })
		resumed := turn.idle >= longBreak && len(strings.Fields(oneLine(turn.text, 100))) > 3 // more than "go on"
		first := turn.requests[0]
		if previous != nil && previous.epoch != first.epoch {
			paidFor = 0
		}
		old := first.Reply.Usage.Prompt() - t.requests[0].Reply.Usage.Prompt()
		if previous != nil && first.Reply.Usage.Prompt() >= heavyContext && old > 0 && (unrelated || resumed) {
			cost += float64(max(0, old-paidFor)) * first.carry
			paidFor = max(paidFor, old)
			if fresh++; fresh == 1 {
				why := "touched none of the earlier files"
				if resumed {
					why = fmt.Sprintf("came after a break of %.1f hours", turn.idle.Hours())
				}
				evidence = fmt.Sprintf("“%s” %s, yet began with %s of history", oneLine(turn.text, 60), why, plural(old, "token"))
			}
		}
		for _, file := range files {
			touched[file] = true
		}
		previous = first
	}
	switch {
	case fresh > 1:
		return fmt.Sprintf("%s; %d requests were like it.", evidence, fresh), cost
	case fresh == 1:
		return evidence + ".", cost
	case t.compactions >= 2 && len(t.turns) >= 3:
		return fmt.Sprintf("%d requests from the user filled the context %d times.", len(t.turns), t.compactions), 0
	}
	return "", 0
}

// quickQuestions returns the replies in which a costly model answered one line
// briefly, without a tool.
func quickQuestions(t *trace) []*request {
	var quick []*request
	for _, turn := range t.turns {
		if t.parent != "" || len(turn.requests) != 1 || len(turn.text) > shortQuestion || strings.Contains(strings.TrimSpace(turn.text), "\n") {
			continue
		}
		if r := turn.requests[0]; len(r.calls) == 0 && r.Reply.Usage.Output <= shortAnswer && r.unit >= costlyInput {
			quick = append(quick, r)
		}
	}
	return quick
}

// unverified looks at a session with its sub-agents, since one may edit and
// another test.
func unverified(s *summary) []Finding {
	if k := s.conduct; k.edits == 0 || k.lastCheck.after(k.firstEdit) {
		return nil
	}
	return []Finding{{
		Kind: "unverified", Title: "Edits never verified", Session: s.ID,
		Evidence: fmt.Sprintf("%s to code, and no test, build or linter afterwards.", plural(s.conduct.edits, "edit")),
		Advice:   "Put the test command in AGENTS.md or CLAUDE.md, and require it to pass before the agent says that it is done.",
	}}
}

// errorAdvice is by the commonest outcome of a tool's errors.
var errorAdvice = map[logjson.Outcome]string{
	"":                      "Fix the cause of the commonest error, or describe the right way in the agent's instructions or the tool's description.",
	logjson.OutcomeInvalid:  "Most were bad arguments: simplify the tool's schema and put an example in its description.",
	logjson.OutcomeDenied:   "Most were refused by a permission rule: allow what the agent needs, or tell it not to try.",
	logjson.OutcomeRejected: "Most were rejected by a person: write the reasons into the agent's instructions.",
	logjson.OutcomeSkipped:  "Most were cancelled along with another call: have the agent list a folder before it guesses at several paths at once.",
	logjson.OutcomeUnknown:  "Most were cut off when the process stopped: make the tool safe to repeat, so that it is run again.",
}

// breakAdvice is by the cause of a cache break. A compaction is meant to break
// it, and what is unexplained is the provider's doing.
var breakAdvice = map[string]string{
	"idle":          "The cache lasts about five minutes, or an hour if you pay for that: compact before a longer break, or start afresh after it.",
	"model switch":  "Choose the model when a session begins, and give work for another model to a sub-agent.",
	"mode switch":   "Switch modes early, while the context is small.",
	"prompt change": "Keep the time and other changing text out of the system prompt, and send it in a message.",
	"tools change":  "Offer the same tools for the whole session, or load them all early.",
}

// overallFindings are those that span sessions.
func (a *Analyzer) overallFindings() []Finding {
	var findings []Finding
	worst := greatest(a.tools, func(x, y *toolUse) int { return x.mishaps - y.mishaps })
	for _, name := range slices.Sorted(maps.Keys(a.tools)) {
		u := a.tools[name]
		rate := ratio(u.mishaps, u.Calls)
		if u.mishaps < manyErrors || rate < worstRate || rate < highRate && name != worst {
			continue
		}
		evidence := fmt.Sprintf("%d of %d calls to %s failed (%.0f%%)", u.mishaps, u.Calls, name, 100*rate)
		if checks := u.Errors - u.mishaps; checks > 0 {
			evidence += ", besides " + plural(checks, "failing check")
		}
		evidence += "."
		if m := greatest(u.messages, cmp.Compare); m != "" && u.messages[m] > 1 {
			evidence += fmt.Sprintf(" %d said “%s”.", u.messages[m], m)
		}
		advice := cmp.Or(errorAdvice[greatest(u.outcomes, cmp.Compare)], errorAdvice[""])
		findings = append(findings, Finding{"error-hotspot", "Errors gather in one tool", "", evidence, u.wasted, advice})
	}
	for _, model := range slices.Sorted(maps.Keys(a.quick)) {
		if q := a.quick[model]; q.Count > 1 {
			findings = append(findings, Finding{
				Kind: "costly-model", Title: "An expensive model on one-line questions", Cost: q.Cost,
				Evidence: fmt.Sprintf("%s answered %d one-line questions without a tool, on %s.", model, q.Count, plural(q.Tokens, "token")),
				Advice:   "Ask quick questions of a small model, in a session of their own.",
			})
		}
	}
	for _, cause := range slices.Sorted(maps.Keys(breakAdvice)) {
		if l := a.sums.CacheBreaks[cause]; l.Cost >= costlyBreaks {
			evidence := fmt.Sprintf("%s (%s) meant paying again for %s.", plural(l.Count, "break"), cause, plural(l.Tokens, "token"))
			findings = append(findings, Finding{"cache-break", "The prompt cache was lost", "", evidence, l.Cost, breakAdvice[cause]})
		}
	}
	return findings
}
