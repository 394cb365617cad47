package connect_test

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/hardy/hardy/agent"
	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/llm/connect"
	"github.com/hardy/hardy/llm/llmtest"
	"github.com/hardy/hardy/tool"
)

// TestLlamaCpp needs a llama.cpp server; docs/providers.md says how to start one.
func TestLlamaCpp(t *testing.T) {
	base := os.Getenv("HARDY_TEST_LLAMACPP_URL")
	if base == "" {
		t.Skip("no llama.cpp server: HARDY_TEST_LLAMACPP_URL is not set")
	}
	base = strings.TrimSuffix(strings.TrimRight(base, "/"), "/v1") + "/v1"
	open := func(t *testing.T, provider string, window int) llm.Model {
		m, err := connect.Open(t.Context(), provider+"/tiny", &connect.Options{BaseURL: base, Window: window, Getenv: env()})
		if err != nil {
			t.Fatal(err)
		}
		return m
	}
	window := open(t, "llamacpp", 0).Info().Window
	if window == 0 {
		t.Fatalf("the server at %s did not report its window", base)
	}
	for protocol, provider := range map[llmtest.Protocol]string{llmtest.Chat: "llamacpp", llmtest.Responses: "openai", llmtest.Anthropic: "anthropic"} {
		t.Run(string(protocol), func(t *testing.T) {
			m := open(t, provider, window)
			if got := exercise(t, llm.Retry{Model: m, Attempts: 1}); got != window {
				t.Errorf("the overflow names a window of %d, not %d", got, window)
			}
			// The server closes a connection just after a stream, when the next call may have taken it.
			for i := range 30 {
				if _, err := m.Generate(t.Context(), hello()); err != nil {
					t.Fatalf("call %d in a row: %v", i+1, err)
				}
			}
		})
	}
}

// TestLive spends money: it calls each vendor whose key is set, or the one
// model that HARDY_TEST_MODEL names.
func TestLive(t *testing.T) {
	if os.Getenv("HARDY_TEST_LIVE") != "1" {
		t.Skip("live vendors are called only if HARDY_TEST_LIVE=1")
	}
	names := map[string]bool{}
	for _, variable := range connect.KeyVariables() {
		if name, err := connect.Default(env(variable, os.Getenv(variable))); err == nil {
			names[name] = true
		}
	}
	if name := os.Getenv("HARDY_TEST_MODEL"); name != "" {
		names = map[string]bool{name: true}
	}
	if len(names) == 0 {
		t.Skip("no vendor's key is set")
	}
	for name := range names {
		t.Run(name, func(t *testing.T) {
			m, err := connect.Open(t.Context(), name, nil)
			if err != nil {
				t.Fatal(err)
			}
			exercise(t, llm.Retry{Model: m})
		})
	}
}

// exercise runs a tool call, a second turn and an overflow, and returns the
// window that the overflow named. It asks nothing of the model's judgement.
func exercise(t *testing.T, m llm.Model) (window int) {
	type place struct {
		City string `json:"city" jsonschema:"enum=Oslo,enum=Lima"`
	}
	runs := 0
	weather := tool.New("weather", "Returns the weather in a city.", func(context.Context, place) (string, error) {
		runs++
		return "Sunny.", nil
	})
	runner := &agent.Runner{Agent: &agent.Agent{
		Model: m, Instructions: "Be brief.", Tools: []tool.Tool{weather},
		Options: llm.Options{ToolChoice: llm.AnyTool, MaxOutput: 2000},
	}}
	session, err := runner.Open(t.Context(), "", nil)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	for turn, prompt := range []string{"What is the weather in Oslo?", "And in Lima?"} {
		result, err := session.Run(t.Context(), llm.Text(prompt))
		if err != nil {
			t.Fatal(err)
		}
		if runs <= turn || result.Text == "" || result.Usage.Estimated || result.Usage.Output == 0 {
			t.Errorf("turn %d: %d runs of the tool, the answer %q, usage %+v", turn+1, runs, result.Text, result.Usage)
		}
	}

	if m.Info().Window == 0 {
		t.Skip("the window is unknown, so it cannot be overflowed")
	}
	long := hello()
	long.Messages[0].Parts[0].Text = strings.Repeat("a 1 ", m.Info().Window)
	_, err = m.Generate(t.Context(), long)
	e, ok := errors.AsType[*llm.Error](err)
	if !ok || e.Kind != llm.Overflow {
		t.Fatalf("a prompt over the window: got %v, want an overflow", err)
	}
	return e.Window
}
