package agent

import (
	"context"
	"fmt"

	"github.com/hardy/hardy/logjson"
)

// Fork opens a new session that is a copy of origin up to its event seq. An
// empty id is replaced by a new one. The origin is only read, and may be in use.
//
// The fork's usage starts at zero. Sub-agents stay with the origin: the model
// is told that the outcome of one that had not finished is unknown. So do
// approvals: the person is asked again about a call that had not finished.
func (r *Runner) Fork(ctx context.Context, origin string, seq int64, id string) (*Session, error) {
	s, err := r.Open(ctx, id, nil)
	if err != nil {
		return nil, err
	}
	if err := s.copyFrom(ctx, origin, seq); err != nil {
		return nil, s.closeAfter(fmt.Errorf("agent: fork session %s: %w", origin, err))
	}
	return s, nil
}

func (s *Session) copyFrom(ctx context.Context, origin string, seq int64) error {
	if s.state.seq != 0 {
		return fmt.Errorf("session %s exists already", s.id)
	}
	var events []logjson.Event
	for e, err := range s.store.Events(ctx, origin, 0) {
		if err != nil {
			return err
		}
		if e.Start != nil {
			e.Start = &logjson.Start{Meta: e.Start.Meta, Origin: origin, OriginSeq: seq}
		}
		e.Session, e.Parent = s.id, ""
		if events = append(events, e); e.Seq >= seq {
			break
		}
	}
	if seq < 1 || int64(len(events)) != seq {
		return fmt.Errorf("it has no event %d", seq)
	}
	for _, e := range events {
		if e.Result == nil || e.Result.Saved == "" {
			continue
		}
		data, err := s.store.Load(ctx, origin, e.Result.Saved)
		if err == nil {
			err = s.writer.Save(ctx, e.Result.Saved, data)
		}
		if err != nil {
			return err
		}
	}
	if err := s.writer.Append(ctx, events...); err != nil {
		return err
	}
	if err := s.catchUp(ctx); err != nil || s.state.batch == nil {
		return err
	}
	return (&run{Session: s}).abandon(ctx, func(p *pending) (logjson.Outcome, string) {
		if p.begun == nil || !p.begun.Delegates {
			return "", ""
		}
		return logjson.OutcomeUnknown, outcomeUnknown
	})
}
