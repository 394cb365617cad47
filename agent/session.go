package agent

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/logjson"
	"github.com/hardy/hardy/tool"
)

// A Session is one conversation, open for writing. Get one from [Runner.Open];
// the zero Session is closed.
//
// One of Run, Stream, Step, Compact and Append may be in progress at a time.
// The other methods may be called meanwhile, from any goroutine.
type Session struct {
	runner *Runner
	store  logjson.Store
	id     string

	// These are set when the session runs as a sub-agent.
	sub      *Agent // in place of the Runner's
	parentID string

	cache  llm.Cache
	reader tool.Tool // read_result, once it has been needed

	mu     sync.Mutex
	state  state
	writer logjson.Writer // nil when closed
	broken error          // an Append failed, so the log may be ahead of state
	active *run           // nil when idle
}

// A Result is a session as it stands. Whatever returns one with an error
// returns the work so far, never nil.
type Result struct {
	Session string // its id

	// Status is Done, Waiting, or Running if there are steps still to take, as
	// there are when a step has failed. It is empty if there is no session.
	Status logjson.Status

	Text      string         // the answer, which may be empty, or the last thing that the model has said
	Finish    llm.Finish     // of the last reply: an answer may be cut off or blocked
	Questions []llm.Question // open ones
	Messages  []*llm.Message // what the model sees; read-only

	Usage  llm.Usage // of the whole session, with its sub-agents
	Tokens int       // the present size of the prompt
	Window int       // of the model; zero if unknown

	Mode  string
	Meta  map[string]string
	Steps int   // replies and finished batches of calls, in the whole session
	Seq   int64 // of the last event
}

// ID returns the session's id.
func (s *Session) ID() string { return s.id }

// Run sends input, if there is any, and takes steps until the model has
// answered or a person must. The input is logged first, so after an error that
// leaves the session Running, call Run with none to go on from where it stopped.
//
// If the last run was canceled, new input also drops the calls that it left
// undone; otherwise input waits for them. See [Message.Interrupt].
func (s *Session) Run(ctx context.Context, input ...llm.Part) (*Result, error) {
	err := (&run{Session: s}).answer(ctx, Message{Parts: input})
	return s.Result(), err
}

// Stream is like Run, and yields the events as they happen, with the deltas
// of replies and the events of sub-agents. An error is the last thing yielded.
// The run waits while the caller handles a logged event, and is canceled if
// the caller stops early.
func (s *Session) Stream(ctx context.Context, input ...llm.Part) iter.Seq2[logjson.Event, error] {
	return stream(ctx, func(ctx context.Context, emit func(logjson.Event)) error {
		return (&run{Session: s, emit: emit}).answer(ctx, Message{Parts: input})
	})
}

// Step makes one model call or runs one batch of tool calls. It does nothing
// if the session is done, or waits for a person whom it cannot ask.
func (s *Session) Step(ctx context.Context) (*Result, error) {
	err := (&run{Session: s, once: true}).answer(ctx, Message{})
	return s.Result(), err
}

// Result returns the session as it stands.
func (s *Session) Result() *Result {
	var info llm.Info
	if m := s.agent().Model; m != nil {
		info = m.Info()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	st := &s.state
	return &Result{
		Session:   s.id,
		Status:    st.status(),
		Text:      st.text,
		Finish:    st.finish,
		Questions: st.questions(),
		Messages:  slices.Clip(st.history.messages),
		Usage:     st.spent(),
		Tokens:    st.history.tokens(),
		Window:    st.window(info),
		Mode:      s.modeName(),
		Meta:      maps.Clone(st.start.Meta),
		Steps:     st.steps,
		Seq:       st.seq,
	}
}

// Close gives up the right to write. All that has happened is in the log
// already. A run in progress is canceled and fails with [ErrClosed], but it
// cannot log the results of its calls: to keep those, cancel it and wait.
func (s *Session) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.writer == nil {
		return nil
	}
	if s.active != nil {
		s.active.cancel()
	}
	w := s.writer
	s.writer = nil
	return w.Close()
}

// closeAfter closes s and returns err, or else the error of closing.
func (s *Session) closeAfter(err error) error {
	if cerr := s.Close(); err == nil {
		return cerr
	}
	return err
}

// Reopen makes s the session's writer again, after Close or after another
// writer took over. It reads only the events that s has not seen, so a worker
// that keeps closed sessions resumes them cheaply.
func (s *Session) Reopen(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.store == nil:
		return ErrClosed
	case s.active != nil:
		return ErrBusy
	case s.writer != nil:
		_ = s.writer.Close() // it may have been superseded, which is why we are here
		s.writer = nil
	}
	w, err := s.store.Open(ctx, s.id)
	if err != nil {
		return fmt.Errorf("agent: open session %s: %w", s.id, err)
	}
	if err := s.catchUp(ctx); err != nil {
		return errors.Join(err, w.Close())
	}
	s.writer = w
	return nil
}

func (s *Session) agent() *Agent {
	switch {
	case s.sub != nil:
		return s.sub
	case s.runner == nil:
		return new(Agent)
	}
	return s.runner.Agent
}

// The methods below are called with s.mu held.

func (s *Session) modeName() string {
	if modes := s.agent().Modes; s.state.mode == "" && len(modes) > 0 {
		return modes[0].Name
	}
	return s.state.mode
}

// catchUp folds the events that are in the store and not yet in s.state.
func (s *Session) catchUp(ctx context.Context) error {
	for e, err := range s.store.Events(ctx, s.id, s.state.seq) {
		if errors.Is(err, logjson.ErrNotFound) && s.state.seq == 0 {
			break
		}
		if err == nil {
			err = s.state.fold(&e)
		}
		if err != nil {
			return fmt.Errorf("agent: read session %s: %w", s.id, err)
		}
	}
	s.broken = nil
	return nil
}

// writable readies s for an append. A failed Append may yet have reached the
// store, so the run that made it ends, and the log is consulted before the next.
func (s *Session) writable(ctx context.Context) error {
	switch {
	case s.writer == nil:
		return ErrClosed
	case s.state.parent != s.parentID: // it would get the wrong agent, and escape its parent's mode
		return fmt.Errorf("agent: session %s is a sub-agent's: go on with session %s, or fork it", s.id, s.state.parent)
	case s.state.start.Source != "": // the next import would replace it
		return fmt.Errorf("agent: session %s is a copy of one from %s, and is only for reading", s.id, s.state.start.Source)
	case s.broken != nil && s.active == nil:
		return s.catchUp(ctx)
	}
	return s.broken
}

// log numbers, stores and folds the events. It is the only way in which the
// state changes, so a resumed session is the same as one that never stopped.
func (s *Session) log(ctx context.Context, events ...logjson.Event) error {
	if err := s.writable(ctx); err != nil || len(events) == 0 {
		return err
	}
	if s.state.seq == 0 {
		start := s.state.start
		events = append([]logjson.Event{{Kind: logjson.KindStart, Start: &start}}, events...)
	}
	for i := range events {
		s.stamp(&events[i])
		events[i].Seq = s.state.seq + int64(i) + 1
	}
	// What has happened must be logged even if the run is being canceled.
	if err := s.writer.Append(context.WithoutCancel(ctx), events...); err != nil {
		s.broken = fmt.Errorf("agent: write session %s: %w", s.id, err)
		return s.broken
	}
	for i := range events {
		if err := s.state.fold(&events[i]); err != nil {
			s.broken = fmt.Errorf("agent: session %s: %w", s.id, err)
			return s.broken
		}
	}
	if r := s.active; r != nil && r.emit != nil {
		r.unsent = append(r.unsent, events...)
	}
	if r := s.active; r != nil && r.logged != nil {
		r.logged()
	}
	return nil
}

// stamp fills in an event's envelope, but for its Seq. It needs no lock.
func (s *Session) stamp(e *logjson.Event) {
	e.Time, e.Session, e.Parent, e.Agent = time.Now().UTC(), s.id, s.parentID, s.agent().Name
}
