package ingest

import (
	"hash/maphash"
	"strings"

	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/logjson"
)

// A ledger records which group of files each reply was counted in. It holds
// 64-bit hashes of the ids, so that it stays small beside gigabytes of logs.
type ledger struct {
	seed   maphash.Seed
	claims map[uint64]*claim
}

// A claim is how much of a reply had been counted once a group was read.
type claim struct {
	group, calls int
	usage        llm.Usage
	earlier      *claim
}

func newLedger() *ledger { return &ledger{seed: maphash.MakeSeed(), claims: map[uint64]*claim{}} }

// before returns the claim on a reply by the groups before this one. Ignoring
// later ones lets a group be read again with the same result.
func (l *ledger) before(key uint64, group int) *claim {
	c := l.claims[key]
	for c != nil && c.group >= group {
		c = c.earlier
	}
	return c
}

func (l *ledger) enter(claims map[uint64]*claim) {
	for key, c := range claims {
		l.claims[key] = &claim{c.group, c.calls, c.usage, l.claims[key]}
	}
}

// dedupe removes from t what earlier groups, or the threads of this group
// that are in mine, have counted, and adds the rest to mine. It reports whether
// anything of its own is left, which for a session that has been met before
// takes a new reply.
func (p *pass) dedupe(t *thread, group int, mine map[uint64]*claim, again bool) bool {
	type verdict int8
	const (
		undecided verdict = iota
		fresh
		copied
	)
	verdicts := make([]verdict, len(t.events))
	skip := map[int64]int{} // how many calls of a reply were counted before
	added := map[uint64]*claim{}
	own, copies := false, false
	for i, e := range t.events {
		switch {
		case e.Reply != nil && e.Reply.ID != "":
			keys := p.keys(t, e.Reply.ID)
			var old *claim
			for _, key := range keys {
				if old = mine[key]; old == nil {
					old = p.ledger.before(key, group)
				}
				if old != nil {
					break
				}
			}
			now := &claim{group: group, calls: len(e.Reply.Message.Calls()), usage: e.Reply.Usage}
			if old != nil {
				skip[int64(i+1)], copies = old.calls, true
				if !surplus(e.Reply, old, now) {
					verdicts[i] = copied
					continue
				}
			}
			verdicts[i], own = fresh, true
			added[keys[0]] = now
			added[maphash.String(p.ledger.seed, e.Reply.ID)] = now // a surplus has a new id
			if t.orphan {
				// Forks of one absent parent at least count its history once.
				added[keys[len(keys)-1]] = now
			}
		case e.Reply != nil && e.Reply.Usage.Total() > 0:
			verdicts[i], own = fresh, true
		case e.Result != nil:
			verdicts[i] = fresh
			if at := &e.Result.Position; at.Index < skip[at.Reply] {
				verdicts[i] = copied
			} else {
				at.Index -= skip[at.Reply]
			}
		}
	}
	// Repeats within a thread are the parser's business: counters can recur.
	for key, c := range added {
		mine[key] = c
	}
	if !copies {
		return own || !again && len(t.events) > 0
	}
	// Anything else goes the way of the reply that follows it.
	next := fresh
	for i := len(verdicts) - 1; i >= 0; i-- {
		switch {
		case verdicts[i] == undecided:
			verdicts[i] = next
		case t.events[i].Reply != nil:
			next = verdicts[i]
		}
	}
	t.keep(func(i int) bool { return verdicts[i] == fresh })
	return own
}

// keys returns the keys under which a reply may have been counted, its own first.
func (p *pass) keys(t *thread, id string) []uint64 {
	keys := []uint64{maphash.String(p.ledger.seed, id)}
	_, local, _ := strings.Cut(id, "/")
	for _, scope := range t.scopes {
		keys = append(keys, maphash.String(p.ledger.seed, scope+"/"+local))
	}
	return keys
}

// surplus cuts a copy of a reply down to what the one that was counted lacked,
// and reports whether there is any.
func surplus(r *logjson.Reply, old, now *claim) bool {
	more := now.usage.Total() > old.usage.Total()
	if !more && now.calls <= old.calls {
		return false
	}
	r.Usage = llm.Usage{}
	if u, v := now.usage, old.usage; more {
		r.Usage = llm.Usage{
			Input:      max(0, u.Input-v.Input),
			CacheRead:  max(0, u.CacheRead-v.CacheRead),
			CacheWrite: max(0, u.CacheWrite-v.CacheWrite),
			Output:     max(0, u.Output-v.Output),
			Cost:       max(0, u.Cost-v.Cost),
			Priced:     u.Priced,
		}
	} else {
		now.usage = v
	}
	if r.Message != nil {
		calls := r.Message.Calls()
		r.Message = &llm.Message{Role: llm.Assistant}
		for i := old.calls; i < len(calls); i++ {
			r.Message.Parts = append(r.Message.Parts, llm.Part{Call: &calls[i]})
		}
	}
	// It has an identity of its own, or it would pass for a copy once imported.
	r.ID += "/rest"
	now.calls = max(now.calls, old.calls)
	return true
}

// keep removes the events that fail the test, and the results of removed replies.
func (t *thread) keep(test func(i int) bool) {
	moved := make([]int64, len(t.events)+1)
	kept := t.events[:0]
	for i, e := range t.events {
		if !test(i) {
			continue
		}
		if e.Result != nil {
			if e.Result.Position.Reply = moved[e.Result.Position.Reply]; e.Result.Position.Reply == 0 {
				continue
			}
		}
		kept = append(kept, e)
		moved[i+1] = int64(len(kept))
	}
	t.events = kept
}

// absorb appends another part of the same session.
func (t *thread) absorb(u *thread) {
	offset := int64(len(t.events))
	for _, e := range u.events {
		if e.Result != nil {
			e.Result.Position.Reply += offset
		}
		t.events = append(t.events, e)
	}
}
