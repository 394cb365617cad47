package mcp

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/tool"
)

// Serve offers tools over the stdio transport, usually on os.Stdin and
// os.Stdout, until in ends or ctx is done. It closes in.
//
// Calls go through [tool.Run]. Asking a person is the client's job, so no
// policy applies, and a tool that needs a confirmation or an answer fails.
func Serve(ctx context.Context, name string, tools []tool.Tool, in io.ReadCloser, out io.Writer) error {
	server, err := newServer(name, tools)
	if err != nil {
		in.Close()
		return err
	}
	return server.Run(ctx, &sdk.IOTransport{Reader: in, Writer: leftOpen{out}})
}

type leftOpen struct{ io.Writer }

func (leftOpen) Close() error { return nil }

// Handler offers tools over streamable HTTP, as [Serve] does over stdio. It
// keeps no sessions and refuses cross-origin requests from browsers. It does
// not authenticate: wrap it in a handler that does.
func Handler(name string, tools []tool.Tool) (http.Handler, error) {
	server, err := newServer(name, tools)
	if err != nil {
		return nil, err
	}
	h := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server },
		&sdk.StreamableHTTPOptions{Stateless: true, PropagateRequestCancellation: true})
	return http.NewCrossOriginProtection().Handler(h), nil
}

func newServer(name string, tools []tool.Tool) (server *sdk.Server, err error) {
	defer func() {
		if v := recover(); v != nil { // the SDK's way to refuse a tool
			server, err = nil, fmt.Errorf("%v", v)
		}
	}()
	server = sdk.NewServer(&sdk.Implementation{Name: name, Version: version()},
		&sdk.ServerOptions{Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}}})
	var alone sync.RWMutex // held by a call that has not promised to be Parallel
	seen := map[string]bool{}
	for i, told := range tool.Specs(tools) {
		spec := tools[i].Spec()
		if spec.Err != nil {
			return nil, spec.Err
		}
		if seen[spec.Name] {
			return nil, fmt.Errorf("two tools are named %q", spec.Name)
		}
		seen[spec.Name] = true
		if spec.EffectsOf != nil {
			spec.Effects = 0
		}
		lock := sync.Locker(&alone)
		if spec.Effects.Has(tool.Parallel) {
			lock = alone.RLocker()
		}
		server.AddTool(&sdk.Tool{
			Name:        told.Name,
			Description: told.Description,
			InputSchema: told.Schema,
			Annotations: &sdk.ToolAnnotations{
				ReadOnlyHint:   spec.Effects.Has(tool.ReadOnly),
				IdempotentHint: spec.Effects.Has(tool.Repeatable),
			},
		}, func(ctx context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			lock.Lock()
			defer lock.Unlock()
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			call := llm.Call{Name: spec.Name, Arguments: cmp.Or(string(req.Params.Arguments), "{}")}
			return fromResult(tool.Run(ctx, tools[i:i+1], call, llm.FinishStop)), nil
		})
	}
	return server, nil
}

func fromResult(r llm.Result) *sdk.CallToolResult {
	res := &sdk.CallToolResult{IsError: r.Error}
	if r.Text != "" || len(r.Files) == 0 {
		res.Content = append(res.Content, &sdk.TextContent{Text: r.Text})
	}
	for _, f := range r.Files {
		if strings.HasPrefix(f.MediaType, "image/") {
			res.Content = append(res.Content, &sdk.ImageContent{MIMEType: f.MediaType, Data: f.Data})
			continue
		}
		res.Content = append(res.Content, &sdk.EmbeddedResource{Resource: &sdk.ResourceContents{
			URI: "attachment:///" + url.PathEscape(cmp.Or(f.Name, "file")), MIMEType: f.MediaType, Blob: f.Data,
		}})
	}
	return res
}
