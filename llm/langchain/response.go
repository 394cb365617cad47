package langchain

import (
	"cmp"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"net/url"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tmc/langchaingo/llms"

	"github.com/hardy/hardy/internal/wire"
	"github.com/hardy/hardy/llm"
)

func (c client) response(got *llms.ContentResponse, streamed bool) (*llm.Response, error) {
	if got == nil || len(got.Choices) == 0 || got.Choices[0] == nil {
		return nil, &llm.Error{Kind: llm.Transient, Message: "the reply has no choices"}
	}
	first := got.Choices[0]
	if streamed && c == openai && first.StopReason == "" {
		// The client takes a broken stream, or one with an error, for a whole one.
		return nil, &llm.Error{Kind: llm.Transient, Message: "the stream ended early"}
	}
	// Choices are alternatives, except where each is a block of one reply.
	blocks := got.Choices[:1]
	if c == anthropic || c == bedrock {
		blocks = got.Choices
	}
	var parts []llm.Part
	for _, b := range blocks {
		thought, _ := b.GenerationInfo["ThinkingContent"].(string)
		if strings.Contains(b.Content, thought) {
			thought = "" // it was only quoted from the text
		}
		if thought = cmp.Or(b.ReasoningContent, thought); thought != "" {
			parts = append(parts, llm.Part{Text: thought, Reasoning: true})
		}
		if b.Content != "" {
			parts = append(parts, llm.Text(b.Content))
		}
		for _, call := range b.ToolCalls {
			if f := call.FunctionCall; f != nil {
				parts = append(parts, wire.Call(call.ID, f.Name, f.Arguments))
			}
		}
		if f := b.FuncCall; f != nil && len(b.ToolCalls) == 0 {
			parts = append(parts, wire.Call("", f.Name, f.Arguments))
		}
	}
	return wire.Reply(parts, finish(first.StopReason), usage(first.GenerationInfo)), nil
}

func finish(reason string) llm.Finish {
	switch strings.TrimPrefix(strings.ToLower(strings.ReplaceAll(reason, "_", "")), "finishreason") {
	case "length", "modellength", "maxtokens", "modelcontextwindowexceeded":
		return llm.FinishLength
	case "contentfilter", "contentfiltered", "refusal", "safety", "recitation":
		return llm.FinishBlocked
	}
	return llm.FinishStop
}

// usage reads the counts, to which each client gives its own names and types.
func usage(info map[string]any) llm.Usage {
	count := func(names ...string) int {
		for _, name := range names {
			switch v := reflect.ValueOf(info[name]); {
			case v.CanInt() && v.Int() > 0:
				return int(v.Int())
			case v.CanFloat() && v.Float() > 0:
				return int(v.Float())
			}
		}
		return 0
	}
	u := llm.Usage{
		Input:      count("InputTokens", "input_tokens"),
		CacheRead:  count("PromptCachedTokens", "CacheReadInputTokens"),
		CacheWrite: count("CacheCreationInputTokens"),
		Output:     count("CompletionTokens", "OutputTokens", "output_tokens"),
		Reasoning:  count("ReasoningTokens"),
	}
	if prompt := count("PromptTokens"); prompt > 0 { // with what was cached
		u.Input = max(0, prompt-u.CacheRead)
		u.Output = max(u.Output, count("TotalTokens")-prompt)
	}
	return u
}

var (
	statusPattern = regexp.MustCompile(`(?i)(?:status ?code|status|error|http)[: ]+([45]\d\d)\b`)

	// outagePattern matches failures that the clients reduce to text.
	outagePattern = regexp.MustCompile(`(?i)\bEOF\b|network error|timeout|connection re|error event|no response|empty response|overloaded|unavailable`)

	// codeStatus gives a status for a client that returns an [llms.Error].
	codeStatus = map[llms.ErrorCode]int{
		llms.ErrCodeAuthentication:      http.StatusUnauthorized,
		llms.ErrCodeQuotaExceeded:       http.StatusPaymentRequired,
		llms.ErrCodeTimeout:             http.StatusRequestTimeout,
		llms.ErrCodeTokenLimit:          http.StatusRequestEntityTooLarge,
		llms.ErrCodeRateLimit:           http.StatusTooManyRequests,
		llms.ErrCodeProviderUnavailable: http.StatusServiceUnavailable,
	}
)

// failure classifies a client's error by the status and the words in its text.
func (c client) failure(err error) error {
	if u, ok := errors.AsType[*url.Error](err); ok {
		return &llm.Error{Kind: llm.Transient, Err: u.Err} // the URL may hold a key
	}
	text, reported := err.Error(), 0
	if m := statusPattern.FindStringSubmatch(text); m != nil {
		reported, _ = strconv.Atoi(m[1])
	}
	status := reported
	if e, ok := errors.AsType[*llms.Error](err); ok {
		status = cmp.Or(status, codeStatus[e.Code])
	}
	if _, ok := errors.AsType[net.Error](err); ok || outagePattern.MatchString(text) {
		status = cmp.Or(status, http.StatusServiceUnavailable)
	}
	event, _ := json.Marshal(map[string]any{"message": text, "code": cmp.Or(status, http.StatusBadRequest)})
	e, _ := errors.AsType[*llm.Error](wire.Failure(gjson.ParseBytes(event)))
	e.Status, e.Message, e.Err = reported, "", err
	switch {
	case e.Kind == llm.Auth: // the text may quote the key, which is unknown here
		e.Message, e.Err = "the provider refused the key", nil
	case c == openai && strings.Contains(text, "exceeded your current quota") && e.RetryAfter == 0:
		e.Kind = llm.Quota // the client drops the code that says so
	}
	return e
}
