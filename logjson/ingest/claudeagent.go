package ingest

import (
	"cmp"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/logjson"
	"github.com/tidwall/gjson"
)

// An agentReport is what a parent's log says of a sub-agent that has finished.
type agentReport struct {
	parent        *claudeThread
	call          logjson.Position
	agentID, kind string
	last          llm.Usage // of its last response alone
}

// echo takes the usage from a progress record. It stands in for a sub-agent
// whose own log is missing, and otherwise is dropped.
func (p *claudeParser) echo() {
	l, inner := &p.line, &p.inner
	if !inner.parse(l.echo.line) || !inner.kind.is("assistant") {
		return
	}
	session := cmp.Or(l.session.String(), p.file.session)
	key := session + "/echo/" + l.echo.agentID.String()
	t, at := p.current[key], cmp.Or(inner.time.time(), l.time.time())
	if t == nil {
		t = p.newClaudeThread(session, l.echo.agentID.String())
		t.echo, p.current[key], p.echoes = true, t, append(p.echoes, t)
		t.tick(at)
		t.describe("project", l.cwd)
		t.addMessage("", []literal{l.echo.prompt})
		t.asked = time.Time{} // so that no reply has a duration, which would include its tools'
	}
	t.tick(at)
	inner.blocks = nil
	t.assistant(inner)
}

// agentKind names a sub-agent by its id or by the note beside its file.
func (p *claudeParser) agentKind(id string) string {
	for _, kind := range []string{"compact", "aside_question", "prompt_suggestion"} {
		if strings.HasPrefix(id, "a"+kind) {
			return kind
		}
	}
	note, _ := os.ReadFile(p.file.base() + ".meta.json") // optional
	return validUTF8(gjson.GetBytes(note, "agentType").Str)
}

// link names the sub-agent that a report is about, and completes the output
// count of its last response, which its own file often lacks.
func (p *claudeParser) link(report agentReport) {
	lastUsage := func(t *claudeThread) *llm.Usage {
		for _, r := range slices.Backward(t.order) {
			u := &t.events[r.index].Reply.Usage
			if u.Input == report.last.Input && u.CacheRead == report.last.CacheRead && u.CacheWrite == report.last.CacheWrite {
				return u
			}
			if report.agentID == "" {
				break // without an id, only the very last one is proof
			}
		}
		return nil
	}
	for _, t := range p.threads {
		if t.parent == "" || report.agentID != "" && report.agentID != t.agentID {
			continue
		}
		u := lastUsage(t)
		if u == nil && report.agentID == "" {
			continue
		}
		if u != nil && u.Output < report.last.Output {
			p.stats.Recovered += report.last.Output - u.Output
			*u = unpriced(*u)
			u.Output = report.last.Output
		}
		call := report.parent.events[report.call.Reply-1].Reply.Message.Calls()[report.call.Index]
		t.agent = cmp.Or(t.agent, report.kind, validUTF8(strings.Clone(gjson.Get(call.Arguments, "subagent_type").Str)))
		return
	}
}
