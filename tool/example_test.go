package tool_test

import (
	"context"
	"fmt"

	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/tool"
)

func Example() {
	type query struct {
		City string `json:"city" jsonschema:"description=A city, with its country if need be"`
		Unit string `json:"unit" jsonschema:"enum=celsius,enum=fahrenheit,default=celsius"`
		Days int    `json:"days" jsonschema:"minimum=1,maximum=7,default=1"`
	}
	forecast := tool.New("forecast", "Get the weather forecast.",
		func(_ context.Context, q query) (string, error) {
			return fmt.Sprintf("%s, %d days: 12 degrees %s", q.City, q.Days, q.Unit), nil
		}, tool.ReadOnly)

	tools := []tool.Tool{forecast}
	for _, arguments := range []string{
		`{"City": "Oslo", "days": "3"}`,
		`{"town": "Oslo", "days": 30}`,
	} {
		call := llm.Call{ID: "1", Name: "forecast", Arguments: arguments}
		fmt.Println(tool.Run(context.Background(), tools, call, llm.FinishStop).Text)
	}
	// Output:
	// Oslo, 3 days: 12 degrees celsius
	//
	// The call was adjusted to fit the tool: City is spelled city; days was sent as a string, not as a number.
	// Invalid arguments:
	// - town: unknown argument; the known ones are city, unit, days
	// - city: missing, want a string
	// - days: got 30, want an integer, at least 1, at most 7
	// The tool was not run. Correct them and call forecast again.
}
