package agent

import (
	"context"
	"fmt"
	"iter"
	"runtime/debug"

	"github.com/hardy/hardy/logjson"
)

// stream runs work on another goroutine and yields what it emits, from
// whichever goroutines it does so, on the caller's.
//
// A logged event holds up its emitter until the caller has handled it. So a
// display is never behind when a person is asked, and a caller that stops at
// an event stops the run there. Deltas are buffered.
func stream(ctx context.Context, work func(context.Context, func(logjson.Event)) error) iter.Seq2[logjson.Event, error] {
	type item struct {
		event   logjson.Event
		handled chan struct{}
	}
	return func(yield func(logjson.Event, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		items := make(chan item, 32)
		var (
			err      error
			panicked string
		)
		go func() {
			defer close(items)
			defer func() {
				if v := recover(); v != nil {
					panicked = fmt.Sprintf("%v\n\n%s", v, debug.Stack())
				}
			}()
			err = work(ctx, func(e logjson.Event) {
				if e.Kind == logjson.KindDelta {
					items <- item{event: e}
					return
				}
				handled := make(chan struct{})
				items <- item{e, handled}
				select {
				case <-handled:
				case <-ctx.Done():
				}
			})
		}()
		defer func() {
			cancel()
			for range items { // let the run log its end
			}
			if panicked != "" {
				panic(panicked) // where the caller can recover it, as with Run
			}
		}()

		for it := range items {
			if !yield(it.event, nil) {
				return
			}
			if it.handled != nil {
				close(it.handled)
			}
		}
		if err != nil {
			yield(logjson.Event{}, err)
		}
	}
}
