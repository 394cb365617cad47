package analyze_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/logjson"
	"github.com/hardy/hardy/logjson/analyze"
	"github.com/hardy/hardy/tool"
)

func TestQueries(t *testing.T) {
	good, bad := session("good").using(llm.Usage{Input: 12345}).do("Read secret"), session("bad").do("!Edit a.go")
	tools := map[string]tool.Tool{}
	for _, q := range report(good, bad).Queries(func(_ context.Context, id string) ([]logjson.Event, error) {
		if id != "good" {
			return nil, logjson.ErrNotFound
		}
		return good.events, nil
	}) {
		tools[q.Spec().Name] = q
	}
	for _, tt := range []struct{ name, arguments, has, lacks string }{
		{"overview", `{}`, `"input":13345`, ""},
		{"breakdown", `{"by":"model"}`, `"cost_usd":0.0276,`, ""},
		{"findings", `{"offset":99}`, `"rows":[]`, ""},
		{"sessions", `{"sort":"cost"}`, `"rows":[{"id":"good"`, ""},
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
	history := []*llm.Message{{Role: llm.Tool, Parts: []llm.Part{{Result: &llm.Result{
		Text: `{"cost_usd":15.2191,"cache_hit_rate":0.9226,"tokens":31740994,"calls":93,"evidence":"for 164,821 tokens (42%)"}`,
	}}}}}
	for advice, want := range map[string][]string{
		"You spent $15.22, about $15, on 31.7M tokens (32 million); 92% or 92.3 % were hits.":                 nil,
		"3. Of 93 calls, 42% failed, for 164,821 or 165,000 tokens.":                                          nil,
		"Session 019dabc6-8fef-7681 and 4d5611e5 used claude-opus-4-6 and gpt-5.4 on 2026-04-20 at 16:44:37.": nil,
		"You would save $5, or 30%, of $15.30 and 170 calls; yes, 30%.":                                       {"$5", "30%", "$15.30", "170"},
	} {
		check(t, advice, analyze.Unsupported(advice, history), want)
	}
}
