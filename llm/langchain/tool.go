package langchain

import (
	"context"

	"github.com/hardy/hardy/internal/wire"
	"github.com/hardy/hardy/tool"
)

// A TextTool has the methods of langchaingo's tools.Tool, so any of those is
// one. Naming that type would add a Starlark interpreter to every user's build.
type TextTool interface {
	Name() string
	Description() string
	Call(ctx context.Context, input string) (string, error)
}

// Tool returns t as a tool with one argument, the string "input". Characters
// of its name that providers refuse, such as spaces, are replaced. The options
// are those of [tool.New].
func Tool(t TextTool, opts ...tool.Option) tool.Tool {
	type arguments struct {
		Input string `json:"input" jsonschema:"description=The input that the tool's description asks for"`
	}
	return tool.New(wire.Name(t.Name()), t.Description(), func(ctx context.Context, a arguments) (string, error) {
		return t.Call(ctx, a.Input)
	}, opts...)
}
