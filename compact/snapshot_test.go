package compact_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hardy/hardy/compact"
	"github.com/hardy/hardy/internal/golden"
	"github.com/hardy/hardy/llm"
)

func show(b *strings.Builder, m *llm.Message) {
	fmt.Fprintf(b, "---- %s\n%s", m.Role, m.Text())
	for _, p := range m.Parts {
		if p.Result != nil {
			b.WriteString(p.Result.Text)
		}
	}
	b.WriteString("\n\n")
}

// The first summary, and then one with instructions that folds it in.
func TestSummarizerSnapshot(t *testing.T) {
	var b strings.Builder
	r := request(0, 0)
	r.Target, r.Limit = 1000, 2000
	for _, z := range []compact.Summarize{{}, {Instructions: "Keep every order number."}} {
		turn := round(1, 8)
		turn[1].Parts[0].Result.Error = z.Instructions != ""
		turn[1].Parts[0].Result.Files = []llm.File{{MediaType: "image/png", Name: "plot.png"}}
		r.Messages = run(t, z, &compact.Request{
			Messages: slices.Concat(r.Messages, turn), Current: r.Current, Target: r.Target, Limit: r.Limit, Model: r.Model,
		})
	}
	for _, req := range sent(r) {
		fmt.Fprintf(&b, "---- system\n%s\n\n", req.System)
		show(&b, req.Messages[0])
	}
	golden.Check(t, "summarizer", b.String())
}

// What each compactor writes into the history.
func TestNotesSnapshot(t *testing.T) {
	var b strings.Builder
	for _, tt := range []struct {
		compact.Compactor
		rounds int
	}{{compact.Summarize{}, 4}, {compact.Half{}, 8}, {compact.Mask{Keep: 1}, 3}, {compact.Rolling{Lines: 10}, 4}, {compact.Half{}, 1}} {
		r := request(tt.rounds, 30)
		r.Read, r.Changed = []string{"a.go"}, []string{"b.go"}
		if tt.rounds == 1 {
			r.Target = r.Limit * 9 / 10
		}
		fmt.Fprintf(&b, "==== %T of %d rounds\n\n", tt.Compactor, tt.rounds)
		for _, m := range run(t, tt, r) {
			if !slices.Contains(r.Messages, m) {
				show(&b, m)
			}
		}
	}
	golden.Check(t, "notes", b.String())
}
