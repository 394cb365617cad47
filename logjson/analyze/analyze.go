// Package analyze says where the money and the time of agent sessions went,
// and what to change.
//
// An [Analyzer] folds logs, from any [logjson.Store] or from package ingest,
// into a [Report] of costs, findings and grades. [XRay] replays one session.
// The rules and the formula are in docs/analyzer.md; they are heuristics, and
// may change.
package analyze

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/hardy/hardy/logjson"
	"github.com/hardy/hardy/parsejson"
	"mvdan.cc/sh/v3/syntax"
)

// An Analyzer accumulates sessions. It keeps a summary of each and none of
// their events. The zero value is ready; it is not safe for concurrent use.
type Analyzer struct {
	Since    time.Time      // events before it are left out
	Location *time.Location // where days begin; nil is the local zone

	sh        *syntax.Parser
	sums      Report // the tables that need no finishing
	days      map[date]Spend
	tools     map[string]*toolUse
	quick     map[string]Tally // one-line questions to a costly model, by model
	summaries []*summary
}

// A date is zero if the log gave no time.
type date struct {
	year, day int
	month     time.Month
}

func (d date) String() string {
	if d == (date{}) {
		return "unknown"
	}
	return fmt.Sprintf("%04d-%02d-%02d", d.year, d.month, d.day)
}

// A toolUse is a Tool with what its finishing needs.
type toolUse struct {
	Tool
	seconds []float64

	// These are of its errors, other than the checks that ran and failed.
	mishaps  int
	outcomes map[logjson.Outcome]int
	messages map[string]int
	wasted   float64 // the cost of the requests that made them
}

// A summary is what is kept of one log.
type summary struct {
	Session
	parent  string
	models  map[string]Spend
	conduct conduct
}

// Add folds in the whole log of one session, which must not be added twice. A
// sub-agent's log is added like any other, in any order, and the report joins
// it to its parent's. Rollups and the events that a fork copied are not counted.
func (a *Analyzer) Add(events []logjson.Event) {
	if len(events) == 0 {
		return
	}
	if a.tools == nil {
		a.sh, a.days = syntax.NewParser(), map[date]Spend{}
		a.sums, a.tools, a.quick = newReport(), map[string]*toolUse{}, map[string]Tally{}
	}
	t := newTrace(a.sh, events, a.Since)
	s := &summary{
		Session: Session{
			ID: t.id, Source: t.source, Agent: t.agent, Project: t.project, Title: t.title,
			Prompts: len(t.turns), Calls: len(t.calls), Compactions: t.compactions,
		},
		parent: t.parent, models: map[string]Spend{}, conduct: conductOf(t),
	}
	for _, e := range t.events {
		a.addEvent(s, e)
	}
	for _, r := range t.requests {
		a.addRequest(s, r)
	}
	for _, c := range t.calls {
		a.addCall(s, c)
	}
	for _, r := range quickQuestions(t) {
		a.quick[modelName(r.Reply)] = a.quick[modelName(r.Reply)].plus(r.Reply.Usage.Total(), r.Reply.Usage.Cost)
	}
	a.sums.Findings = append(a.sums.Findings, sessionFindings(t)...)
	a.summaries = append(a.summaries, s)
}

func newReport() Report {
	return Report{
		Days: map[string]Spend{}, Projects: map[string]Spend{}, Subagents: map[string]Spend{},
		Models: map[string]Model{}, Tools: map[string]Tool{}, Recoveries: map[string]map[string]int{},
		CacheBreaks: map[string]Tally{}, Sessions: []Session{}, Findings: []Finding{},
	}
}

func (a *Analyzer) addEvent(s *summary, e *logjson.Event) {
	r := &a.sums
	s.span(e.Time, e.Time)
	switch e.Kind {
	case logjson.KindCompaction:
		if e.Compaction.Error != "" {
			r.FailedCompactions++
			break
		}
		r.Compactions = r.Compactions.plus(e.Compaction.Before, 0)
	case logjson.KindReply, logjson.KindAside, logjson.KindFailure:
		if e.Kind == logjson.KindFailure {
			r.Failures++
		}
		r.ModelSeconds += e.Reply.Duration.Seconds()
		u := e.Reply.Usage
		if u.Total() == 0 && u.Cost == 0 {
			break
		}
		if e.Reply.Purpose == "summary" || s.Source == "claude-code" && s.Agent == "compact" {
			r.Compactions.Cost += u.Cost
		}
		var day date
		if !e.Time.IsZero() {
			day.year, day.month, day.day = e.Time.In(cmp.Or(a.Location, time.Local)).Date()
		}
		spend, model := spendOf(u), modelName(e.Reply)
		s.Spend, s.models[model], a.days[day] = s.plus(spend), s.models[model].plus(spend), a.days[day].plus(spend)
	}
}

// span widens a session to include a period.
func (s *Session) span(start, end time.Time) {
	if s.Start.IsZero() || !start.IsZero() && start.Before(s.Start) {
		s.Start = start
	}
	if end.After(s.End) {
		s.End = end
	}
}

func (a *Analyzer) addRequest(s *summary, r *request) {
	s.PeakContext = max(s.PeakContext, r.Reply.Usage.Prompt())
	if r.broke != "" {
		a.sums.CacheBreaks[r.broke] = a.sums.CacheBreaks[r.broke].plus(r.lost, r.lostCost())
	}
	for _, w := range r.Reply.Written {
		if w.AsText {
			a.addRecovery(r, "text")
		}
	}
}

func (a *Analyzer) addRecovery(r *request, stage string) {
	model := modelName(r.Reply)
	if a.sums.Recoveries[model] == nil {
		a.sums.Recoveries[model] = map[string]int{}
	}
	a.sums.Recoveries[model][stage]++
}

func (a *Analyzer) addCall(s *summary, c *call) {
	u := a.tools[c.Name]
	if u == nil {
		u = &toolUse{outcomes: map[logjson.Outcome]int{}, messages: map[string]int{}}
		a.tools[c.Name] = u
	}
	u.Calls++
	u.Tokens += c.tokens
	u.Cost += c.cost
	res := c.result
	if res == nil {
		return
	}
	u.Seconds += res.Duration.Seconds()
	u.seconds = append(u.seconds, res.Duration.Seconds())
	if stage := parsejson.Stage(res.Stage); stage > parsejson.Strict {
		a.addRecovery(c.request, stage.String())
	}
	if !res.Error {
		return
	}
	s.Errors++
	u.Errors++
	if !c.failed() && res.Outcome != logjson.OutcomeUnknown {
		u.NotRun++
	}
	if c.foundFault() {
		return
	}
	u.mishaps++
	u.wasted += c.share()
	u.outcomes[res.Outcome]++
	const maxMessages = 1000
	if m := oneLine(res.Text, 80); len(u.messages) < maxMessages || u.messages[m] > 0 {
		u.messages[m]++
	}
}

// Report returns the figures so far. It shares no memory with a.
func (a *Analyzer) Report() *Report {
	r := newReport()
	r.ModelSeconds, r.Failures = a.sums.ModelSeconds, a.sums.Failures
	r.Compactions, r.FailedCompactions = a.sums.Compactions, a.sums.FailedCompactions
	for d, spend := range a.days {
		r.Days[d.String()] = spend
	}
	maps.Copy(r.CacheBreaks, a.sums.CacheBreaks)
	for model, stages := range a.sums.Recoveries {
		r.Recoveries[model] = maps.Clone(stages)
	}
	for _, name := range slices.Sorted(maps.Keys(a.tools)) {
		u := a.tools[name]
		if slices.Sort(u.seconds); len(u.seconds) > 0 {
			u.Median, u.P95 = u.seconds[(len(u.seconds)-1)/2], u.seconds[(len(u.seconds)*95-1)/100]
		}
		r.Tools[name] = u.Tool
		r.ToolSeconds += u.Seconds
	}
	r.Findings = append(r.Findings, a.sums.Findings...)
	for _, s := range a.families(&r) {
		s.Grade = s.conduct.grade(s.Spend)
		s.Model = s.chiefModel()
		r.Sessions = append(r.Sessions, s.Session)
		r.Findings = append(r.Findings, unverified(s)...)
		r.Totals = r.Totals.plus(s.Spend)
		project := cmp.Or(s.Project, "unknown")
		r.Projects[project] = r.Projects[project].plus(s.Spend)
		for name, spend := range s.models {
			r.Models[name] = Model{Spend: r.Models[name].plus(spend)}
		}
	}
	r.CacheHitRate = ratio(r.Totals.CacheRead, r.Totals.Tokens()-r.Totals.Output)
	r.compareModels()
	r.Findings = append(r.Findings, a.overallFindings()...)
	slices.SortStableFunc(r.Sessions, func(x, y Session) int { return cmp.Or(cmp.Compare(y.Cost, x.Cost), y.Tokens()-x.Tokens()) })
	slices.SortStableFunc(r.Findings, func(x, y Finding) int { return cmp.Compare(y.Cost, x.Cost) })
	return &r
}

// families joins each sub-agent to the highest of its ancestors that was
// added, and leaves out those in which no model did anything.
func (a *Analyzer) families(r *Report) []*summary {
	byID := map[string]*summary{}
	for _, s := range a.summaries {
		byID[s.ID] = s
	}
	var families []*summary
	byRoot := map[*summary]*summary{}
	for _, s := range a.summaries {
		root := s
		for depth := 0; depth < 64 && root.parent != "" && byID[root.parent] != nil; depth++ { // a damaged log could make a cycle
			root = byID[root.parent]
		}
		f := byRoot[root]
		if f == nil {
			f = &summary{Session: root.Session, models: maps.Clone(root.models), conduct: root.conduct}
			byRoot[root], families = f, append(families, f)
		}
		if s.idle() {
			continue
		}
		if s.parent != "" {
			name := cmp.Or(s.Agent, "unnamed")
			r.Subagents[name] = r.Subagents[name].plus(s.Spend)
		}
		if s != root {
			f.adopt(s)
		}
	}
	return slices.DeleteFunc(families, (*summary).idle)
}

func (s *summary) idle() bool { return s.Requests == 0 && s.Calls == 0 }

func (s *summary) chiefModel() string {
	return greatest(s.models, func(x, y Spend) int { return cmp.Or(cmp.Compare(x.Cost, y.Cost), x.Tokens()-y.Tokens()) })
}

func (s *summary) adopt(child *summary) {
	sub := child.Session
	sub.Model = child.chiefModel()
	s.Subagents = append(s.Subagents, sub)
	s.Spend = s.plus(child.Spend)
	s.Calls += child.Calls
	s.Errors += child.Errors
	s.Compactions += child.Compactions
	s.span(child.Start, child.End)
	s.conduct = s.conduct.plus(child.conduct)
	for name, spend := range child.models {
		s.models[name] = s.models[name].plus(spend)
	}
}

func (r *Report) compareModels() {
	type sums struct {
		cost                            float64
		sessions, errors, graded, score int
	}
	byModel := map[string]sums{}
	for _, s := range r.Sessions {
		n := byModel[s.Model]
		n.cost, n.sessions, n.errors = n.cost+s.Cost, n.sessions+1, n.errors+s.Errors
		if s.Grade.Letter != "" {
			n.graded, n.score = n.graded+1, n.score+s.Grade.Score
		}
		byModel[s.Model] = n
	}
	for name, m := range r.Models {
		n := byModel[name]
		m.Sessions, m.CostPerSession, m.ErrorsPerSession = n.sessions, ratio(n.cost, n.sessions), ratio(n.errors, n.sessions)
		if n.graded > 0 {
			m.Score = int(math.Round(ratio(n.score, n.graded)))
			m.Grade = letter(m.Score)
		}
		r.Models[name] = m
	}
}

// greatest returns the key of the greatest value, and the least such key on a tie.
func greatest[K cmp.Ordered, V any](m map[K]V, compare func(V, V) int) (key K) {
	for i, k := range slices.Sorted(maps.Keys(m)) {
		if i == 0 || compare(m[k], m[key]) > 0 {
			key = k
		}
	}
	return key
}
