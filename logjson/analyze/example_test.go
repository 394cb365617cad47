package analyze_test

import (
	"context"
	"fmt"
	"log"

	"github.com/hardy/hardy/logjson/analyze"
	"github.com/hardy/hardy/logjson/ingest"
)

func Example() {
	ctx := context.Background()
	logs, err := ingest.Find(ctx, "../ingest/testdata/example")
	if err != nil {
		log.Fatal(err)
	}
	var analyzer analyze.Analyzer
	for events, err := range logs.Sessions(ctx, nil) {
		if err != nil {
			log.Fatal(err)
		}
		analyzer.Add(events)
	}
	for _, s := range analyzer.Report().Sessions {
		fmt.Printf("%s: $%.4f, grade %s\n", s.Title, s.Cost, s.Grade.Letter)
	}
	// Output: Hello: $0.0033, grade A
}
