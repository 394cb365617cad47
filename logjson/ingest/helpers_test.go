package ingest_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/logjson"
	"github.com/hardy/hardy/logjson/ingest"
)

type tokens struct{ Input, Read, Write, Output int }

type calls struct{ Calls, Errors int }

// A tally is what a reading adds up to.
type tally struct {
	sessions  map[string][]logjson.Event
	usage     map[string]tokens // by session
	prompts   map[string]int    // by session
	models    map[string]llm.Usage
	responses map[string]int // by model
	tools     map[string]calls
	kinds     map[logjson.Kind]int
	cost      float64
	stats     ingest.Stats
}

// read adds up the logs, and checks what must hold of any: that a Store accepts
// them, that results follow their calls, and that Session agrees with Sessions.
func read(t testing.TB, paths ...string) *tally {
	t.Helper()
	logs, err := ingest.Find(t.Context(), paths...)
	if err != nil {
		t.Fatal(err)
	}
	s := &tally{
		sessions: map[string][]logjson.Event{}, usage: map[string]tokens{}, prompts: map[string]int{},
		models: map[string]llm.Usage{}, responses: map[string]int{}, tools: map[string]calls{}, kinds: map[logjson.Kind]int{},
	}
	for events, err := range logs.Sessions(t.Context(), nil) {
		if err != nil {
			t.Fatal(err)
		}
		id := events[0].Session
		if s.sessions[id] != nil {
			t.Errorf("session %s came twice", id)
		}
		s.sessions[id] = events
		for _, e := range events {
			s.add(e)
		}
	}
	s.stats = logs.Stats()
	for id, brief := range s.sessions {
		whole, err := logs.Session(t.Context(), id)
		if err != nil || len(whole) != len(brief) {
			t.Fatalf("Session(%s) has %d events and error %v; Sessions gave %d", id, len(whole), err, len(brief))
		}
		if s.sessions[id] = whole; whole[0].Start == nil || whole[0].Start.Source == "" {
			continue
		}
		if _, err := logjson.CheckAppend(id, 0, whole); err != nil || logjson.CheckID(id) != nil {
			t.Errorf("a Store would refuse session %q: %v", id, err)
		}
		for _, e := range whole {
			if r := e.Result; r != nil {
				if call := whole[r.Position.Reply-1].Reply.Message.Calls()[r.Position.Index]; call.ID != r.CallID {
					t.Errorf("session %s: the result of %s is placed at call %s", id, r.CallID, call.ID)
				}
			}
		}
	}
	return s
}

func (s *tally) add(e logjson.Event) {
	s.kinds[e.Kind]++
	if e.Message != nil && e.Message.Source == "" {
		s.prompts[e.Session]++
	}
	if r := e.Result; r != nil && r.Error {
		s.tools[r.Name] = calls{s.tools[r.Name].Calls, s.tools[r.Name].Errors + 1}
	}
	if e.Reply == nil {
		return
	}
	for _, c := range e.Reply.Message.Calls() {
		s.tools[c.Name] = calls{s.tools[c.Name].Calls + 1, s.tools[c.Name].Errors}
	}
	if u, old := e.Reply.Usage, s.usage[e.Session]; u.Total() > 0 {
		_, model, _ := strings.Cut(e.Reply.Model, "/")
		s.models[model] = s.models[model].Add(u)
		s.responses[model]++
		s.cost += u.Cost
		s.usage[e.Session] = tokens{old.Input + u.Input, old.Read + u.CacheRead, old.Write + u.CacheWrite, old.Output + u.Output}
	}
}

type files map[string][]string // lines, by path

func (f files) write(t testing.TB, dir string) string {
	t.Helper()
	for name, lines := range f {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func check[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.EquateApprox(0, 1e-9)); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// A trap is a way to miscount.
type trap struct {
	name  string
	files files
	usage map[string]tokens
	tools map[string]calls
	more  func(*testing.T, *tally)
}

// testTraps checks each as logged, as imported, and with both side by side.
func testTraps(t *testing.T, traps []trap) {
	for _, tt := range traps {
		t.Run(tt.name, func(t *testing.T) {
			src, dst := tt.files.write(t, t.TempDir()), t.TempDir()
			if _, _, err := ingest.Import(t.Context(), logjson.Dir(dst), []string{src}, nil); err != nil {
				t.Fatal(err)
			}
			for what, paths := range map[string][]string{"original": {src}, "imported": {dst}, "both": {dst, src}} {
				got := read(t, paths...)
				check(t, what+" usage", got.usage, tt.usage)
				check(t, what+" tools", got.tools, tt.tools)
				if tt.more != nil {
					tt.more(t, got)
				}
			}
		})
	}
}
