package otel

import (
	"encoding/json"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"

	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/logjson"
)

// A message and a part have the JSON form that the conventions give them.
type message struct {
	Role   llm.Role `json:"role"`
	Parts  []part   `json:"parts"`
	Finish string   `json:"finish_reason,omitempty"`
}

type part struct {
	Type      string          `json:"type"`
	Content   *string         `json:"content,omitempty"`
	ID        string          `json:"id,omitempty"`
	Name      string          `json:"name,omitempty"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
	Response  *string         `json:"response,omitempty"`
	Modality  string          `json:"modality,omitempty"`
	MediaType string          `json:"mime_type,omitempty"`
}

func inputOf(req *llm.Request) []attribute.KeyValue {
	messages := make([]message, len(req.Messages))
	for i, m := range req.Messages {
		messages[i] = message{Role: m.Role, Parts: partsOf(m)}
	}
	attrs := []attribute.KeyValue{encode(semconv.GenAIInputMessagesKey, messages)}
	if req.System != "" {
		attrs = append(attrs, encode(semconv.GenAISystemInstructionsKey, []part{{Type: "text", Content: &req.System}}))
	}
	return attrs
}

func outputOf(reply *logjson.Reply) attribute.KeyValue {
	return encode(semconv.GenAIOutputMessagesKey, []message{{llm.Assistant, partsOf(reply.Message), finishReason(reply)}})
}

func partsOf(m *llm.Message) []part {
	parts := make([]part, len(m.Parts))
	for i, p := range m.Parts {
		switch {
		case p.File != nil:
			parts[i] = part{Type: "blob", Content: new(string), Modality: modality(p.File), MediaType: p.File.MediaType}
		case p.Call != nil:
			parts[i] = part{Type: "tool_call", ID: p.Call.ID, Name: p.Call.Name}
			if arguments := []byte(p.Call.Arguments); json.Valid(arguments) {
				parts[i].Arguments = arguments
			}
		case p.Result != nil:
			parts[i] = part{Type: "tool_call_response", ID: p.Result.CallID, Response: &p.Result.Text}
		case p.Reasoning:
			parts[i] = part{Type: "reasoning", Content: &p.Text}
		default:
			parts[i] = part{Type: "text", Content: &p.Text}
		}
	}
	return parts
}

func modality(f *llm.File) string {
	switch kind, _, _ := strings.Cut(f.MediaType, "/"); kind {
	case "image", "audio", "video":
		return kind
	}
	return "document"
}

func finishReason(reply *logjson.Reply) string {
	switch {
	case reply.Finish == llm.FinishBlocked:
		return "content_filter"
	case reply.Finish == llm.FinishStop && reply.Message != nil && len(reply.Message.Calls()) > 0:
		return "tool_call"
	}
	return string(reply.Finish)
}

func encode[T message | part](key attribute.Key, list []T) attribute.KeyValue {
	data, _ := json.Marshal(list) // they hold only strings and valid JSON
	return key.String(string(data))
}
