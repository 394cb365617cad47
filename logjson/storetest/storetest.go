// Package storetest checks an implementation of [logjson.Store].
package storetest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/hardy/hardy/logjson"
)

// TestStore checks that a store keeps the promises of [logjson.Store] and
// [logjson.Writer], and returns an error that lists those that it broke. It
// cannot see whether events would survive a crash.
//
// The store may hold other sessions. TestStore makes its own, under ids that
// begin with "storetest-", and deletes them.
func TestStore(ctx context.Context, store logjson.Store) error {
	var errs []error
	for _, check := range checks {
		c := &checker{ctx: ctx, store: store, prefix: "storetest-" + strings.ToLower(rand.Text()[:10]) + "-"}
		if err := c.run(check.run); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", check.name, err))
		}
	}
	return errors.Join(errs...)
}

// A checker runs one check, which ends at its first failure.
type checker struct {
	ctx     context.Context
	store   logjson.Store
	prefix  string
	ids     []string
	writers []logjson.Writer
}

type failure struct{ error }

func (c *checker) run(check func(*checker)) (err error) {
	defer func() {
		switch v := recover().(type) {
		case nil:
		case failure:
			err = v.error
		default:
			panic(v)
		}
		for _, w := range c.writers {
			err = errors.Join(err, w.Close())
		}
		for _, id := range c.ids {
			err = errors.Join(err, c.store.Delete(c.ctx, id))
		}
	}()
	check(c)
	return nil
}

func (c *checker) assert(ok bool, format string, args ...any) {
	if !ok {
		panic(failure{fmt.Errorf(format, args...)})
	}
}

// is checks that what gave the wanted error, which may be nil.
func (c *checker) is(what string, err, want error) {
	c.assert(errors.Is(err, want), "%s: got error %v, want %v", what, err, want)
}

func (c *checker) id(name string) string {
	c.ids = append(c.ids, c.prefix+name)
	return c.prefix + name
}

func (c *checker) tryOpen(id string) (logjson.Writer, error) {
	w, err := c.store.Open(c.ctx, id)
	if err == nil {
		c.writers = append(c.writers, w)
	}
	return w, err
}

func (c *checker) open(id string) logjson.Writer {
	w, err := c.tryOpen(id)
	c.is("Open", err, nil)
	return w
}

// write appends events through a writer of their own.
func (c *checker) write(id string, seq int64, events ...logjson.Event) []logjson.Event {
	w := c.open(id)
	c.is("Append", w.Append(c.ctx, number(id, seq, events...)...), nil)
	c.is("Close", w.Close(), nil)
	return events
}

func (c *checker) read(id string, after int64) ([]logjson.Event, error) {
	var events []logjson.Event
	for e, err := range c.store.Events(c.ctx, id, after) {
		if err != nil {
			return events, err
		}
		events = append(events, e)
	}
	return events, nil
}

// holds checks that the events after a Seq are exactly these.
func (c *checker) holds(id string, after int64, want []logjson.Event) {
	got, err := c.read(id, after)
	c.is("Events", err, nil)
	c.assert(len(got) == len(want), "Events after %d: got %d events, want %d", after, len(got), len(want))
	for i, w := range want {
		g := got[i]
		g.Time, w.Time = g.Time.UTC(), w.Time.UTC()
		if !reflect.DeepEqual(g, w) {
			gotLine, _ := g.MarshalJSON()
			wantLine, _ := w.MarshalJSON()
			c.assert(false, "event %d came back changed:\n got %.600s\nwant %.600s", w.Seq, gotLine, wantLine)
		}
	}
}

// lacks checks that there is no such session.
func (c *checker) lacks(id string) {
	_, err := c.read(id, 0)
	c.is("Events of a session that does not exist", err, logjson.ErrNotFound)
	_, err = c.store.Load(c.ctx, id, "big")
	c.is("Load from a session that does not exist", err, logjson.ErrNotFound)
	listed := slices.ContainsFunc(c.list(logjson.Filter{Children: true}), func(s logjson.Summary) bool { return s.ID == id })
	c.assert(!listed, "Sessions lists a session that does not exist")
}

// list returns this check's sessions that pass the filter.
func (c *checker) list(f logjson.Filter) []logjson.Summary {
	var list []logjson.Summary
	for s, err := range c.store.Sessions(c.ctx, f) {
		if s.ID == "" || strings.HasPrefix(s.ID, c.prefix) {
			c.is("Sessions", err, nil)
			list = append(list, s)
		}
	}
	return list
}

func (c *checker) lists(f logjson.Filter, want ...string) {
	var got []string
	for _, s := range c.list(f) {
		got = append(got, strings.TrimPrefix(s.ID, c.prefix))
	}
	c.assert(slices.Equal(got, want), "Sessions(%+v): got %q, want %q", f, got, want)
}
