package ingest_test

import (
	"context"
	"fmt"
	"log"

	"github.com/hardy/hardy/logjson/ingest"
)

func Example() {
	ctx := context.Background()
	logs, err := ingest.Find(ctx, "testdata/example") // or ingest.DefaultPaths()...
	if err != nil {
		log.Fatal(err)
	}
	for events, err := range logs.Sessions(ctx, nil) {
		if err != nil {
			log.Fatal(err)
		}
		for _, e := range events {
			if r := e.Reply; r != nil {
				fmt.Printf("%s: %s, %d tokens, $%.4f\n", e.Session, r.Model, r.Usage.Total(), r.Usage.Cost)
			}
		}
	}
	// Output: greeting: anthropic/claude-sonnet-4-5, 1020 tokens, $0.0033
}
