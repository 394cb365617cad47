package shell_test

import (
	"context"
	"fmt"
	"log"

	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/tool"
	"github.com/hardy/hardy/tool/shell"
)

func Example() {
	noSandbox := shell.CheckSandbox()
	if noSandbox != nil {
		log.Print(noSandbox)
	}
	sh, err := shell.New(".", &shell.Options{
		Unconfined: noSandbox != nil,
		Rules:      shell.Rules{Allow: []string{"go test"}, Deny: []string{"git push"}},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer sh.Close()

	policy := sh.Policy(nil)
	for _, command := range []string{"go test ./... | tail", "ls; rm -rf x", "cat ../x", "sudo git -C . push"} {
		call, err := tool.Prepare(sh.Tools(), llm.Call{Name: "bash", Arguments: fmt.Sprintf(`{"command": %q}`, command)}, false)
		if err != nil {
			log.Fatal(err)
		}
		switch d := policy(context.Background(), call); d.Verdict {
		case tool.Allow:
			fmt.Println("run:", command)
		case tool.Ask:
			fmt.Println("ask:", d.Reason)
		case tool.Deny:
			fmt.Println("deny:", d.Reason)
		}
	}
	// Output:
	// run: go test ./... | tail
	// ask: rm is not known to be harmless
	// ask: ../x is outside the workspace
	// deny: the user's rules forbid "git push"
}
