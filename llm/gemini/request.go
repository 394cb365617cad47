package gemini

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/hardy/hardy/internal/wire"
	"github.com/hardy/hardy/llm"
)

const userTurn = `{"role":"user","parts":[`

var turns = wire.NewTurns(userTurn, `{"role":"model","parts":[`, `{"text":"`+wire.Bridge+`"}`, true)

// unsigned stands in for the signature of a call that Gemini did not make.
const unsigned = "skip_thought_signature_validator"

// An encoder writes requests for one model.
type encoder struct {
	name   string
	origin string
	old    bool // before Gemini 3
	noIDs  bool // Vertex AI refuses the ids of calls
}

func (e encoder) body(m *Model, req *llm.Request) (wire.Body, error) {
	fields, err := e.fields(req, wire.Limit(req, m.MaxOutput))
	if err != nil {
		return nil, err
	}
	body, err := wire.NewBody(fields, m.Extra, "contents", len(req.Messages))
	if err != nil {
		return nil, err
	}
	encoded, err := req.Cache.Encode(fmt.Sprint(e), req.Messages, func(m *llm.Message) ([]byte, error) {
		if m.Role == llm.Tool {
			return e.results(m, req.Messages)
		}
		return e.parts(m.Parts)
	})
	if err != nil {
		return nil, err
	}
	return turns.Append(body, req.Messages, encoded, nil, false), nil
}

func (e encoder) fields(req *llm.Request, limit int) (wire.Object, error) {
	f, config := wire.Object{}, wire.Object{}
	if req.System != "" {
		f["systemInstruction"] = wire.Object{"parts": []wire.Object{{"text": req.System}}}
	}
	if limit > 0 {
		config["maxOutputTokens"] = limit
	}
	if req.Temperature != nil {
		config["temperature"] = *req.Temperature
	}
	if thinking := e.thinking(req.Effort); thinking != nil {
		config["thinkingConfig"] = thinking
	}
	forced := req.ToolChoice != "" && req.ToolChoice != llm.NoTool
	if len(req.Schema) > 0 && (len(req.Tools) == 0 || !e.old && !forced) {
		config["responseMimeType"], config["responseJsonSchema"] = "application/json", req.Schema
	}
	if len(config) > 0 {
		f["generationConfig"] = config
	}
	if len(req.Tools) == 0 {
		return f, nil
	}

	functions := make([]wire.Object, len(req.Tools))
	for i, t := range req.Tools {
		var err error
		if functions[i], err = wire.Tool(t, "parametersJsonSchema"); err != nil {
			return nil, err
		}
	}
	f["tools"] = []wire.Object{{"functionDeclarations": functions}}
	calling := wire.Object{"mode": "ANY"}
	switch req.ToolChoice {
	case "":
		return f, nil
	case llm.AnyTool:
	case llm.NoTool:
		calling["mode"] = "NONE"
	default:
		calling["allowedFunctionNames"] = []llm.ToolChoice{req.ToolChoice}
	}
	f["toolConfig"] = wire.Object{"functionCallingConfig": calling}
	return f, nil
}

// thinking returns the nearest to effort that the model takes: a level from
// Gemini 3 on, a budget in 2.5, and nothing before. Pro models always think.
func (e encoder) thinking(effort llm.Effort) wire.Object {
	if effort == "" || e.old && !strings.Contains(e.name, "gemini-2.5") {
		return nil
	}
	config := wire.Object{}
	if effort != llm.EffortNone {
		config["includeThoughts"] = true
	}
	level, budget := effort, 24576
	switch pro := strings.Contains(e.name, "-pro"); {
	case effort == llm.EffortNone && pro:
		level, budget = llm.EffortLow, 128
	case effort == llm.EffortNone:
		level, budget = "minimal", 0
	case effort == "minimal":
		budget = 512
	case effort == llm.EffortLow:
		budget = 2048
	case effort == llm.EffortMedium && strings.Contains(e.name, "gemini-3-pro"):
		level = llm.EffortHigh // it has only two levels
	case effort == llm.EffortMedium:
		budget = 8192
	}
	if e.old {
		config["thinkingBudget"] = budget
	} else {
		config["thinkingLevel"] = strings.ToUpper(string(level))
	}
	return config
}

// parts encodes a user's or a model's parts, each signature on the part that
// it came with. A turn with nothing to say is empty.
func (e encoder) parts(parts []llm.Part) ([]byte, error) {
	var list []wire.Object
	said, called := false, false
	for _, p := range parts {
		signature := wire.Signed(p, e.origin)
		part := wire.Object{"text": p.Text}
		switch {
		case p.File != nil:
			if _, err := wire.IsImage(p.File); err != nil {
				return nil, err
			}
			part, said = inline(p.File), true
		case p.Call != nil:
			call := e.function(p.Call.ID, p.Call.Name)
			call["args"] = json.RawMessage(cmp.Or(p.Call.Arguments, "{}"))
			if !called { // only the first of parallel calls is signed
				signature = cmp.Or(signature, unsigned)
			}
			part, said, called = wire.Object{"functionCall": call}, true, true
		case signature == "" && (p.Reasoning || p.Text == ""):
			continue
		case p.Reasoning:
			part["thought"] = true
		default:
			said = said || p.Text != ""
		}
		if signature != "" {
			part["thoughtSignature"] = signature
		}
		list = append(list, part)
	}
	if !said {
		return nil, nil
	}
	return wire.List(list)
}

func (e encoder) function(id, name string) wire.Object {
	f := wire.Object{"name": wire.Name(name)}
	if !e.noIDs {
		f["id"] = wire.ID(id)
	}
	return f
}

func inline(f *llm.File) wire.Object {
	return wire.Object{"inlineData": wire.Object{"mimeType": f.MediaType, "data": f.Data}}
}

// results encodes a tool message. Old models take no files in a result, so
// these follow in a turn of their own.
func (e encoder) results(m *llm.Message, history []*llm.Message) ([]byte, error) {
	var list, after []wire.Object
	for _, p := range m.Parts {
		r := p.Result
		if r == nil {
			return nil, wire.Invalid("a tool message may hold only results")
		}
		response := e.function(r.CallID, toolName(r, history))
		response["response"] = wire.Object{"output": r.Text}
		if r.Error {
			response["response"] = wire.Object{"error": r.Text}
		}
		var files []wire.Object
		for i := range r.Files {
			if _, err := wire.IsImage(&r.Files[i]); err != nil {
				return nil, err
			}
			files = append(files, inline(&r.Files[i]))
		}
		if len(files) > 0 && e.old {
			after = append(append(after, wire.Object{"text": wire.Caption(r)}), files...)
		} else if len(files) > 0 {
			response["parts"] = files
		}
		list = append(list, wire.Object{"functionResponse": response})
	}
	b, err := wire.List(list)
	if err != nil || len(after) == 0 {
		return b, err
	}
	files, err := wire.List(after)
	return append(append(b, "]},"+userTurn...), files...), err
}

// toolName returns the name of the tool that r came from, by which Gemini
// matches it to its call.
func toolName(r *llm.Result, history []*llm.Message) string {
	for i := len(history) - 1; i >= 0 && r.Name == ""; i-- {
		for _, call := range history[i].Calls() {
			if call.ID == r.CallID {
				return call.Name
			}
		}
	}
	return r.Name
}
