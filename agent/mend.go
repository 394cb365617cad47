package agent

import (
	"bytes"
	"crypto/rand"
	"slices"
	"strings"

	"github.com/hardy/hardy/internal/textcall"
	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/logjson"
	"github.com/hardy/hardy/parsejson"
)

// mend returns a reply in a form that every provider will take back, and what
// the model wrote wherever that differs. Calls are prepared from the latter.
func (r *run) mend(resp *llm.Response, req *llm.Request) (*llm.Message, []logjson.Written) {
	m := &llm.Message{Role: llm.Assistant, Parts: cleanParts(resp.Message.Parts)}
	count := len(m.Calls())
	var recovered []parsejson.Call
	var text string
	if count == 0 && r.runner.TextCalls && len(req.Tools) > 0 && req.ToolChoice != llm.NoTool {
		text = m.Text()
		recovered = recoverCalls(m, req.Tools)
		count = len(recovered)
	}

	var written []logjson.Written
	ids := make([]string, 0, count)
	for i, p := range m.Parts {
		if p.Call == nil {
			continue
		}
		n := len(ids)
		call := presentable(*p.Call)
		// Some providers repeat ids, and others refuse a history that does.
		if call.ID == "" || r.state.history.callIDs[call.ID] || slices.Contains(ids, call.ID) {
			call.ID = "call_" + rand.Text()[:12]
		}
		m.Parts[i].Call, ids = call, append(ids, call.ID)

		w := logjson.Written{Index: n, Name: p.Call.Name, Arguments: p.Call.Arguments, AsText: recovered != nil}
		// A reply that was cut short was cut in its last call, and before the
		// arguments of any call that has none.
		w.CutOff = resp.Finish != llm.FinishStop && (n == count-1 || strings.TrimSpace(w.Arguments) == "") ||
			w.AsText && recovered[n].Truncated
		if w.AsText {
			w.Hint = parsejson.Result{Repairs: recovered[n].Repairs}.Hint()
			w.Text, text = text, ""
		}
		if w.AsText || w.CutOff || w.Name != call.Name || w.Arguments != call.Arguments {
			written = append(written, w)
		}
	}
	return m, written
}

// recoverCalls turns the calls that are written in m's text into real ones.
func recoverCalls(m *llm.Message, offered []llm.ToolSpec) []parsejson.Call {
	names := make([]string, len(offered))
	for i, t := range offered {
		names[i] = t.Name
	}
	names = textcall.Spellings(m.Text(), names)
	calls, rest := parsejson.Calls(m.Text(), names)
	broken, rest := textcall.Unreadable(rest, names)
	for i, c := range broken { // first, so that a reply that was cut short is still cut in its last call
		calls = slices.Insert(calls, i, parsejson.Call{Name: c.Name, Arguments: []byte(c.Arguments)})
	}
	if len(calls) == 0 {
		return nil
	}
	m.Parts = slices.DeleteFunc(m.Parts, func(p llm.Part) bool { return !p.Reasoning && p.File == nil })
	if rest = strings.TrimSpace(rest); rest != "" {
		m.Parts = append(m.Parts, llm.Text(rest))
	}
	for _, c := range calls {
		m.Parts = append(m.Parts, llm.Part{Call: &llm.Call{Name: c.Name, Arguments: string(c.Arguments)}})
	}
	return calls
}

// presentable returns c with a legal name and a JSON object for arguments.
func presentable(c llm.Call) *llm.Call {
	c.Name = presentableName(c.Name)
	res, err := parsejson.Parse(c.Arguments)
	switch {
	case err != nil || !bytes.HasPrefix(bytes.TrimSpace(res.JSON), []byte("{")):
		c.Arguments = "{}"
	case string(res.JSON) != c.Arguments:
		c.Arguments = cleanText(string(res.JSON))
	}
	return &c
}

func presentableName(name string) string {
	name = strings.Map(func(r rune) rune {
		if r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
			return r
		}
		return '_'
	}, name)
	if name == "" {
		return "_"
	}
	return name[:min(len(name), 64)]
}
