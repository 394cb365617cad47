package openai

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hardy/hardy/internal/wire"
	"github.com/hardy/hardy/llm"
)

// A chatEncoder writes requests for one model on one kind of server.
type chatEncoder struct {
	Quirks
	origin string
	google bool // the server demands a signature on each step's first call
}

func (e chatEncoder) body(c *Chat, req *llm.Request) (wire.Body, error) {
	fields, err := e.fields(c, req)
	if err != nil {
		return nil, err
	}
	body, err := wire.NewBody(fields, c.Extra, "messages", len(req.Messages))
	if err != nil {
		return nil, err
	}
	encoded, err := req.Cache.Encode(fmt.Sprint(e), req.Messages, e.message)
	if err != nil {
		return nil, err
	}

	h := chatHistory{body: body, alternate: e.Alternate}
	previous, newest := -1, -1
	if req.System != "" {
		system := wire.Object{"role": "system", "content": req.System}
		if e.CacheMarkers {
			system["content"] = []wire.Object{{"type": "text", "text": req.System, "cache_control": wire.Object{"type": "ephemeral"}}}
		}
		b, err := wire.Marshal(system)
		if err != nil {
			return nil, err
		}
		h.add("system", b)
	}
	if e.CacheMarkers {
		previous, newest = wire.Breakpoints(req.Messages)
	}
	for i, m := range req.Messages {
		h.message(m.Role, encoded[i], i == previous || i == newest)
	}
	return h.end(), nil
}

func (e chatEncoder) fields(c *Chat, req *llm.Request) (wire.Object, error) {
	f := wire.Object{"model": c.Name, "stream": true}
	if !e.NoStreamOptions {
		f["stream_options"] = wire.Object{"include_usage": true}
	}
	if n := wire.Limit(req, c.MaxOutput); n > 0 {
		f[cmp.Or(e.MaxOutputField, "max_tokens")] = n
	}
	if req.Temperature != nil {
		f["temperature"] = *req.Temperature
	}
	if req.Effort != "" && e.NestedEffort {
		f["reasoning"] = wire.Object{"effort": req.Effort}
	} else if req.Effort != "" {
		f["reasoning_effort"] = req.Effort
	}
	if e.CacheKey && req.Session != "" {
		f["prompt_cache_key"] = cacheKey(req.Session)
	}
	if len(req.Schema) > 0 && (e.SchemaWithTools || e.Schema && len(req.Tools) == 0) {
		f["response_format"] = wire.Object{"type": "json_schema", "json_schema": wire.Object{
			"name": "reply", "schema": req.Schema, "strict": wire.Strict(req.Schema),
		}}
	}
	if len(req.Tools) == 0 {
		return f, nil
	}
	tools := make([]wire.Object, len(req.Tools))
	for i, t := range req.Tools {
		function, err := wire.Tool(t, "parameters")
		if err != nil {
			return nil, err
		}
		tools[i] = wire.Object{"type": "function", "function": function}
	}
	f["tools"] = tools
	if req.ToolChoice != "" {
		f["tool_choice"] = toolChoice(req.ToolChoice, wire.Object{"type": "function", "function": wire.Object{"name": req.ToolChoice}})
	}
	return f, nil
}

// message encodes m for the cache, in the form that [chatHistory.message] takes.
func (e chatEncoder) message(m *llm.Message) ([]byte, error) {
	switch m.Role {
	case llm.Assistant:
		return e.assistant(m)
	case llm.Tool:
		return e.results(m)
	}
	return e.content(m.Parts)
}

// content encodes what a user says: as a string, which every server takes, or
// else as a list of blocks.
func (e chatEncoder) content(parts []llm.Part) ([]byte, error) {
	var blocks []wire.Object
	var texts []string
	for _, p := range parts {
		if p.File == nil {
			if p.Text != "" {
				blocks, texts = append(blocks, wire.Object{"type": "text", "text": p.Text}), append(texts, p.Text)
			}
			continue
		}
		switch image, err := wire.IsImage(p.File); {
		case err != nil:
			return nil, err
		case image:
			blocks = append(blocks, wire.Object{"type": "image_url", "image_url": wire.Object{"url": dataURL(p.File)}})
		default:
			blocks = append(blocks, wire.Object{"type": "file", "file": wire.Object{
				"filename": cmp.Or(p.File.Name, "document.pdf"), "file_data": dataURL(p.File),
			}})
		}
	}
	if len(texts) > 0 && len(texts) == len(blocks) && !e.CacheMarkers {
		return wire.Marshal(strings.Join(texts, "\n\n"))
	}
	return wire.List(blocks)
}

// results encodes a message for each result. A tool message cannot hold files,
// so they follow a newline, as a user's content.
func (e chatEncoder) results(m *llm.Message) ([]byte, error) {
	type result struct {
		Role    string `json:"role"`
		CallID  string `json:"tool_call_id"`
		Content any    `json:"content"` // last, where a cache marker can reach it
	}
	var results []result
	var files []llm.Part
	for _, p := range m.Parts {
		r := p.Result
		if r == nil {
			return nil, wire.Invalid("a tool message may hold only results")
		}
		var content any = r.Text
		if e.CacheMarkers { // which go on a block, and a block may not be empty
			content = []wire.Object{{"type": "text", "text": cmp.Or(r.Text, "(no output)")}}
		}
		results = append(results, result{"tool", e.id(r.CallID), content})
		if len(r.Files) > 0 {
			files = append(append(files, llm.Text(wire.Caption(r))), wire.Parts(r)[1:]...)
		}
	}
	b, err := wire.Marshal(results)
	if err != nil || len(results) == 0 {
		return nil, err
	}
	content, err := e.content(files)
	return append(append(b[1:len(b)-1], '\n'), content...), err
}

// assistant encodes a reply, or nothing if it has neither text nor calls.
func (e chatEncoder) assistant(m *llm.Message) ([]byte, error) {
	text := m.Text()
	out := wire.Object{"role": "assistant", "content": text}
	var calls []wire.Object
	for _, p := range m.Parts {
		signed := wire.Signed(p, e.origin)
		switch {
		case p.File != nil:
			return nil, wire.Invalid("chat completions cannot send a file in an assistant message")
		case p.Call != nil:
			call := wire.Object{"id": e.id(p.Call.ID), "type": "function", "function": wire.Object{
				"name": wire.Name(p.Call.Name), "arguments": cmp.Or(p.Call.Arguments, "{}"),
			}}
			if signed == "" && e.google && len(calls) == 0 {
				signed = `{"google":{"thought_signature":"skip_thought_signature_validator"}}`
			}
			if signed != "" {
				call["extra_content"] = json.RawMessage(signed)
			}
			calls = append(calls, call)
		case p.Reasoning && signed != "" && e.ReasoningField != "-":
			e.reasoning(out, p.Text, gjson.Parse(signed), text)
		}
	}
	if len(calls) > 0 {
		out["tool_calls"] = calls
		if field := e.ReasoningField; field != "" && field != "-" && out[field] == nil {
			out[field] = ""
		}
	} else if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	return wire.Marshal(out)
}

// reasoning adds to a message the thought, and what [chatDecoder.reasoning]
// kept with it.
func (e chatEncoder) reasoning(out wire.Object, thought string, kept gjson.Result, text string) {
	for _, name := range []string{"reasoning_details", "extra_content"} {
		if v := kept.Get(name); v.Exists() {
			out[name] = json.RawMessage(v.Raw)
		}
	}
	switch field := cmp.Or(e.ReasoningField, kept.Get("field").Str); {
	case field == "", field == "reasoning" && out["reasoning_details"] != nil:
	case field == "content": // Mistral
		content := []wire.Object{{"type": "thinking", "thinking": []wire.Object{{"type": "text", "text": thought}}}}
		if text != "" {
			content = append(content, wire.Object{"type": "text", "text": text})
		}
		out[field] = content
	default:
		out[field] = thought
	}
}

// id returns a call's id in a form that the server accepts. It keeps what it
// can, since some models read meaning into their own.
func (e chatEncoder) id(id string) string {
	switch {
	case e.ShortIDs && (len(id) != 9 || id != wire.Name(id) || strings.ContainsAny(id, "-_")):
		return wire.Digest(id, 9)
	case len(id) > 40:
		return "call_" + wire.Digest(id, 24)
	case e.CacheMarkers: // the model is Claude
		return wire.ID(id)
	}
	return id
}

var (
	openUser   = []byte(`{"role":"user","content":`)
	openText   = []byte(`{"type":"text","text":`)
	openList   = []byte(`[`)
	closeBrace = []byte(`}`)
	quote      = []byte(`"`)
	paragraph  = []byte(`\n\n`)
	userBridge = []byte(`"` + wire.Bridge + `"`)
	toolBridge = []byte(`{"role":"assistant","content":"I have the results."}`)
	marker     = []byte(`,"cache_control":{"type":"ephemeral"}`)
)

// A chatHistory joins encoded messages. Many chat templates demand that user
// and assistant alternate, so what the user says in a row becomes one message.
type chatHistory struct {
	body      wire.Body
	alternate bool
	last      llm.Role  // of the last message in body
	user      []content // said since
}

// A content is an encoded string or list of blocks.
type content struct {
	json   []byte
	marked bool
}

func (h *chatHistory) message(role llm.Role, encoded []byte, marked bool) {
	if len(encoded) == 0 {
		return
	}
	switch role {
	case llm.Assistant:
		h.prompt()
		h.add(role, encoded)
	case llm.Tool:
		results, files, _ := bytes.Cut(encoded, []byte("\n"))
		h.add(role, results)
		if marked && len(files) == 0 {
			h.body[len(h.body)-1] = results[:len(results)-len(wire.Close)]
			h.body = append(h.body.Mark(marker), wire.Close)
		}
		h.message(llm.User, files, marked)
	default:
		h.user = append(h.user, content{encoded, marked})
	}
}

func (h *chatHistory) add(role llm.Role, piece []byte) {
	if h.last != "" {
		h.body = append(h.body, wire.Comma)
	}
	h.body, h.last = append(h.body, piece), role
}

// prompt writes what the user has said, so that the assistant may speak next.
func (h *chatHistory) prompt() {
	switch {
	case len(h.user) == 0 && h.last == llm.Tool:
		return
	case len(h.user) == 0:
		h.user = append(h.user, content{json: userBridge})
	case h.last == llm.Tool && h.alternate:
		h.add(llm.Assistant, toolBridge)
	}
	h.add(llm.User, openUser)
	plain := true
	for _, c := range h.user {
		plain = plain && c.json[0] == '"'
	}
	if plain {
		h.joinStrings()
	} else {
		h.joinBlocks()
	}
	h.user = h.user[:0]
}

func (h *chatHistory) joinStrings() {
	before := quote
	for _, c := range h.user {
		h.body, before = append(h.body, before, c.json[1:len(c.json)-1]), paragraph
	}
	h.body = append(h.body, quote, closeBrace)
}

func (h *chatHistory) joinBlocks() {
	before := openList
	for _, c := range h.user {
		if c.json[0] == '"' {
			h.body = append(h.body, before, openText, c.json, closeBrace)
		} else {
			h.body = append(h.body, before, c.json)
		}
		if before = wire.Comma; c.marked {
			h.body = h.body.Mark(marker)
		}
	}
	h.body = append(h.body, wire.Close)
}

func (h *chatHistory) end() wire.Body {
	h.prompt()
	return append(h.body, wire.Close)
}
