//go:build unix

package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"

	"charm.land/fantasy"
	"charm.land/fantasy/providers/openaicompat"
	einoopenai "github.com/cloudwego/eino-ext/components/model/openai"
	einotool "github.com/cloudwego/eino/components/tool"
	"github.com/cloudwego/eino/components/tool/utils"
	"github.com/cloudwego/eino/compose"
	"github.com/cloudwego/eino/flow/agent/react"
	"github.com/cloudwego/eino/schema"
	"github.com/tmc/langchaingo/llms"
	lcopenai "github.com/tmc/langchaingo/llms/openai"
)

func withFantasy(ctx context.Context, url string) (t tally, _ error) {
	provider, err := openaicompat.New(openaicompat.WithBaseURL(url), openaicompat.WithAPIKey("key"))
	if err != nil {
		return t, err
	}
	model, err := provider.LanguageModel(ctx, "bench")
	if err != nil {
		return t, err
	}
	read := fantasy.NewAgentTool(toolName, toolHelp, func(_ context.Context, in arguments, _ fantasy.ToolCall) (fantasy.ToolResponse, error) {
		t.calls++
		return fantasy.NewTextResponse(content(in.Path)), nil
	})
	_, err = fantasy.NewAgent(model, fantasy.WithSystemPrompt(system), fantasy.WithTools(read)).Stream(ctx, fantasy.AgentStreamCall{
		Prompt:      prompt,
		OnTextDelta: func(_, _ string) error { t.deltas++; return nil },
	})
	return t, err
}

func withEino(ctx context.Context, url string) (t tally, _ error) {
	model, err := einoopenai.NewChatModel(ctx, &einoopenai.ChatModelConfig{BaseURL: url, APIKey: "key", Model: "bench"})
	if err != nil {
		return t, err
	}
	read, err := utils.InferTool(toolName, toolHelp, func(_ context.Context, in arguments) (string, error) {
		t.calls++
		return content(in.Path), nil
	})
	if err != nil {
		return t, err
	}
	// drain sees a reply's deltas. Its default would take text for the end of the run.
	drain := func(_ context.Context, stream *schema.StreamReader[*schema.Message]) (calls bool, _ error) {
		defer stream.Close()
		for {
			m, err := stream.Recv()
			if errors.Is(err, io.EOF) {
				return calls, nil
			}
			if err != nil {
				return false, err
			}
			if calls = calls || len(m.ToolCalls) > 0; m.Content != "" {
				t.deltas++
			}
		}
	}
	a, err := react.NewAgent(ctx, &react.AgentConfig{
		ToolCallingModel: model, MaxStep: 1000, StreamToolCallChecker: drain,
		ToolsConfig: compose.ToolsNodeConfig{Tools: []einotool.BaseTool{read}},
	})
	if err != nil {
		return t, err
	}
	answer, err := a.Stream(ctx, []*schema.Message{schema.SystemMessage(system), schema.UserMessage(prompt)})
	if err == nil {
		answer.Close()
	}
	return t, err
}

// withLangchain is the loop that langchaingo's own tool-calling examples write
// by hand, which is lighter than its agent executor.
func withLangchain(ctx context.Context, url string) (t tally, _ error) {
	model, err := lcopenai.New(lcopenai.WithBaseURL(url), lcopenai.WithToken("key"), lcopenai.WithModel("bench"))
	if err != nil {
		return t, err
	}
	tools := llms.WithTools([]llms.Tool{{Type: "function", Function: &llms.FunctionDefinition{Name: toolName, Description: toolHelp, Parameters: json.RawMessage(schemaOf)}}})
	onDelta := llms.WithStreamingFunc(func(_ context.Context, chunk []byte) error {
		if string(chunk) == "word " {
			t.deltas++
		}
		return nil
	})
	history := []llms.MessageContent{llms.TextParts(llms.ChatMessageTypeSystem, system), llms.TextParts(llms.ChatMessageTypeHuman, prompt)}
	for {
		resp, err := model.GenerateContent(ctx, history, tools, onDelta)
		if err != nil || len(resp.Choices[0].ToolCalls) == 0 {
			return t, err
		}
		call := resp.Choices[0].ToolCalls[0]
		var in arguments
		if err := json.Unmarshal([]byte(call.FunctionCall.Arguments), &in); err != nil {
			return t, err
		}
		t.calls++
		history = append(history,
			llms.MessageContent{Role: llms.ChatMessageTypeAI, Parts: []llms.ContentPart{llms.TextPart(resp.Choices[0].Content), call}},
			llms.MessageContent{Role: llms.ChatMessageTypeTool, Parts: []llms.ContentPart{llms.ToolCallResponse{ToolCallID: call.ID, Name: toolName, Content: content(in.Path)}}})
	}
}
