package logjson_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/logjson"
	"github.com/hardy/hardy/logjson/storetest"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}

func said(session string, seq int64, text string) logjson.Event {
	return logjson.Event{
		Seq: seq, Time: time.Unix(1e9+seq, 0), Session: session, Kind: logjson.KindMessage,
		Message: &logjson.Message{Role: llm.User, Parts: []llm.Part{llm.Text(text)}},
	}
}

func chat(session string, n int) []logjson.Event {
	var events []logjson.Event
	for i := range n {
		events = append(events, said(session, int64(i+1), fmt.Sprint("message ", i+1)))
	}
	return events
}

func write(t testing.TB, store logjson.Store, events ...logjson.Event) {
	t.Helper()
	w, err := store.Open(t.Context(), events[0].Session)
	must(t, err)
	must(t, errors.Join(w.Append(t.Context(), events...), w.Close()))
}

func read(t testing.TB, store logjson.Store, session string, after int64) ([]logjson.Event, error) {
	var events []logjson.Event
	for e, err := range store.Events(t.Context(), session, after) {
		if err != nil {
			return events, err
		}
		events = append(events, e)
	}
	return events, nil
}

func holds(t *testing.T, store logjson.Store, want []logjson.Event) {
	t.Helper()
	got, err := read(t, store, want[0].Session, 0)
	must(t, err)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("events (-want +got):\n%.2000s", diff)
	}
}

func TestConformance(t *testing.T) {
	for _, store := range []logjson.Store{new(logjson.Memory), logjson.Dir(t.TempDir())} {
		if err := storetest.TestStore(t.Context(), store); err != nil {
			t.Errorf("%T: %v", store, err)
		}
	}
}

func TestCheckID(t *testing.T) {
	for _, id := range []string{"a", "_", "A-b_c.12-0", "a..b", "console", "com10", "x.nul", strings.Repeat("a", 200)} {
		must(t, logjson.CheckID(id))
	}
	for _, id := range []string{"", ".", "..", "../a", "-a", "a/b", `a\b`, "c:a", "a b", "é", "NUL", "con.1-0", "Com1", "lpt9.x", strings.Repeat("a", 201)} {
		wantError(t, logjson.CheckID(id), "invalid id")
	}
}

func TestTitle(t *testing.T) {
	for text, want := range map[string]string{
		"a\x1b[2Jb\n\nc":         "a [2Jb c",
		strings.Repeat("世", 80):  strings.Repeat("世", 80),
		strings.Repeat("世", 1e6): strings.Repeat("世", 79) + "…",
	} {
		var d logjson.Digest
		if d.Add(said("s", 1, text)); d.Title != want {
			t.Errorf("got %q, want %q", d.Title, want)
		}
	}
}

func TestCopy(t *testing.T) {
	ctx := t.Context()
	src, dst := new(logjson.Memory), logjson.Dir(t.TempDir())
	parent, child := chat("p", 600), chat("kid", 1)
	child[0].Parent = "p"
	child = append(child, logjson.Event{Seq: 2, Session: "kid", Kind: logjson.KindResult, Result: &logjson.Result{Saved: "big"}})
	write(t, src, parent[:300]...)
	write(t, src, chat("p.1-0", 1)...) // no child, despite its id
	w, err := src.Open(ctx, "kid")
	must(t, err)
	must(t, errors.Join(w.Save(ctx, "big", []byte("whole")), w.Append(ctx, child...)))

	must(t, logjson.Copy(ctx, dst, src, "p"))
	write(t, src, parent...)
	must(t, logjson.Copy(ctx, dst, src, "p"))
	holds(t, dst, parent)
	holds(t, dst, child)
	if data, err := dst.Load(ctx, "kid", "big"); string(data) != "whole" {
		t.Errorf("Load = %q, %v", data, err)
	}
	_, err = read(t, dst, "p.1-0", 0)
	wantError(t, err, "not found")
	wantError(t, logjson.Copy(ctx, dst, src, "absent"), "not found")

	write(t, src, said("bytes", 1, "\xff"))
	must(t, logjson.Copy(ctx, dst, src, "bytes", "bytes"))

	write(t, dst, said("p.1-0", 1, "another"))
	wantError(t, logjson.Copy(ctx, dst, src, "p.1-0"), "event 1 differs")
	write(t, src, logjson.Event{Seq: 1, Session: "new", Kind: "future"})
	wantError(t, logjson.Copy(ctx, dst, src, "new"), `kind "future"`)
}
