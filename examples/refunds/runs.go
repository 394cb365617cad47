package main

import (
	"context"
	"log"
	"sync"

	"github.com/hardy/hardy/agent"
	"github.com/hardy/hardy/logjson"
)

// A service runs sessions in the background, and tells browsers of their events.
type service struct {
	ctx    context.Context // the process's: a run does not end with its request
	runner *agent.Runner
	runs   sync.WaitGroup

	mu       sync.Mutex
	watchers map[chan logjson.Event]string // to the session that each follows
}

func newService(ctx context.Context, runner *agent.Runner) *service {
	return &service{ctx: ctx, runner: runner, watchers: map[chan logjson.Event]string{}}
}

// run takes the session as far as it can go, and closes it.
func (s *service) run(session *agent.Session) {
	s.runs.Go(func() {
		var end logjson.Event
		for e, err := range session.Stream(s.ctx) {
			switch {
			case err != nil:
				log.Printf("session %s: %v", session.ID(), err)
			case e.Kind == logjson.KindEnd:
				end = e // held back, so that whoever hears of it can open the session
			default:
				s.publish(session.ID(), e)
			}
		}
		if err := session.Close(); err != nil {
			log.Printf("session %s: %v", session.ID(), err)
		}
		s.publish(session.ID(), end)
	})
}

// resume goes on with the runs that the last process left unfinished.
func (s *service) resume() {
	for sum, err := range s.runner.Store.Sessions(s.ctx, logjson.Filter{}) {
		var session *agent.Session
		if err == nil {
			session, err = s.runner.Open(s.ctx, sum.ID, nil)
		}
		if err != nil {
			log.Print(err)
			continue
		}
		s.run(session) // which does nothing if it is done or waiting
	}
}

// publish never waits for a browser. One that has fallen behind is dropped,
// and catches up from the log when it reconnects.
func (s *service) publish(session string, e logjson.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for ch, id := range s.watchers {
		if id != session || e.Session != session {
			continue
		}
		select {
		case ch <- e:
		default:
			delete(s.watchers, ch)
			close(ch)
		}
	}
}

// watch returns the session's events from now on, until ctx is done.
func (s *service) watch(ctx context.Context, session string) <-chan logjson.Event {
	ch := make(chan logjson.Event, 256)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.watchers[ch] = session
	context.AfterFunc(ctx, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if _, ok := s.watchers[ch]; ok {
			delete(s.watchers, ch)
			close(ch)
		}
	})
	return ch
}
