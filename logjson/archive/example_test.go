package archive_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/logjson"
	"github.com/hardy/hardy/logjson/archive"
	"github.com/hardy/hardy/tool"
)

func Example() {
	ctx := context.Background()
	folder, err := os.MkdirTemp("", "logs")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)

	store := logjson.Dir(folder) // the Runner's
	index, err := archive.Open(ctx, filepath.Join(folder, "archive.db"), store)
	if err != nil {
		log.Fatal(err)
	}
	defer index.Close()
	tools := []tool.Tool{index.Recall(nil)} // the Agent's

	fmt.Println(tools[0].Spec().Name)
	// Output: recall
}

func ExampleArchive_Add() {
	ctx := context.Background()
	folder, err := os.MkdirTemp("", "index")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)
	index, err := archive.Open(ctx, filepath.Join(folder, "archive.db"), nil)
	if err != nil {
		log.Fatal(err)
	}
	defer index.Close()

	message := &logjson.Message{Role: llm.User, Parts: []llm.Part{llm.Text("Staging listens on port 8443.")}}
	err = index.Add(ctx, archive.Source{Name: "notes", Events: func(yield func(logjson.Event, error) bool) {
		yield(logjson.Event{Session: "monday", Kind: logjson.KindMessage, Message: message}, nil)
	}})
	if err != nil {
		log.Fatal(err)
	}

	hits, err := index.Search(ctx, archive.Query{Words: "staging port"})
	if err != nil {
		log.Fatal(err)
	}
	for _, h := range hits {
		fmt.Printf("%s, %s: %s\n", h.Session, h.Label, h.Snippet)
	}
	// Output: monday, user: Staging listens on port 8443.
}
