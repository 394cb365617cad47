package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hardy/hardy/compact"
	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/logjson"
)

// assumedWindow stands in for an unknown one, until an overflow corrects it.
const assumedWindow = 128_000

var errNotCompacted = errors.New("agent: the history could not be compacted")

// Compact shortens the history now, to about half. If that fails the history
// is left as it was.
func (s *Session) Compact(ctx context.Context) error {
	r := &run{Session: s}
	ctx, err := r.acquire(ctx, Message{})
	if err != nil {
		return err
	}
	defer r.release()
	switch {
	case r.state.batch != nil:
		return errUnfinished
	case len(r.state.history.messages) == 0:
		return fmt.Errorf("%w: it is empty", errNotCompacted)
	}
	return r.compact(ctx, r.compactor(), r.shrinking())
}

func (r *run) compactor() compact.Compactor {
	if r.runner.Compactor != nil {
		return r.runner.Compactor
	}
	return compact.Default()
}

// threshold returns the size of prompt at which to compact.
func (r *run) threshold() int {
	window, at := r.state.window(r.agent().Model.Info()), r.runner.CompactAt
	if at > 0 && (window == 0 || at < window*4/5) {
		return at
	}
	return cmp.Or(window, assumedWindow) * 4 / 5
}

// room returns the bytes of a result that a compaction leaves whole: those that
// fill half the space for the history. It does not vary with the history, so
// that the same call gives the same result and a loop is noticed.
func (r *run) room() int {
	if r.runner.CompactAt < 0 {
		return 0
	}
	const bytesPerToken, least = 3.5, 2048
	return max(int(bytesPerToken*float64(r.threshold()-r.state.history.fixed)/2), least)
}

// compactionDue returns what to ask of the compactor before the next model
// call, or nil.
func (r *run) compactionDue() *compact.Request {
	if r.runner.CompactAt < 0 {
		return nil
	}
	tokens, threshold, last := r.state.history.tokens(), r.threshold(), r.state.compaction
	// After a compaction that did not help enough, wait for the history to
	// grow, or there would be another at every step.
	if last != nil && (last.failed || last.after >= threshold) && tokens < last.after+threshold/10 {
		return nil
	}
	if tokens >= threshold {
		return r.shrinking()
	}
	if eager, ok := r.compactor().(compact.Eager); ok && (last == nil || last.used) {
		if req := r.compactRequest(); eager.Due(req) {
			return req
		}
	}
	return nil
}

// compactRequest returns a request that asks only that the history stay
// within its limit.
func (r *run) compactRequest() *compact.Request {
	st, threshold := &r.state, r.threshold()
	room := max(threshold-st.history.scale(st.history.fixed), threshold/10)
	req := &compact.Request{
		Messages: slices.Clip(st.history.messages),
		Target:   room,
		Limit:    room,
		Estimate: st.history.size,
		Model:    metered{r.agent().Model, r, "summary"},
		Current:  st.request,
		Read:     slices.Clip(st.read),
		Changed:  slices.Clip(st.changed),
	}
	if r.runner.SummaryModel != nil {
		req.Model = metered{r.runner.SummaryModel, r, "summary"}
	} else if window := st.window(req.Model.Info()); window != req.Model.Info().Window {
		req.Model = narrowed{req.Model, window}
	}
	if st.config != nil && len(st.config.Tools) > 0 {
		req.Lookup = readResultName
	}
	return req
}

// narrowed is a model whose window has turned out to be other than it says.
type narrowed struct {
	llm.Model
	window int
}

func (n narrowed) Info() llm.Info {
	info := n.Model.Info()
	info.Window = n.window
	return info
}

// shrinking returns a request to halve the history, or more if that is not
// half the limit.
func (r *run) shrinking() *compact.Request {
	req := r.compactRequest()
	req.Target = min(req.Limit, req.Size(req.Messages...)) / 2
	return req
}

// compact runs a compactor and logs the outcome. An error that wraps
// errNotCompacted means only that the history is unchanged.
func (r *run) compact(ctx context.Context, compactor compact.Compactor, req *compact.Request) error {
	h := &r.state.history
	c := &logjson.Compaction{Before: h.tokens(), After: h.tokens()}
	req.Messages = slices.Clone(req.Messages) // in case the compactor edits it in place
	res, err := compactor.Compact(ctx, req)
	if _, spent := errors.AsType[*BudgetError](err); spent || errors.Is(err, ErrUnpriced) || err != nil && ctx.Err() != nil {
		return err
	}
	if err == nil {
		err = r.adopt(res, c)
	}
	if err != nil {
		c.Error, err = cleanText(err.Error()), fmt.Errorf("%w: %w", errNotCompacted, err)
	}
	return cmp.Or(r.record(ctx, logjson.Event{Kind: logjson.KindCompaction, Compaction: c}), err)
}

// adopt checks a compactor's result and describes it in c.
func (r *run) adopt(res *compact.Result, c *logjson.Compaction) error {
	if res == nil || len(res.Messages) == 0 || slices.Contains(res.Messages, nil) {
		return errors.New("the compactor returned no history, or a nil message")
	}
	c.Strategy = cleanText(res.Strategy)
	h := &r.state.history
	messages := make([]*llm.Message, len(res.Messages))
	entries := make([]logjson.Entry, len(res.Messages))
	used := make(map[*llm.Message]bool, len(res.Messages))
	estimate := h.fixed
	for i, m := range res.Messages {
		if e, kept := h.entries[m]; kept && !used[m] {
			used[m], messages[i], entries[i] = true, m, logjson.Entry{Seq: e.seq, Index: e.index}
			estimate += e.size
			continue
		}
		messages[i] = foreign(m)
		entries[i].Message = messages[i]
		estimate += messages[i].Estimate()
	}
	if err := llm.Check(messages); err != nil {
		return fmt.Errorf("the new history is invalid: %w", err)
	}
	switch {
	case messages[0].Role != llm.User:
		return errors.New("the new history does not begin with a user message")
	case messages[len(messages)-1].Role == llm.Assistant && h.messages[len(h.messages)-1].Role != llm.Assistant:
		return errors.New("the new history ends with an assistant message")
	case estimate >= h.estimate:
		return errors.New("the new history is no smaller")
	}
	c.History, c.After = entries, h.scale(estimate)
	return nil
}

// foreign returns a copy, fit for the history, of a message that the loop did
// not make.
func foreign(m *llm.Message) *llm.Message {
	parts := cleanParts(m.Parts)
	for i, p := range parts {
		if p.Call != nil {
			parts[i].Call = presentable(*p.Call)
		}
	}
	return &llm.Message{Role: m.Role, Parts: parts}
}
