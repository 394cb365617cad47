package agent

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/logjson"
)

// sourceHistory marks the messages that [Session.Append] brings.
const sourceHistory = "history"

// A Message is input from a person or a program.
type Message struct {
	Parts  []llm.Part // text and files
	Author string

	// ID, if set, makes sending safe to repeat: a session takes one message
	// with each ID and ignores the rest.
	ID string

	// Interrupt rejects the open questions and drops the calls that have not
	// begun, so that the model hears this message next. Otherwise the message
	// waits until each call has its result. Either way it waits for a call that
	// is running, a sub-agent included: to stop one, cancel the run.
	Interrupt bool
}

// Send logs a message without running anything. A run in progress delivers it
// before its next model call; otherwise the next run does.
func (s *Session) Send(ctx context.Context, m Message) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.send(ctx, m, s.active != nil)
}

func (s *Session) send(ctx context.Context, m Message, midRun bool) error {
	parts := cleanParts(m.Parts)
	if err := llm.Check([]*llm.Message{{Role: llm.User, Parts: parts}}); err != nil {
		return fmt.Errorf("agent: bad input: %w", err)
	}
	if err := s.writable(ctx); err != nil {
		return err
	}
	st := &s.state
	if m.ID = cleanText(m.ID); st.received[m.ID] {
		return nil
	}
	kind := logjson.KindMessage
	if midRun || st.batch != nil || len(st.queue) > 0 {
		kind = logjson.KindQueued
		if m.ID == "" {
			m.ID = rand.Text() // to match it with its delivery
		}
	}
	return s.log(ctx, logjson.Event{Kind: kind, Message: &logjson.Message{
		Role: llm.User, Parts: parts, ID: m.ID, Author: cleanText(m.Author), Interrupt: m.Interrupt,
	}})
}

// Answer settles the open question that a.QuestionID names, without running
// anything. The first answer counts; any other gets [ErrNotOpen].
func (s *Session) Answer(ctx context.Context, a llm.Answer) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.writable(ctx); err != nil {
		return err
	}
	if !s.state.isOpen(a.QuestionID) {
		return fmt.Errorf("%w: %q", ErrNotOpen, a.QuestionID)
	}
	a.Author, a.Text, a.Arguments = cleanText(a.Author), cleanText(a.Text), slices.Clone(a.Arguments)
	if string(bytes.TrimSpace(a.Arguments)) == "null" { // or it would be an edit to no arguments
		a.Arguments = nil
	}
	return s.log(ctx, logjson.Event{Kind: logjson.KindAnswer, Answer: &a})
}

// SetMode switches to one of the agent's modes. It binds at once, even calls
// that the model has made already and that have not yet run. For an agent that
// no longer has any modes, the empty name leaves the one in the log.
func (s *Session) SetMode(ctx context.Context, name string) error {
	if a := s.agent(); a.mode(name) == nil && (name != "" || len(a.Modes) > 0) {
		names := make([]string, len(a.Modes))
		for i, m := range a.Modes {
			names[i] = m.Name
		}
		return fmt.Errorf("agent: no mode %q; the modes are [%s]", name, strings.Join(names, ", "))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.writable(ctx); err != nil || s.state.mode == name {
		return err
	}
	return s.log(ctx, logjson.Event{Kind: logjson.KindMode, Mode: name})
}

// Append adds messages from elsewhere to the history, with no model call.
// They must pass [llm.Check], and the session must have no call unfinished.
func (s *Session) Append(ctx context.Context, history ...*llm.Message) error {
	if err := llm.Check(history); err != nil {
		return fmt.Errorf("agent: bad history: %w", err)
	}
	var events []logjson.Event
	for _, m := range history {
		events = append(events, logjson.Event{Kind: logjson.KindMessage,
			Message: &logjson.Message{Role: m.Role, Parts: foreign(m).Parts, Source: sourceHistory}})
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.writable(ctx); err != nil {
		return err
	}
	switch {
	case s.active != nil:
		return ErrBusy
	case s.state.batch != nil:
		return errUnfinished
	}
	return s.log(ctx, events...)
}

var errUnfinished = errors.New("agent: the session has calls that are not finished")

// cleanParts returns a copy of parts that the caller cannot change, with valid
// text and without the empty text that providers reject.
func cleanParts(parts []llm.Part) []llm.Part {
	var out []llm.Part
	for _, p := range parts {
		switch {
		case p.File != nil:
			p.File = &cleanFiles([]llm.File{*p.File})[0]
		case p.Call != nil:
			p.Call = &llm.Call{ID: cleanText(p.Call.ID), Name: cleanText(p.Call.Name), Arguments: cleanText(p.Call.Arguments)}
		case p.Result != nil:
			r := *p.Result
			r.CallID, r.Text, r.Files = cleanText(r.CallID), cleanText(r.Text), cleanFiles(r.Files)
			p.Result = &r
		case p.Text == "" && p.Signature == nil:
			continue
		}
		p.Text = cleanText(p.Text)
		out = append(out, p)
	}
	return out
}

func cleanFiles(files []llm.File) []llm.File {
	var out []llm.File
	for _, f := range files {
		out = append(out, llm.File{MediaType: f.MediaType, Name: cleanText(f.Name), Data: slices.Clone(f.Data)})
	}
	return out
}

// scrub is cleanText for what a tool has written, which may hold a secret.
func (r *Runner) scrub(s string) string {
	const shortest = 12
	for _, secret := range r.Secrets {
		if secret = strings.TrimSpace(secret); len(secret) >= shortest {
			s = strings.ReplaceAll(s, secret, "[redacted]")
		}
	}
	return cleanText(s)
}

// cleanText makes s valid UTF-8 before it is first sent, so that a session
// resumed from JSON sends the same bytes.
func cleanText(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	return strings.ToValidUTF8(s, "\uFFFD")
}
