package compact

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/hardy/hardy/llm"
)

// Mask replaces old tool results with a one-line pointer. It calls no model,
// and leaves alone what the user and the model wrote, and short results.
//
// It is [Eager]: it works in batches, so that the prompt cache lasts from one
// to the next. It is never due in a history of fewer than 30 replies.
//
// Pointers add up too. So if masking leaves the history near the limit, and no
// compactor follows in a [Chain], the oldest rounds go as under [Rolling].
type Mask struct {
	// Keep is how many of the newest rounds of calls keep their results; the
	// default is 10. Fewer do if they would fill over half of the target, but
	// the newest always does.
	Keep int

	// Batch is how many tokens masking must save to be worth doing before the
	// limit; the default is 30,000. If negative, Mask waits for the limit.
	Batch int

	// Except names the tools whose results stay. Nil means ask_user, whose
	// results are the user's own words.
	Except []string
}

const (
	defaultKeep  = 10
	defaultBatch = 30_000

	// A result of this many bytes is hardly longer than a pointer to it. No
	// pointer is masked again.
	shortResult = 300
	maskPrefix  = "[Old result removed: "
)

// Due implements [Eager].
func (k Mask) Due(r *Request) bool {
	if k.Batch < 0 || r.short() {
		return false
	}
	saved := 0
	for _, m := range r.Messages[:k.recent(r)] {
		if slices.ContainsFunc(m.Parts, k.masks) {
			saved += r.Size(m) - r.Size(k.mask(m, r.Lookup))
		}
	}
	return saved >= cmp.Or(k.Batch, defaultBatch)
}

// Compact implements [Compactor].
func (k Mask) Compact(ctx context.Context, r *Request) (*Result, error) {
	out := slices.Clone(r.Messages)
	for i, m := range out[:k.recent(r)] {
		if slices.ContainsFunc(m.Parts, k.masks) {
			out[i] = k.mask(m, r.Lookup)
		}
	}
	if r.followed || r.Size(out...)-r.target() <= max(r.Limit-r.target(), 0)/2 {
		return &Result{Messages: out, Strategy: "mask"}, nil
	}
	masked := *r
	masked.Messages = out
	res, err := Rolling{Lines: math.MaxInt}.Compact(ctx, &masked)
	if err != nil {
		return nil, err
	}
	res.Strategy = strings.TrimSuffix("mask+"+res.Strategy, "+")
	return res, nil
}

// recent returns the index from which results are kept.
func (k Mask) recent(r *Request) int {
	rounds, size := 0, 0
	for i, m := range slices.Backward(r.Messages) {
		if m.Role != llm.Tool {
			continue
		}
		rounds++
		size += r.Size(m)
		if rounds > 1 && (rounds > cmp.Or(k.Keep, defaultKeep) || size > r.target()/2) {
			return i + 1
		}
	}
	return 0
}

func (k Mask) masks(p llm.Part) bool {
	res := p.Result
	switch {
	case res == nil, k.Except == nil && res.Name == "ask_user", slices.Contains(k.Except, res.Name):
		return false
	case len(res.Files) > 0:
		return true
	}
	return len(res.Text) > shortResult && !strings.HasPrefix(res.Text, maskPrefix)
}

func (k Mask) mask(m *llm.Message, lookup string) *llm.Message {
	parts := slices.Clone(m.Parts)
	for i, p := range parts {
		if !k.masks(p) {
			continue
		}
		res := *p.Result
		what := count(lines(res.Text), "line")
		if len(res.Files) > 0 {
			what += ", " + count(len(res.Files), "file")
		}
		res.Text, res.Files = maskPrefix+what+pointer(lookup, res.CallID)+"]", nil
		parts[i].Result = &res
	}
	return &llm.Message{Role: m.Role, Parts: parts}
}

// pointer tells the model how to get a whole result back, if it can.
func pointer(lookup, id string) string {
	if lookup == "" {
		return ""
	}
	return fmt.Sprintf("; see %s(id=%q)", lookup, id)
}
