package prompt_test

import (
	"context"
	"fmt"
	"log"
	"testing/fstest"

	"github.com/hardy/hardy/agent"
	"github.com/hardy/hardy/agent/prompt"
	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/llm/llmtest"
	"github.com/hardy/hardy/tool"
)

func Example() {
	project := fstest.MapFS{
		"AGENTS.md":                       {Data: []byte("Run make test before you finish.")},
		".agents/rules/sql.md":            {Data: []byte("---\npaths: **/*.sql\n---\nEvery migration has a rollback.")},
		".agents/skills/release/SKILL.md": {Data: []byte("---\nname: release\ndescription: Cut a release.\n---\nTag, then push the tag.")},
	}
	setup, err := prompt.Load(prompt.Config{Project: prompt.Layer{FS: project}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(setup.Instructions)
	// Output:
	// Follow these instructions. Where they disagree, the later wins, and the user overrides them all.
	//
	// <instructions file="AGENTS.md">
	// Run make test before you finish.
	// </instructions>
	//
	// <skills>
	// Before a task that one of these fits, call load_skill with its name.
	// - release: Cut a release.
	// </skills>
}

func ExampleDiscover() {
	model, tools := llmtest.Script(llmtest.Say("Hello.")), []tool.Tool{tool.AskUser()}

	setup, err := prompt.Load(prompt.Discover("."))
	if err != nil {
		log.Fatal(err)
	}
	for _, w := range setup.Warnings {
		log.Print(w)
	}
	coder := &agent.Agent{
		Model:        model,
		Instructions: "You are a careful programmer.\n\n" + setup.Instructions,
		Tools:        tools,
		Extensions:   []tool.Extension{setup.Extension},
	}
	fmt.Print(setup.Budget(coder))

	if _, err := (&agent.Runner{Agent: coder}).Run(context.Background(), llm.Text("Hello!")); err != nil {
		log.Fatal(err)
	}
}
