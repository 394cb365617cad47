package main

import (
	"strings"
	"testing"

	"github.com/hardy/hardy/agent/agenttest"
	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/llm/llmtest"
)

func TestPoemOverTheWire(t *testing.T) {
	t.Chdir(t.TempDir())
	server := llmtest.NewServer(scripted())
	defer server.Close()
	model, err := openModel(t.Context(), "compat/poet", server.URL, false)
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	if err := converse(t.Context(), model, strings.NewReader("Ada\r\nteal\x1b[2J\n"), &out); err != nil {
		t.Fatal(err)
	}
	rest := out.String()
	for _, want := range []string{"[poet] What is your name?", "[poet] What is your favourite colour?", "[main] ", "Ada, the day", `to teal\x1b[2J;`} {
		var ok bool
		if _, rest, ok = strings.Cut(rest, want); !ok {
			t.Fatalf("%q is missing or out of order in:\n%s", want, &out)
		}
	}
}

func TestInputEnds(t *testing.T) {
	err := converse(t.Context(), scripted(), strings.NewReader("Ada\n"), new(strings.Builder))
	if err == nil || !strings.Contains(err.Error(), "input ended") {
		t.Errorf("got %v", err)
	}
}

func TestSnapshots(t *testing.T) {
	host, poet := agents(scripted())
	agenttest.Snapshot(t, "testdata/main.golden", host, llm.Text("Please write me a poem."))
	agenttest.Snapshot(t, "testdata/poet.golden", poet, llm.Text("Write the user a poem."))
}
