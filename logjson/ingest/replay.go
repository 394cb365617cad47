package ingest

import (
	"time"

	"github.com/hardy/hardy/logjson"
)

// burst is how soon after its header a fork has written its replay, and too
// soon for a model to have answered.
const burst = time.Second

// A replay finds where a Codex fork or sub-agent stops repeating its parent's
// history, by the marks in its own file. What is left is still compared with
// the parent's counters, if the parent's log is there.
type replay struct {
	created time.Time
	ownFrom int // the first ordinal that is the fork's own, if the header says

	foreign bool  // a line of the parent's has been seen
	found   bool  // and then one of the fork's own
	at      int   // the events before it are copies
	turns   []int // where each turn of unknown date began
}

// observe looks at a line before it is parsed, and reports whether the fork's
// own history begins with it.
func (r *replay) observe(l *codexLine, t *thread, f *file) bool {
	if r.found || f.origin == "" {
		return false
	}
	own := false
	switch {
	case l.kind.is("session_meta") && r.created.IsZero():
		if r.ownFrom, r.created = l.ownFrom, l.created.time(); r.created.IsZero() {
			r.created = t.now
		}
	case r.ownFrom > 0 && l.hasOrdinal:
		r.foreign, own = true, l.ordinal >= r.ownFrom
		r.at = len(t.events)
	case l.kind.is("session_meta"):
		r.foreign = r.foreign || !l.id.is(f.session)
	case l.thread != nil && (l.kind.is("token_usage_record") || l.item.is("thread_settings_applied")):
		own = l.thread.is(f.session)
		r.foreign = r.foreign || !own
		if own && l.kind.is("token_usage_record") {
			// The items of this response are in already.
			r.found = true
			return false
		}
		if !own && l.kind.is("token_usage_record") {
			r.at = len(t.events) + 1
			if n := len(t.events); n > 0 && t.events[n-1].Reply != nil && t.events[n-1].Reply.Usage.Total() == 0 {
				r.at = n
			}
		}
	case l.item.is("task_started"):
		began := l.turnTime()
		if began.IsZero() || began.Sub(t.now) > burst { // a date after its own line is no evidence
			r.turns = append(r.turns, len(t.events))
			break
		}
		own = !began.Before(r.created.Truncate(time.Second))
		r.foreign = r.foreign || !own
	}
	if !own {
		return false
	}
	// With no sign of the parent so far, what came before may be the fork's
	// own, from a version that left no marks.
	if r.foreign || t.now.Sub(t.began) < burst {
		r.found, r.at = true, len(t.events)
	}
	return r.found
}

// end returns the number of events that are copies.
func (r *replay) end(t *thread, haveParent bool) int {
	if r.ownFrom > 0 && r.foreign && !r.found {
		return len(t.events)
	}
	if r.found || haveParent {
		return r.at
	}
	// No mark says where, so go by the clock: the fork's first turn is the
	// last one that follows nothing but replies from the opening burst.
	late := len(t.events)
	for i, e := range t.events {
		if e.Kind == logjson.KindReply && e.Time.Sub(t.began) >= burst {
			late = i
			break
		}
	}
	at := r.at
	if len(r.turns) == 0 && r.foreign {
		for i, e := range t.events[:late] {
			if e.Time.Sub(t.began) < burst && e.Message == nil {
				at = max(at, i+1)
			}
		}
	}
	for _, turn := range r.turns {
		if turn <= late {
			at = max(at, turn)
		}
	}
	return at
}
