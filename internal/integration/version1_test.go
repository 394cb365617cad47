package integration_test

import (
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/logjson"
)

func TestVersion1TablesGoOn(t *testing.T) {
	db := database(t)
	dump, err := os.ReadFile("testdata/v1.sql")
	must(t, err)
	exec(t, db, string(dump))
	store, files := newStore(t, db), logjson.Dir("../../agent/testdata/v1")

	type contents struct {
		Parent, Child []logjson.Event
		Saved         []byte
		Waiting       []logjson.Summary
	}
	all := func(s logjson.Store) contents {
		c := contents{Parent: read(t, s, "rich"), Child: read(t, s, "rich.20-0")}
		c.Saved, err = s.Load(t.Context(), "rich", "5-2")
		must(t, err)
		for sum, err := range s.Sessions(t.Context(), logjson.Filter{Waiting: true, Meta: map[string]string{"tenant": "acme"}}) {
			must(t, err)
			c.Waiting = append(c.Waiting, sum)
		}
		return c
	}
	got := all(store)
	if diff := cmp.Diff(all(files), got); diff != "" || len(got.Waiting) != 1 {
		t.Fatalf("%d sessions wait (-files +tables):\n%s", len(got.Waiting), diff)
	}

	w := open(t, store, "rich")
	defer w.Close()
	answer := &llm.Answer{QuestionID: got.Waiting[0].Questions[0].ID}
	must(t, w.Append(t.Context(), logjson.Event{Seq: got.Waiting[0].Seq + 1, Session: "rich", Kind: logjson.KindAnswer, Answer: answer}))
	if still := all(store).Waiting; still != nil {
		t.Errorf("after its answer the session still waits: %v", still)
	}
}
