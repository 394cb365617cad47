package temporal

import (
	"cmp"
	"context"
	"errors"
	"reflect"

	"go.temporal.io/sdk/activity"

	"github.com/hardy/hardy/agent"
	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/logjson"
)

// A delivery is inputs for a session, in the order in which they came.
type delivery struct {
	Session string   `json:"session"`
	Inputs  []*input `json:"inputs"`
}

// deliver is the activity that logs inputs. To repeat it is harmless.
func (w *worker) deliver(ctx context.Context, d delivery) (report, error) {
	var meta map[string]string
	for _, in := range d.Inputs {
		if in.begins() {
			meta = in.Meta
			break
		}
	}
	verdicts := make([]verdict, len(d.Inputs))
	rep, err := w.attempt(ctx, d.Session, meta, func(ctx context.Context, r *replica) error {
		// A refusal is left for the step to meet, so that no message is lost.
		refusal, err := w.resolve(ctx, r)
		if err != nil {
			return err
		}
		for i, in := range d.Inputs {
			err := w.apply(ctx, r, in)
			if err == nil {
				continue
			}
			if r.journal.faulted.Load() || ctx.Err() != nil {
				return err
			}
			if in.Kind == inputMode {
				err = cmp.Or(refusal, err)
			}
			verdicts[i] = verdict{Error: clip(err.Error()), NotOpen: errors.Is(err, agent.ErrNotOpen)}
			activity.GetLogger(ctx).Warn("Input refused.", "Kind", in.Kind, "Error", err)
		}
		return nil
	})
	rep.Verdicts = verdicts
	return rep, err
}

// apply logs one input.
func (w *worker) apply(ctx context.Context, r *replica, in *input) error {
	now, halt := r.Result(), r.journal.halt.End
	if err := checkMeta(now.Session, now.Meta, in.Meta); err != nil && (now.Seq > 0 || in.begins()) {
		return err
	}
	canceled := halt != nil && halt.Status == logjson.Canceled
	switch {
	case in.Kind == inputCancel && now.Status == logjson.Running && !canceled:
		return r.end(ctx, logjson.Canceled, context.Canceled)
	case in.Kind == inputCancel, in.Kind == inputResume:
		return nil
	}

	e, err := in.unpack(ctx, r.journal)
	switch {
	case errors.Is(err, logjson.ErrNotFound) && in.Kind == inputMessage:
		return nil // an earlier attempt logged it
	case err != nil:
		return err
	case e.Answer != nil:
		return answer(ctx, r, *e.Answer)
	case e.Kind == logjson.KindMode:
		return r.SetMode(ctx, e.Mode)
	case e.Message == nil:
		return errMalformed
	}
	// As in agent.Session.Run, input after a cancel drops what was left undone.
	m := e.Message
	err = r.Send(ctx, agent.Message{Parts: m.Parts, Author: m.Author, ID: m.ID, Interrupt: m.Interrupt || canceled})
	if err == nil && in.Parcel != "" {
		if err := w.Store.Delete(ctx, in.Parcel); err != nil {
			return r.journal.fault(err)
		}
	}
	return err
}

// answer logs a, and succeeds also if this very answer is the one that counted.
func answer(ctx context.Context, r *replica, a llm.Answer) error {
	refusal := r.Answer(ctx, a)
	if !errors.Is(refusal, agent.ErrNotOpen) {
		return refusal
	}
	for e, err := range r.journal.Events(ctx, r.ID(), 0) {
		if err != nil {
			return err
		}
		if reflect.DeepEqual(e.Answer, &a) {
			return nil
		}
	}
	return refusal
}
