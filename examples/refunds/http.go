package main

import (
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net/http"
	"strconv"

	"github.com/hardy/hardy/agent"
	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/logjson"
)

//go:embed index.html
var page []byte

var errBadRequest = errors.New("bad request")

func (s *service) handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(page) })
	mux.Handle("POST /tenants/{tenant}/sessions", route(s.start))
	mux.Handle("GET /tenants/{tenant}/waiting", route(s.waiting))
	mux.Handle("GET /tenants/{tenant}/sessions/{id}/events", s.owned(s.events))
	mux.Handle("POST /tenants/{tenant}/sessions/{id}/answers", s.owned(s.answer))
	mux.Handle("DELETE /tenants/{tenant}/sessions/{id}", s.owned(s.delete))
	return http.MaxBytesHandler(http.NewCrossOriginProtection().Handler(mux), 1<<20)
}

// A route is a handler that returns its error.
type route func(http.ResponseWriter, *http.Request) error

func (f route) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch err := f(w, r); {
	case err == nil:
	case errors.Is(err, errBadRequest):
		http.Error(w, err.Error(), http.StatusBadRequest)
	case errors.Is(err, logjson.ErrNotFound):
		http.Error(w, "no such session", http.StatusNotFound)
	case errors.Is(err, logjson.ErrLocked):
		http.Error(w, "the session is running; try again", http.StatusConflict)
	case errors.Is(err, agent.ErrNotOpen):
		http.Error(w, "the question is not open", http.StatusGone)
	default:
		log.Print(err)
		http.Error(w, "internal error", http.StatusInternalServerError)
	}
}

func tenant(r *http.Request) map[string]string {
	return map[string]string{"tenant": r.PathValue("tenant")}
}

// owned hides a session from every tenant but its own.
func (s *service) owned(next route) route {
	return func(w http.ResponseWriter, r *http.Request) error {
		for e, err := range s.runner.Store.Events(r.Context(), r.PathValue("id"), 0) {
			if err == nil && e.Start != nil && e.Start.Meta["tenant"] == r.PathValue("tenant") {
				return next(w, r)
			}
			break
		}
		return logjson.ErrNotFound
	}
}

func (s *service) start(w http.ResponseWriter, r *http.Request) error {
	if r.FormValue("text") == "" {
		return fmt.Errorf("%w: text is required", errBadRequest)
	}
	session, err := s.runner.Open(r.Context(), "", &agent.Options{Meta: tenant(r)})
	if err != nil {
		return err
	}
	defer s.run(session)
	if err := session.Send(r.Context(), agent.Message{Author: r.FormValue("user"), Parts: []llm.Part{llm.Text(r.FormValue("text"))}}); err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	return json.NewEncoder(w).Encode(session.ID())
}

func (s *service) waiting(w http.ResponseWriter, r *http.Request) error {
	open := map[string][]llm.Question{}
	for sum, err := range s.runner.Store.Sessions(r.Context(), logjson.Filter{Meta: tenant(r), Waiting: true}) {
		if err != nil {
			return err
		}
		open[sum.ID] = sum.Questions
	}
	w.Header().Set("Content-Type", "application/json")
	return json.NewEncoder(w).Encode(open)
}

func (s *service) answer(_ http.ResponseWriter, r *http.Request) error {
	session, err := s.runner.Open(r.Context(), r.PathValue("id"), &agent.Options{Existing: true})
	if err != nil {
		return err
	}
	defer s.run(session)
	return session.Answer(r.Context(), llm.Answer{
		QuestionID: r.FormValue("question"),
		Author:     r.FormValue("user"),
		Approve:    r.FormValue("approve") == "true",
		Text:       r.FormValue("reason"),
	})
}

func (s *service) delete(_ http.ResponseWriter, r *http.Request) error {
	return s.runner.Store.Delete(r.Context(), r.PathValue("id"))
}

// events sends server-sent events. Each id is the event's place in the log, so
// a browser that reconnects goes on from where it was.
func (s *service) events(w http.ResponseWriter, r *http.Request) error {
	id := r.PathValue("id")
	sent, _ := strconv.ParseInt(r.Header.Get("Last-Event-ID"), 10, 64)
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(e logjson.Event) error {
		data, err := json.Marshal(e)
		if err != nil {
			return err
		}
		if e.Seq > 0 {
			sent = e.Seq
			fmt.Fprintf(w, "id: %d\n", e.Seq)
		}
		fmt.Fprintf(w, "data: %s\n\n", data)
		return http.NewResponseController(w).Flush()
	}
	catchUp := func() error {
		for e, err := range s.runner.Store.Events(r.Context(), id, sent) {
			if err == nil {
				err = send(e)
			}
			if err != nil {
				return err
			}
		}
		return http.NewResponseController(w).Flush()
	}

	live := s.watch(r.Context(), id) // first, so that nothing falls between it and the log
	err := catchUp()
	for err == nil {
		switch e, ok := <-live; {
		case !ok:
			return nil
		case e.Kind == logjson.KindDelta || e.Seq == sent+1:
			err = send(e)
		case e.Seq > sent:
			err = catchUp() // messages and answers are logged between runs
		}
	}
	return nil // too late for a status; the browser will reconnect
}
