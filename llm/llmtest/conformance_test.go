package llmtest_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/llm/anthropic"
	"github.com/hardy/hardy/llm/gemini"
	"github.com/hardy/hardy/llm/llmtest"
	"github.com/hardy/hardy/llm/openai"
)

var protocols = []llmtest.Protocol{llmtest.Chat, llmtest.Responses, llmtest.Anthropic, llmtest.Gemini}

// client returns the wire client for a protocol.
func client(p llmtest.Protocol, url string, window int) llm.Model {
	switch p {
	case llmtest.Responses:
		return &openai.Responses{Name: "test", BaseURL: url, Window: window}
	case llmtest.Anthropic:
		return &anthropic.Model{Name: "test", BaseURL: url, Window: window}
	case llmtest.Gemini:
		return &gemini.Model{Name: "gemini-3-test", BaseURL: url, Window: window}
	}
	return &openai.Chat{Name: "test", BaseURL: url, Window: window}
}

// serve starts a server that must receive no malformed request.
func serve(t *testing.T, m llm.Model) *llmtest.Server {
	server := llmtest.NewServer(m)
	t.Cleanup(func() {
		server.Close()
		if err := server.Err(); err != nil {
			t.Error(err)
		}
	})
	return server
}

func ExampleTestModel() {
	server := llmtest.NewServer(llmtest.Obedient())
	defer server.Close()

	model := &openai.Chat{Name: "test", BaseURL: server.URL}
	fmt.Println(llmtest.TestModel(context.Background(), model))
	// Output: <nil>
}

func TestClientsConform(t *testing.T) {
	for _, p := range protocols {
		t.Run(string(p), func(t *testing.T) {
			server := serve(t, llmtest.Obedient())
			if err := llmtest.TestModel(t.Context(), client(p, server.URL, 8192)); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestPlainProviderSaysWhatItLacks(t *testing.T) {
	plain := llmtest.Obedient()
	err := llmtest.TestModel(t.Context(), plain)
	for _, f := range []llmtest.Feature{llmtest.Streaming, llmtest.Usage, llmtest.CallIDs} {
		if err == nil || !strings.Contains(err.Error(), "lacks llmtest."+string(f)) {
			t.Errorf("the error does not suggest %s: %v", f, err)
		}
	}
	if err := llmtest.TestModel(t.Context(), plain, llmtest.Streaming, llmtest.Usage, llmtest.CallIDs); err != nil {
		t.Error(err)
	}
}

type generateFunc func(context.Context, *llm.Request) (*llm.Response, error)

func (generateFunc) Info() llm.Info { return llm.Info{Name: "broken", Window: 8192} }

func (f generateFunc) Generate(ctx context.Context, req *llm.Request) (*llm.Response, error) {
	return f(ctx, req)
}

func TestBrokenProvidersFail(t *testing.T) {
	good := func(ctx context.Context, req *llm.Request) (*llm.Response, error) {
		return llm.Generate(ctx, llmtest.Obedient(), req)
	}
	sending := func(edit func(*llm.Request)) generateFunc {
		return func(ctx context.Context, req *llm.Request) (*llm.Response, error) {
			own := *req
			edit(&own)
			return good(ctx, &own)
		}
	}
	returning := func(edit func(*llm.Response)) generateFunc {
		return func(ctx context.Context, req *llm.Request) (*llm.Response, error) {
			resp, err := good(ctx, req)
			if err == nil {
				edit(resp)
			}
			return resp, err
		}
	}
	if err := llmtest.TestModel(t.Context(), generateFunc(good)); err != nil {
		t.Fatalf("before it is broken: %v", err)
	}
	for want, broken := range map[string]generateFunc{
		"history:":      sending(func(r *llm.Request) { r.System = "" }),
		"tool choice:":  sending(func(r *llm.Request) { r.ToolChoice = "" }),
		"output limit:": returning(func(r *llm.Response) { r.Finish = llm.FinishStop }),
		"usage:":        returning(func(r *llm.Response) { r.Usage.Output = 0 }),
		"it streamed":   returning(func(r *llm.Response) { r.Message.Parts = append(r.Message.Parts, llm.Text("!")) }),
		"parallel calls:": returning(func(r *llm.Response) {
			r.Message.Parts = r.Message.Parts[:min(3, len(r.Message.Parts))]
		}),
		"empty or repeated": returning(func(r *llm.Response) {
			for _, p := range r.Message.Parts {
				if p.Call != nil {
					p.Call.ID = "same"
				}
			}
		}),
		"PDF:": sending(func(r *llm.Request) { // dropping a file is wrong even for one that lacks it
			parts := slices.DeleteFunc(slices.Clone(r.Messages[0].Parts), func(p llm.Part) bool { return p.File != nil })
			r.Messages = append([]*llm.Message{{Role: llm.User, Parts: parts}}, r.Messages[1:]...)
		}),
		"modified the request": sending(func(r *llm.Request) { r.Messages[0].Parts[0].Text += " " }),
		"cancellation:": func(ctx context.Context, req *llm.Request) (*llm.Response, error) {
			return good(context.WithoutCancel(ctx), req)
		},
		"overflow:": func(ctx context.Context, req *llm.Request) (*llm.Response, error) {
			resp, err := good(ctx, req)
			if llm.KindOf(err) != "" {
				return nil, errors.New("something went wrong")
			}
			return resp, err
		},
		"neither a message": func(context.Context, *llm.Request) (*llm.Response, error) { return nil, nil },
	} {
		if err := llmtest.TestModel(t.Context(), broken, llmtest.PDFs); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want a failure with %q, got: %v", want, err)
		}
	}
}
