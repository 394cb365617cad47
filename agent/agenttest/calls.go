package agenttest

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/logjson"
	"github.com/hardy/hardy/tool"
)

// tools offers a stand-in for the Runner's reader when the next calls need it
// and the Runner has no cause to offer its own.
func (r *replay) tools(_ context.Context, s tool.Session) ([]tool.Tool, error) {
	if s.Compactions > 0 || r.left == 0 {
		return nil, nil
	}
	return []tool.Tool{tool.New(readResult, "", func(context.Context, map[string]any) (string, error) { return "", nil })}, nil
}

// recorded returns what the log has of a call of the latest reply.
func (r *replay) recorded(c *tool.Call) *recordedCall {
	calls := c.Session.Messages[len(c.Session.Messages)-1].Calls()
	return &r.reply.calls[slices.IndexFunc(calls, func(made llm.Call) bool { return made.ID == c.ID })]
}

// wrap answers a call from the log, or runs it and compares.
func (r *replay) wrap(ctx context.Context, c *tool.Call, next func(context.Context) tool.Result) tool.Result {
	call := r.recorded(c)
	at, was := call.result, call.result.Result
	live := slices.ContainsFunc(r.live.Tools, func(pattern string) bool {
		ok, _ := path.Match(pattern, c.Name)
		return ok
	})
	if !live || was.Outcome != "" || c.Effects.Has(tool.Delegates) || c.Name == readResult {
		return tool.Result{Text: was.Text, Files: was.Files, Error: was.Error, State: was.State, Read: was.Read, Changed: was.Changed}
	}

	res := next(ctx)
	if len(res.Questions) > 0 {
		return res
	}
	want, got := was.Text, strings.ToValidUTF8(res.Text, "\uFFFD")
	if was.Saved != "" {
		whole, err := r.store.Load(ctx, at.Session, was.Saved)
		if want = string(whole); err != nil {
			want = err.Error()
		}
	} else if note, ok := strings.CutPrefix(want, strings.TrimLeft(got+"\n\n[", "\n")); ok && strings.HasSuffix(note, "]") && (c.Hint != "" || call.mended || call.approval) {
		want = got // the rest is the Runner's note on a mended or edited call
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.differ(at, "the result of "+c.Name+" differs", renderResult(want, was.Files, was.Error), renderResult(got, res.Files, res.Error))
	return res
}

// finished fails the replay if a call that ran then is refused now.
func (r *replay) finished(now *logjson.Result) {
	r.left--
	at := r.reply.calls[now.Position.Index].result
	was := at.Result
	if now.Outcome != "" && was.Outcome == "" {
		r.differ(at, "the result of "+was.Name+" differs", renderResult(was.Text, was.Files, was.Error), renderResult(now.Text, now.Files, now.Error))
	}
}

func renderResult(text string, files []llm.File, failed bool) string {
	for _, f := range files {
		text += fmt.Sprintf("\n[%s, %d bytes]", f.MediaType, len(f.Data))
	}
	if failed {
		return "(error)\n" + text
	}
	return text
}

// policy asks wherever a person was asked, so that their edits apply.
func (r *replay) policy(_ context.Context, c *tool.Call) tool.Decision {
	if r.recorded(c).approval {
		return tool.Decision{Verdict: tool.Ask}
	}
	return tool.Decision{Verdict: tool.Allow}
}

// paused matches new questions with the recorded answers.
func (r *replay) paused(p *logjson.Pause) {
	call := &r.reply.calls[p.Position.Index]
	for _, q := range p.Questions {
		if len(call.answers) == 0 {
			r.differ(call.result, call.name+" asks a new question", "", q.String())
			return
		}
		r.answers[q.ID], call.answers = call.answers[0], call.answers[1:]
	}
}

func (r *replay) ask(_ context.Context, q llm.Question) (llm.Answer, error) {
	return r.answers[q.ID], nil
}
