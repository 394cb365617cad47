package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hardy/hardy/compact"
	"github.com/hardy/hardy/llm"
)

// lighten changes a history that the provider refused, since sending it again
// would fail for good. If it can do nothing about the failure, it returns it.
func (r *run) lighten(ctx context.Context, failure error) error {
	var err error
	switch kind := llm.KindOf(failure); {
	case kind == llm.Overflow && r.runner.CompactAt >= 0:
		err = r.compact(ctx, r.compactor(), r.shrinking())
	case kind == llm.Invalid && len(withNewFiles(r.state.history.messages, r.state.request)) > 0:
		err = r.compact(ctx, fileRemover{failure}, r.compactRequest())
	default:
		return failure
	}
	if err != nil {
		return errors.Join(failure, err)
	}
	return nil
}

// withNewFiles returns the indexes of the messages that have files and that no
// reply follows. The user's current one is spared: its refusal is their error.
func withNewFiles(history []*llm.Message, current *llm.Message) (indexes []int) {
	for i, m := range slices.Backward(history) {
		if m.Role == llm.Assistant {
			break
		}
		if m != current && hasFiles(m) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// A fileRemover puts a note in place of each file that the provider has yet
// to accept: the model may read no images, or the file may be corrupt.
type fileRemover struct{ refusal error }

func (f fileRemover) Compact(_ context.Context, req *compact.Request) (*compact.Result, error) {
	messages := slices.Clone(req.Messages)
	for _, i := range withNewFiles(messages, req.Current) {
		m := messages[i]
		parts := slices.Clone(m.Parts)
		for j, p := range parts {
			switch {
			case p.File != nil:
				parts[j] = llm.Text(f.note(*p.File))
			case p.Result != nil:
				res := *p.Result
				for _, file := range res.Files {
					res.Text += f.note(file)
				}
				res.Files, parts[j].Result = nil, &res
			}
		}
		messages[i] = &llm.Message{Role: m.Role, Parts: parts}
	}
	return &compact.Result{Messages: messages, Strategy: "refused files"}, nil
}

func (f fileRemover) note(file llm.File) string {
	return fmt.Sprintf("\n[The file %.200q is left out, because the request that held it was refused: %.300s]",
		cmp.Or(file.Name, file.MediaType), f.refusal)
}
