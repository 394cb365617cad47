package temporal

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hardy/hardy/agent"
	"github.com/hardy/hardy/logjson"
)

// A journal is the Store as one session and its sub-agents see it. It writes
// under a lease, or not at all, and notes how the session's last run ended.
type journal struct {
	logjson.Store
	session string

	lease   *lease  // of the attempt in progress; nil in a client
	writer  *writer // the session's own
	faulted atomic.Bool

	mu   sync.Mutex    // guards these during a step
	last logjson.Event // its envelope
	halt logjson.Event // an end, failed or canceled, that only switches of mode have followed
}

func (j *journal) Open(ctx context.Context, session string) (logjson.Writer, error) {
	if j.lease == nil {
		return readOnly{}, nil
	}
	w := &writer{journal: j, session: session}
	if err := w.open(ctx); err != nil {
		return nil, j.fault(err)
	}
	if session == j.session {
		j.writer = w
	}
	return w, nil
}

var errReborn = errors.New("temporal: the session was deleted and has begun again")

// Events reads one event more than was asked for when the session catches up,
// to be sure that the log is still the one that it knows.
func (j *journal) Events(ctx context.Context, session string, after int64) iter.Seq2[logjson.Event, error] {
	return func(yield func(logjson.Event, error) bool) {
		j.mu.Lock()
		last := j.last
		j.mu.Unlock()
		from, unmatched := after, session == j.session && after > 0 && after == last.Seq
		if unmatched {
			from--
		}
		for e, err := range j.Store.Events(ctx, session, from) {
			if err == nil && unmatched {
				if unmatched = !e.Time.Equal(last.Time); unmatched {
					break
				}
				continue
			}
			if err == nil && session == j.session {
				j.observe(e)
			} else if err != nil && !errors.Is(err, logjson.ErrNotFound) {
				err = j.fault(err)
			}
			if !yield(e, err) || err != nil {
				return
			}
		}
		if unmatched {
			yield(logjson.Event{}, errReborn)
		}
	}
}

// fault notes that the attempt has met trouble that is not the run's own.
func (j *journal) fault(err error) error {
	j.faulted.Store(true)
	return err
}

func (j *journal) observe(events ...logjson.Event) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, e := range events {
		if e.Seq != j.last.Seq+1 {
			continue // it is being read again
		}
		j.last = logjson.Event{Seq: e.Seq, Time: e.Time, Agent: e.Agent}
		switch {
		case e.End != nil && (e.End.Status == logjson.Failed || e.End.Status == logjson.Canceled):
			j.halt = e
		case e.Kind != logjson.KindMode:
			j.halt = logjson.Event{}
		}
	}
}

type readOnly struct{}

func (readOnly) Append(context.Context, ...logjson.Event) error { return fs.ErrPermission }
func (readOnly) Save(context.Context, string, []byte) error     { return fs.ErrPermission }
func (readOnly) Close() error                                   { return nil }

// A replica is a session in this process's memory, which is brought up to date
// by reading what is new. It has one user at a time.
type replica struct {
	*agent.Session
	runner  *agent.Runner // the session's, filled in for each activity
	journal *journal
}

// openReplica opens a session, reading only what is new if old, which may be
// nil, is of it. A session that is new will begin with meta.
func openReplica(ctx context.Context, old *replica, store logjson.Store, l *lease, id string, meta map[string]string) (*replica, error) {
	if old != nil && old.journal.last.Seq > 0 {
		old.journal.lease = l
		old.journal.faulted.Store(false)
		err := old.Reopen(ctx)
		if !errors.Is(err, errReborn) && !errors.Is(err, logjson.ErrNotFound) {
			return old, err
		}
	}
	j := &journal{Store: store, session: id, lease: l}
	r := &replica{journal: j, runner: &agent.Runner{Agent: new(agent.Agent), Store: j}}
	var err error
	if r.Session, err = r.runner.Open(ctx, id, &agent.Options{Meta: meta}); err != nil {
		if len(meta) > 0 && j.last.Seq > 0 && !j.faulted.Load() {
			return openReplica(ctx, nil, store, l, id, nil) // it began with other metadata, which the caller checks
		}
		return nil, err
	}
	return r, nil
}

// end logs the end of a run that the Runner did not end itself.
func (r *replica) end(ctx context.Context, status logjson.Status, why error) error {
	j := r.journal
	err := j.writer.append(ctx, logjson.Event{
		Seq: j.last.Seq + 1, Time: time.Now().UTC(), Session: j.session, Agent: j.last.Agent,
		Kind: logjson.KindEnd, End: &logjson.End{Status: status, Error: why.Error()},
	})
	if err != nil {
		return err
	}
	return r.Reopen(ctx)
}

func (r *replica) report() report {
	res := r.Result()
	rep := report{Status: Status{Status: res.Status, Steps: res.Steps, Seq: res.Seq}, More: res.Status == logjson.Running}
	if end := r.journal.halt.End; end != nil {
		rep.Status.Status, rep.Error = end.Status, clip(end.Error)
	}
	return rep
}

// stopped returns why the last run stopped short, or nil if it did not.
func (r *replica) stopped() error {
	switch end := r.journal.halt.End; {
	case end == nil:
		return nil
	case end.Status == logjson.Canceled:
		return ErrCanceled
	default:
		return fmt.Errorf("%w: %s", ErrFailed, end.Error)
	}
}

// clip shortens an error's text for a payload.
func clip(s string) string { return strings.ToValidUTF8(s[:min(len(s), 1<<10)], "") }
