package anthropic

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hardy/hardy/internal/wire"
	"github.com/hardy/hardy/llm"
)

var turns = wire.NewTurns(`{"role":"user","content":[`, `{"role":"assistant","content":[`,
	`{"type":"text","text":"`+wire.Bridge+`"}`, false)

// body encodes a request. With resume, the model continues the last message.
func (m *Model) body(req *llm.Request, origin string, resume bool) (wire.Body, error) {
	var control json.RawMessage
	var marker []byte
	if !m.NoCache {
		control = json.RawMessage(`{"type":"ephemeral"}`)
		if m.CacheHour {
			control = json.RawMessage(`{"type":"ephemeral","ttl":"1h"}`)
		}
		marker = append([]byte(`,"cache_control":`), control...)
	}
	fields, err := m.fields(req, origin, control)
	if err != nil {
		return nil, err
	}
	body, err := wire.NewBody(fields, m.Extra, "messages", len(req.Messages))
	if err != nil {
		return nil, err
	}
	encoded, err := req.Cache.Encode(origin, req.Messages, func(m *llm.Message) ([]byte, error) {
		list, err := blocks(m.Role, m.Parts, origin)
		if err != nil {
			return nil, err
		}
		return wire.List(list)
	})
	if err != nil {
		return nil, err
	}
	return turns.Append(body, req.Messages, encoded, marker, resume), nil
}

func (m *Model) fields(req *llm.Request, origin string, cacheControl json.RawMessage) (wire.Object, error) {
	v := version(m.Name)
	limit := m.limit(req, v)
	f := wire.Object{"model": m.Name, "stream": true, "max_tokens": limit}

	tools, choice, err := toolbox(req)
	if err != nil {
		return nil, err
	}
	var lastFixed wire.Object // the cached prefix is tools, then system
	if len(tools) > 0 {
		f["tools"], lastFixed = tools, tools[len(tools)-1]
	}
	if choice != nil {
		f["tool_choice"] = choice
	}
	if strings.TrimSpace(req.System) != "" {
		lastFixed = wire.Object{"type": "text", "text": req.System}
		f["system"] = []wire.Object{lastFixed}
	}
	if lastFixed != nil && cacheControl != nil {
		lastFixed["cache_control"] = cacheControl
	}

	// A model cannot think when it is forced to call a tool.
	think := req.Effort != "" && req.Effort != llm.EffortNone && (choice == nil || choice["type"] == "none")
	output := wire.Object{}
	switch {
	case v >= 406 && req.Effort == llm.EffortNone:
		if v >= 500 { // these think unasked, and some cannot stop
			output["effort"] = llm.EffortLow
		}
	case v >= 406 && req.Effort != "":
		output["effort"] = req.Effort
		if think {
			f["thinking"] = wire.Object{"type": "adaptive"}
		}
	case think && limit > minBudget && !midTurnWithoutThinking(req.Messages, origin):
		f["thinking"] = wire.Object{"type": "enabled", "budget_tokens": budget(req.Effort, limit)}
	}
	if req.Temperature != nil && f["thinking"] == nil { // the two exclude each other
		f["temperature"] = *req.Temperature
	}
	if v >= 405 && wire.Strict(req.Schema) {
		output["format"] = wire.Object{"type": "json_schema", "schema": req.Schema}
	}
	if len(output) > 0 {
		f["output_config"] = output
	}
	return f, nil
}

var versionPattern = regexp.MustCompile(`claude-(?:[a-z]+-)?(\d)(?:[-.](\d\d?))?\b`)

// version returns 405 for Claude 4.5, and 0 for a model that is not Claude.
// A Claude without a number is taken to be recent.
func version(name string) int {
	m := versionPattern.FindStringSubmatch(name)
	switch {
	case m != nil:
		major, _ := strconv.Atoi(m[1])
		minor, _ := strconv.Atoi(m[2])
		return major*100 + minor
	case strings.Contains(name, "claude-"):
		return 500
	}
	return 0
}

// limit returns max_tokens, which is mandatory. The default stays well below
// what new models allow, because it must fit in the window beside the prompt.
func (m *Model) limit(req *llm.Request, version int) int {
	switch n := wire.Limit(req, m.MaxOutput); {
	case n > 0:
		return n
	case m.MaxOutput > 0 || version >= 307:
		return min(cmp.Or(m.MaxOutput, 32000), 32000)
	case version == 300:
		return 4096
	}
	return 8192
}

const minBudget = 1024

// budget returns the tokens to think with, leaving room for the answer.
func budget(effort llm.Effort, limit int) int {
	n := 16384
	switch effort {
	case "minimal":
		n = minBudget
	case llm.EffortLow:
		n = 2048
	case llm.EffortMedium:
		n = 8192
	}
	return max(minBudget, min(n, limit*3/4))
}

// midTurnWithoutThinking reports whether the history ends in a run of calls
// that holds none of this model's thinking, as after a switch of model. Models
// that take a budget refuse to start thinking there.
func midTurnWithoutThinking(messages []*llm.Message, origin string) (mid bool) {
	for _, m := range slices.Backward(messages) {
		if m.Role != llm.Assistant {
			continue
		}
		if !slices.ContainsFunc(m.Parts, func(p llm.Part) bool { return p.Call != nil }) {
			break
		}
		if m.Parts[0].Reasoning && wire.Signed(m.Parts[0], origin) != "" {
			return false
		}
		mid = true
	}
	return mid
}

// toolbox returns the tools and the choice among them. Some servers refuse a
// history with calls unless tools are defined, so if none is on offer it
// declares those that were called and forbids their use.
func toolbox(req *llm.Request) (tools []wire.Object, choice wire.Object, err error) {
	specs, want := req.Tools, req.ToolChoice
	if len(specs) == 0 {
		specs, want = called(req.Messages), llm.NoTool
	}
	for _, spec := range specs {
		tool, err := wire.Tool(spec, "input_schema")
		if err != nil {
			return nil, nil, err
		}
		tools = append(tools, tool)
	}
	switch {
	case len(tools) == 0 || want == "":
	case want == llm.AnyTool:
		choice = wire.Object{"type": "any"}
	case want == llm.NoTool:
		choice = wire.Object{"type": "none"}
	default:
		choice = wire.Object{"type": "tool", "name": want}
	}
	return tools, choice, nil
}

func called(messages []*llm.Message) (specs []llm.ToolSpec) {
	for _, m := range messages {
		for _, call := range m.Calls() {
			name := wire.Name(call.Name)
			if !slices.ContainsFunc(specs, func(t llm.ToolSpec) bool { return t.Name == name }) {
				specs = append(specs, llm.ToolSpec{Name: name})
			}
		}
	}
	return specs
}

// blocks returns the content blocks for parts. It leaves out what the server
// refuses: blank text, and thinking that is foreign, unsigned or last.
func blocks(role llm.Role, parts []llm.Part, origin string) ([]wire.Object, error) {
	var list []wire.Object
	for _, p := range parts {
		var block wire.Object
		var err error
		switch {
		case p.File != nil && role == llm.Assistant:
			err = wire.Invalid("the Messages API cannot send a file in an assistant message")
		case p.File != nil:
			block, err = fileBlock(p.File)
		case p.Result != nil:
			block, err = resultBlock(p.Result)
		case p.Call != nil:
			block = wire.Object{
				"type": "tool_use", "id": wire.ID(p.Call.ID), "name": wire.Name(p.Call.Name),
				"input": json.RawMessage(cmp.Or(p.Call.Arguments, "{}")),
			}
		case p.Reasoning:
			block = signedBlock(p.Text, wire.Signed(p, origin))
		case strings.TrimSpace(p.Text) != "":
			block = wire.Object{"type": "text", "text": p.Text}
		}
		if err != nil {
			return nil, err
		}
		if block != nil {
			list = append(list, block)
		}
	}
	for ; len(list) > 0; list = list[:len(list)-1] {
		if kind := list[len(list)-1]["type"]; kind != "thinking" && kind != "redacted_thinking" {
			break
		}
	}
	return list, nil
}

// signedBlock undoes [block.part]: data is a signature, or a whole block.
func signedBlock(text, data string) wire.Object {
	if data == "" {
		return nil
	}
	var members map[string]json.RawMessage
	if json.Unmarshal([]byte(data), &members) != nil || members == nil {
		return wire.Object{"type": "thinking", "thinking": text, "signature": data}
	}
	block := wire.Object{}
	for name, v := range members {
		block[name] = v
	}
	block["type"] = strings.Trim(string(members["type"]), `"`)
	return block
}

func fileBlock(f *llm.File) (wire.Object, error) {
	image, err := wire.IsImage(f)
	block := wire.Object{"type": "image", "source": wire.Object{"type": "base64", "media_type": f.MediaType, "data": f.Data}}
	if !image {
		block["type"] = "document"
		if f.Name != "" {
			block["title"] = f.Name
		}
	}
	return block, err
}

func resultBlock(r *llm.Result) (wire.Object, error) {
	parts := wire.Parts(r)
	block := wire.Object{"type": "tool_result", "tool_use_id": wire.ID(r.CallID)}
	if r.Error {
		block["is_error"] = true
		if strings.TrimSpace(r.Text) == "" { // an error may not be empty
			parts[0].Text = "The call failed."
		}
	}
	content, err := blocks(llm.Tool, parts, "")
	if len(content) > 0 {
		block["content"] = content
	}
	return block, err
}
