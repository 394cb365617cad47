package files_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/tool"
	"github.com/hardy/hardy/tool/files"
)

func Example() {
	dir, err := os.MkdirTemp("", "workspace")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	tools := (&files.Workspace{Dir: dir}).Tools()
	for _, call := range []llm.Call{
		{Name: "write_file", Arguments: `{"path": "poem.txt", "content": "Roses are red.\n"}`},
		{Name: "replace_in_file", Arguments: `{"path": "poem.txt", "old_text": "red", "new_text": "white"}`},
		{Name: "search_files", Arguments: `{"pattern": "Roses"}`},
		{Name: "read_file", Arguments: `{"path": "../diary.txt"}`},
	} {
		fmt.Println(tool.Run(context.Background(), tools, call, "").Text)
	}
	// Output:
	// Created poem.txt (15 bytes).
	// Edited poem.txt: replaced at line 1.
	// poem.txt:1:Roses are white.
	// ../diary.txt is outside the workspace
}
