package logjson_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/logjson"
)

// An agent.Runner does the writing as a rule. Here it is done by hand.
func Example() {
	ctx := context.Background()
	folder, err := os.MkdirTemp("", "logs")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)
	store := logjson.Dir(folder)

	w, err := store.Open(ctx, "order-17")
	if err != nil {
		log.Fatal(err)
	}
	defer w.Close()
	err = w.Append(ctx, logjson.Event{
		Seq: 1, Time: time.Now(), Session: "order-17", Kind: logjson.KindPause,
		Pause: &logjson.Pause{Questions: []llm.Question{{ID: "q1", Asker: "support", Text: "Refund $40?"}}},
	})
	if err != nil {
		log.Fatal(err)
	}

	for s, err := range store.Sessions(ctx, logjson.Filter{Waiting: true}) {
		if err != nil {
			log.Print(err) // the other sessions still follow
			continue
		}
		fmt.Println(s.ID, s.Questions)
	}
	// Output: order-17 [[support] Refund $40?]
}

func ExampleEvent_MarshalJSON() {
	line, err := json.Marshal(logjson.Event{
		Seq: 2, Time: time.Date(2026, 1, 31, 9, 30, 0, 0, time.UTC), Session: "order-17", Agent: "support",
		Kind: logjson.KindMessage, Message: &logjson.Message{Role: llm.User, Parts: []llm.Part{llm.Text("Hello")}},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(string(line))
	// Output: {"version":1,"seq":2,"time":"2026-01-31T09:30:00Z","session":"order-17","parent":"","agent":"support","kind":"message","message":{"role":"user","parts":[{"text":"Hello"}]}}
}
