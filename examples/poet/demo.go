package main

import (
	"fmt"

	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/llm/llmtest"
)

// scripted returns a model that plays both agents. Like a real one, it knows
// only what is in each request.
func scripted() llm.Model {
	return llmtest.Script(
		llmtest.Reply(llmtest.Call("poet", `{"task":"Write the user a poem."}`)),
		llmtest.Reply(llmtest.Call("ask_user", `{"question":"What is your name?"}`)),
		llmtest.Reply(llmtest.Call("ask_user", `{"question":"What is your favourite colour?"}`)),
		fromResults("%[1]s, the day is nearly through,\n"+
			"and all the sky has turned to %[2]s;\n"+
			"it must have asked, as poets do,\n"+
			"which colour would be best for you."),
		fromResults("The poet wrote this for you:\n\n%s"),
	)
}

// fromResults returns a turn that formats the tool results in its request.
func fromResults(format string) llmtest.Turn {
	return func(req *llm.Request) (*llm.Response, error) {
		var results []any
		for _, m := range req.Messages {
			if m.Role == llm.Tool {
				results = append(results, m.Parts[0].Result.Text)
			}
		}
		return llmtest.Say(fmt.Sprintf(format, results...))(req)
	}
}
