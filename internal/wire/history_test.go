package wire_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/llm/llmtest"
)

// randomHistory returns what switches of model and compactions may leave, and
// the texts that must reach the server.
func randomHistory(r *rand.Rand) (history []*llm.Message, texts []string) {
	text := func() string {
		texts = append(texts, fmt.Sprintf("text-%d-", len(texts)))
		return texts[len(texts)-1] + " \"quoted\"\n<é>\\"
	}
	file := func() llm.File {
		return llm.File{MediaType: []string{"image/png", "application/pdf"}[r.IntN(2)], Data: []byte("data")}
	}
	foreign := &llm.Signature{Origin: "elsewhere", Data: "FOREIGN"}
	for range 1 + r.IntN(8) {
		reply := &llm.Message{Role: llm.Assistant}
		switch r.IntN(7) {
		case 0, 1:
			history = append(history, user(llm.Text(text())))
		case 2:
			history = append(history, user(llm.Text(text()), llm.Part{File: new(file())}))
		case 3:
			reply.Parts = []llm.Part{{Text: text(), Signature: foreign}, {Signature: foreign}}
			history = append(history, reply)
		case 4:
			reply.Parts = []llm.Part{{Text: "FOREIGN", Reasoning: true, Signature: foreign}, llm.Text("")}
			history = append(history, reply)
		default:
			results := &llm.Message{Role: llm.Tool}
			for range 1 + r.IntN(3) {
				id := []string{"call_", "functions.read:", strings.Repeat("long", 20), "é"}[r.IntN(4)] + fmt.Sprint(len(texts))
				name := []string{"read", "no such.tool", ""}[r.IntN(3)]
				reply.Parts = append(reply.Parts, llm.Part{Call: &llm.Call{ID: id, Name: name, Arguments: "{\n\"a\": 1}"}, Signature: foreign})
				result := &llm.Result{CallID: id, Text: text(), Error: r.IntN(4) == 0}
				switch r.IntN(5) {
				case 0:
					result.Files = []llm.File{file()}
				case 1:
					result.Text, texts[len(texts)-1] = "", ""
				}
				results.Parts = append(results.Parts, llm.Part{Result: result})
			}
			history = append(history, reply, results)
		}
	}
	return history, texts
}

func TestAnyHistoryIsAccepted(t *testing.T) {
	each(t, dialects, func(t *testing.T, model func(config) llm.Model) {
		s := strict(t, always(llm.Text("Hi")))
		sent := make(chan []byte, 1)
		s.OnRequest = func(r *llmtest.Received) { sent <- r.Body }
		r := rand.New(rand.NewPCG(1, 2))
		histories := 150
		if race {
			histories = 15
		}
		for range histories {
			history, texts := randomHistory(r)
			req := &llm.Request{System: []string{"", "Be brief."}[r.IntN(2)], Messages: history, Tools: tools[:r.IntN(2)]}
			req.Effort = []llm.Effort{"", llm.EffortLow}[r.IntN(2)]
			_, err := model(config{url: s.URL}).Generate(t.Context(), req)
			if err != nil && len(sent) == 0 {
				t.Fatal(err)
			}
			body := <-sent
			if err != nil || bytes.Contains(body, []byte("FOREIGN")) || bytes.Count(body, []byte("cache_control")) > 4 {
				t.Fatalf("%v\n%s", err, body)
			}
			rest := body
			for _, text := range texts {
				var found bool
				if _, rest, found = bytes.Cut(rest, []byte(text)); !found {
					t.Fatalf("%s is missing or out of order:\n%s", text, body)
				}
			}
		}
	})
}

// Each request extends the one before, in whichever protocol, with the cache or
// without it, and the server gets its reasoning back as it sent it.
func TestRequestsOnlyGrow(t *testing.T) {
	each(t, dialects, func(t *testing.T, model func(config) llm.Model) {
		s := strict(t, always(llm.Part{Text: "Let me see.", Reasoning: true}, llm.Text("Reading."),
			llmtest.Call("read", `{"b":1,"a":2}`), llmtest.Call("read", `{}`)))
		sent := make(chan string, 1)
		s.OnRequest = func(r *llmtest.Received) { sent <- string(r.Body) }
		m := model(config{url: s.URL, extra: map[string]any{"metadata": map[string]any{"a": 1, "b": 2}}})
		req := hello()
		req.System, req.Tools, req.Session, req.Effort = "Be brief.", tools, "session", llm.EffortLow
		cache, previous := new(llm.Cache), ""
		for step := range 6 {
			var resp *llm.Response
			var bodies []string
			for _, req.Cache = range []*llm.Cache{nil, cache} {
				var err error
				if resp, err = llm.Generate(t.Context(), m, req); err != nil {
					t.Fatal(err)
				}
				bodies = append(bodies, <-sent)
			}
			body := strings.ReplaceAll(bodies[0], `,"cache_control":{"type":"ephemeral"}`, "")
			if bodies[0] != bodies[1] || !strings.HasPrefix(body, strings.TrimSuffix(previous, "]}")) {
				t.Fatalf("step %d:\nbefore %s\nnow    %s\ncached %s", step, previous, bodies[0], bodies[1])
			}
			previous = body

			results := &llm.Message{Role: llm.Tool}
			for i, p := range resp.Message.Parts {
				if p.Call != nil {
					p.Call.ID = fmt.Sprintf("%s_%d_%d", p.Call.ID, step, i)
					results.Parts = append(results.Parts, llm.Part{Result: &llm.Result{CallID: p.Call.ID, Name: "read", Text: "done"}})
				}
			}
			req.Messages = append(req.Messages, resp.Message, results)
			if step%2 == 1 {
				req.Messages = append(req.Messages, user(llm.Text("A notice.")), user(llm.Text("Another.")))
			}
		}
	})
}

func TestToolSchemas(t *testing.T) {
	s := strict(t, always(llm.Text("Hi")))
	sent := make(chan []byte, 1)
	s.OnRequest = func(r *llmtest.Received) { sent <- r.Body }
	for schema, want := range map[string]string{
		``:                  `{"properties":{},"type":"object"}`,
		`{"type":"object"}`: `{"properties":{},"type":"object"}`,
		`{"type":"object", "properties":{"b":{},"a":{}}}`:                           `{"type":"object","properties":{"b":{},"a":{}}}`,
		`{"title":"T","oneOf":[{"properties":{"a":{}}},{"properties":{"b":true}}]}`: `{"properties":{"a":{},"b":true},"title":"T","type":"object"}`,
	} {
		req := hello()
		req.Tools = []llm.ToolSpec{{Name: "t", Schema: []byte(schema)}}
		if _, err := protocols[0].make(config{url: s.URL}).Generate(t.Context(), req); err != nil {
			t.Fatal(err)
		}
		if got := gjson.GetBytes(<-sent, "tools.0.function.parameters").Raw; got != want {
			t.Errorf("%s: got %s, want %s", schema, got, want)
		}
	}
}
