package agenttest_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/hardy/hardy/agent"
	"github.com/hardy/hardy/agent/agenttest"
	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/logjson"
)

func TestGreeter(t *testing.T) {
	greeter := &agent.Agent{Name: "greeter", Instructions: "Greet people by name."}
	agenttest.Snapshot(t, "testdata/greeter.golden", greeter, llm.Text("I am Ada."))
	agenttest.Replay(t, logjson.Dir("testdata"), "greeting", greeter, nil)
}

func Example() {
	t := exampleT{} // in a test, its *testing.T
	greeter := &agent.Agent{Name: "greeter", Instructions: "Greet people by surname."}
	agenttest.Replay(t, logjson.Dir("testdata"), "greeting", greeter, nil)
	// Output:
	// replay of session greeting: at event 3, the prompt or the tools differ (-recorded +now):
	// @@ system
	//   ---- system
	// - Greet people by name.
	// + Greet people by surname.
}

// exampleT prints a failure.
type exampleT struct{ testing.TB }

func (exampleT) Helper()                  {}
func (exampleT) Context() context.Context { return context.Background() }
func (exampleT) Fatalf(format string, args ...any) {
	fmt.Printf(format, args...)
}
