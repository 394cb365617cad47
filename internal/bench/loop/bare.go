//go:build unix

package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
)

type bareMessage struct {
	Role    string     `json:"role"`
	Content string     `json:"content"`
	Calls   []bareCall `json:"tool_calls,omitempty"`
	CallID  string     `json:"tool_call_id,omitempty"`
}

type bareCall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
}

// bare is a loop on net/http and encoding/json that encodes each message once,
// and has no log, validation, retries or limits.
func bare(ctx context.Context, url string) (t tally, _ error) {
	body := fmt.Appendf(nil, `{"model":"bench","stream":true,"tools":[{"type":"function","function":{"name":%q,"description":%q,"parameters":%s}}],"messages":[{"role":"system","content":%q}`,
		toolName, toolHelp, schemaOf, system)
	add := func(m bareMessage) {
		encoded, _ := json.Marshal(m) // strings only
		body = append(append(body, ','), encoded...)
	}
	add(bareMessage{Role: "user", Content: prompt})
	for {
		req, err := http.NewRequestWithContext(ctx, http.MethodPost, url+"/chat/completions", bytes.NewReader(append(body, "]}"...)))
		if err != nil {
			return t, err
		}
		resp, err := http.DefaultClient.Do(req)
		if err != nil {
			return t, err
		}
		reply, err := readBare(resp.Body, &t)
		if resp.Body.Close(); err != nil || len(reply.Calls) == 0 {
			return t, err
		}
		var in arguments
		if err := json.Unmarshal([]byte(reply.Calls[0].Function.Arguments), &in); err != nil {
			return t, err
		}
		t.calls++
		add(reply)
		add(bareMessage{Role: "tool", CallID: reply.Calls[0].ID, Content: content(in.Path)})
	}
}

func readBare(body io.Reader, t *tally) (bareMessage, error) {
	reply := bareMessage{Role: "assistant"}
	var text strings.Builder
	lines := bufio.NewScanner(body)
	for lines.Scan() {
		data, ok := bytes.CutPrefix(lines.Bytes(), []byte("data: "))
		if !ok || string(data) == "[DONE]" {
			continue
		}
		var chunk struct{ Choices []struct{ Delta bareMessage } }
		if err := json.Unmarshal(data, &chunk); err != nil {
			return reply, err
		}
		for _, c := range chunk.Choices {
			switch d := c.Delta; {
			case d.Content != "":
				t.deltas++
				text.WriteString(d.Content)
			case len(d.Calls) > 0 && reply.Calls == nil:
				reply.Calls = d.Calls
			case len(d.Calls) > 0:
				reply.Calls[0].Function.Arguments += d.Calls[0].Function.Arguments
			}
		}
	}
	reply.Content = text.String()
	return reply, lines.Err()
}
