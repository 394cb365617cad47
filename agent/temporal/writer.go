package temporal

import (
	"context"
	"errors"
	"time"

	"github.com/hardy/hardy/logjson"
)

// patience is how long a write is tried. To give up on one that reports a side
// effect makes its outcome unknown, so it is worth sitting out a failover.
const patience = 30 * time.Second

// A writer writes to a session, or to one of its sub-agents, under a lease.
//
// A Store gives a session to whoever opened it last, which may be a replaced
// attempt that has just woken up. Two rules make that harmless. An attempt
// confirms its lease after it opens, so a replaced one never writes. And an
// attempt that is superseded while it holds the lease takes the session back.
type writer struct {
	logjson.Writer
	journal   *journal
	session   string
	reclaimed bool // and nothing has been appended since
}

func (w *writer) open(ctx context.Context) error {
	inner, err := w.journal.Store.Open(ctx, w.session)
	if err != nil {
		return err
	}
	w.journal.lease.opened.Store(true)
	if err := w.journal.lease.confirm(); err != nil {
		return errors.Join(err, inner.Close())
	}
	if w.Writer != nil {
		_ = w.Close() // it is superseded
	}
	w.Writer = inner
	return nil
}

var (
	errOvertaken = errors.New("temporal: something else has written to the session")
	errUnended   = errors.New("temporal: the step was interrupted, and the run goes on")
)

func (w *writer) Append(ctx context.Context, events ...logjson.Event) error {
	if len(events) == 0 {
		return nil
	}
	// To the Runner, a worker that shuts down or loses its Store has ended the
	// run. The log must not say so, since another attempt will continue it.
	if end := events[0].End; end != nil && w.session == w.journal.session {
		if end.Status == logjson.Canceled || end.Status == logjson.Failed && w.journal.faulted.Load() {
			return errUnended
		}
	}
	return w.append(ctx, events...)
}

func (w *writer) append(ctx context.Context, events ...logjson.Event) error {
	err := w.persist(ctx, func() error {
		// Append skips what is already stored, even if it is somebody else's.
		if w.reclaimed {
			for _, err := range w.journal.Store.Events(ctx, w.session, events[0].Seq-1) {
				if err == nil || errors.Is(err, logjson.ErrNotFound) && events[0].Seq > 1 {
					return errOvertaken
				} else if !errors.Is(err, logjson.ErrNotFound) {
					return err
				}
			}
			w.reclaimed = false
		}
		return w.Writer.Append(ctx, events...)
	})
	if err == nil && w.session == w.journal.session {
		w.journal.observe(events...)
	}
	return err
}

func (w *writer) Save(ctx context.Context, name string, data []byte) error {
	return w.persist(ctx, func() error { return w.Writer.Save(ctx, name, data) })
}

// persist calls write until it succeeds, the lease is lost or patience runs out.
func (w *writer) persist(ctx context.Context, write func() error) error {
	deadline := time.Now().Add(patience)
	for delay := 10 * time.Millisecond; ; delay = min(2*delay, time.Second) {
		err := write()
		if err == nil {
			return nil
		}
		if errors.Is(err, logjson.ErrLocked) {
			if cause := w.reclaim(ctx); cause != nil {
				err = cause
			}
		}
		if errors.Is(err, errReplaced) || errors.Is(err, errOvertaken) || time.Now().After(deadline) {
			return w.journal.fault(err)
		}
		time.Sleep(delay)
	}
}

func (w *writer) reclaim(ctx context.Context) error {
	if err := w.journal.lease.confirm(); err != nil {
		return err // leave the successor in peace
	}
	w.reclaimed = true
	return w.open(ctx)
}
