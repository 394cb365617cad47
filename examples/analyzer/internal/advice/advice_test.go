package advice_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/hardy/hardy/examples/analyzer/internal/advice"
	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/logjson"
	"github.com/hardy/hardy/logjson/analyze"
	"github.com/hardy/hardy/tool"
)

// reading returns a session that reads one file.
func reading(id, parent string, tokens int, fails bool) []logjson.Event {
	call := &llm.Call{Name: "Read", Arguments: `{"path":"secret"}`}
	reply := &logjson.Reply{Message: &llm.Message{Parts: []llm.Part{{Call: call}}}, Usage: llm.Usage{Input: tokens, Cost: float64(tokens) / 7e6, Priced: true}}
	result := &logjson.Result{Position: logjson.Position{Reply: 1}, Result: llm.Result{Text: "texttext", Error: fails}}
	return []logjson.Event{
		{Seq: 1, Session: id, Parent: parent, Kind: logjson.KindReply, Reply: reply},
		{Seq: 2, Session: id, Parent: parent, Kind: logjson.KindResult, Result: result},
	}
}

func TestTools(t *testing.T) {
	var analyzer analyze.Analyzer
	good := reading("good", "", 12345, false)
	analyzer.Add(good)
	analyzer.Add(reading("bad", "", 990, true))
	for i, id := range []string{"least", "b", "c", "most"} {
		analyzer.Add(reading(id, "good", i+1, false))
	}
	tools := map[string]tool.Tool{}
	for _, q := range advice.Tools(analyzer.Report(), func(_ context.Context, id string) ([]logjson.Event, error) {
		if id != "good" {
			return nil, logjson.ErrNotFound
		}
		return good, nil
	}) {
		tools[q.Spec().Name] = q
	}
	for _, tt := range []struct{ name, arguments, has, lacks string }{
		{"overview", `{}`, `"input":13345`, ""},
		{"breakdown", `{"by":"model"}`, `"cost_usd":0.0019,`, ""},
		{"findings", `{"offset":99}`, `"rows":[]`, ""},
		{"sessions", `{"sort":"cost"}`, `"rows":[{"id":"good"`, ""},
		{"sessions", `{"sort":"cost"}`, `"subagents":[{"id":"most"`, "least"},
		{"sessions", `{"sort":"grade"}`, `"rows":[{"id":"bad"`, ""},
		{"xray", `{"session":"good"}`, `"summary":"secret"`, "texttext"},
		{"xray", `{"session":"typo"}`, "no session has that id", ""},
	} {
		res, err := tools[tt.name].Call(t.Context(), &tool.Call{Arguments: json.RawMessage(tt.arguments)})
		if err != nil {
			res.Text = err.Error()
		}
		if !strings.Contains(res.Text, tt.has) || tt.lacks != "" && strings.Contains(res.Text, tt.lacks) {
			t.Errorf("%s %s gave %s", tt.name, tt.arguments, res.Text)
		}
	}
}

func TestUnsupported(t *testing.T) {
	results := []string{`{"cost_usd":15.2191,"cache_hit_rate":0.9226,"tokens":31740994,"calls":93,"evidence":"for 164,821 tokens (42%)"}`}
	for text, want := range map[string][]string{
		"You spent $15.22, about $15, on 31.7M tokens (32 million); 92% or 92.3 % were hits.":                 nil,
		"3. Of 93 calls, 42% failed, for 164,821 or 165,000 tokens.":                                          nil,
		"Session 019dabc6-8fef-7681 and 4d5611e5 used claude-opus-4-6 and gpt-5.4 on 2026-04-20 at 16:44:37.": nil,
		"You would save $5, or 30%, of $15.30 and 170 calls; yes, 30%.":                                       {"$5", "30%", "$15.30", "170"},
	} {
		if diff := cmp.Diff(want, advice.Unsupported(text, results)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", text, diff)
		}
	}
}
