package llmtest_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/llm/llmtest"
	"github.com/hardy/hardy/llm/openai"
)

func ExampleServer() {
	server := llmtest.NewServer(llmtest.Script(llmtest.Say("Hello.")))
	defer server.Close()
	server.Inject(llmtest.RateLimited, llmtest.CutStream)

	model := llm.Retry{Model: &openai.Chat{Name: "test", BaseURL: server.URL}, Delay: time.Millisecond}
	resp, err := model.Generate(context.Background(), ask("Hi."))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(resp.Message.Text(), "It took", server.Count(), "requests.")
	// Output: Hello. It took 3 requests.
}

func ask(text string) *llm.Request {
	return &llm.Request{Messages: []*llm.Message{{Role: llm.User, Parts: []llm.Part{llm.Text(text)}}}}
}

func polite() llm.Model { return &llmtest.Model{Then: llmtest.Say("Good morning.")} }

// post sends a history, written by hand with ' for ", and further members.
func post(t *testing.T, s *llmtest.Server, p llmtest.Protocol, history, more string) (int, string) {
	t.Helper()
	form := map[llmtest.Protocol][2]string{
		llmtest.Chat:      {"/v1/chat/completions", "'model':'m','messages'"},
		llmtest.Responses: {"/v1/responses", "'model':'m','input'"},
		llmtest.Anthropic: {"/v1/messages", "'model':'m','max_tokens':2000,'messages'"},
		llmtest.Gemini:    {"/v1beta/models/m:generateContent", "'contents'"},
	}[p]
	body := strings.ReplaceAll("{"+form[1]+":["+history+"]"+more+"}", "'", `"`)
	req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, s.URL+form[0], strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	req.Header.Set("Anthropic-Version", "2023-06-01")
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	if err != nil {
		t.Fatal(err)
	}
	return resp.StatusCode, string(text)
}

// forms are each protocol's text, call (id, arguments) and result (id).
var forms = map[llmtest.Protocol]struct{ user, call, result, arguments string }{
	llmtest.Chat: {
		"{'role':'user','content':'%s'}",
		"{'role':'assistant','tool_calls':[{'id':'%s','type':'function','function':{'name':'f','arguments':%s}}]}",
		"{'role':'tool','tool_call_id':'%s','content':'ok'}", "'{}'",
	},
	llmtest.Responses: {
		"{'role':'user','content':'%s'}",
		"{'type':'function_call','call_id':'%s','name':'f','arguments':%s}",
		"{'type':'function_call_output','call_id':'%s','output':'ok'}", "'{}'",
	},
	llmtest.Anthropic: {
		"{'role':'user','content':'%s'}",
		"{'role':'assistant','content':[{'type':'tool_use','id':'%s','name':'f','input':%s}]}",
		"{'role':'user','content':[{'type':'tool_result','tool_use_id':'%s','content':'ok'}]}", "{}",
	},
	llmtest.Gemini: {
		"{'role':'user','parts':[{'text':'%s'}]}",
		"{'role':'model','parts':[{'functionCall':{'id':'%s','name':'f','args':%s},'thoughtSignature':'skip_thought_signature_validator'}]}",
		"{'role':'user','parts':[{'functionResponse':{'id':'%s','name':'f','response':{}}}]}", "{}",
	},
}

func TestRejections(t *testing.T) {
	type rejection struct {
		history    []string
		more, want string
	}
	for p, f := range forms {
		hi := fmt.Sprintf(f.user, "hi")
		call := func(id string) string { return fmt.Sprintf(f.call, id, f.arguments) }
		result := func(id string) string { return fmt.Sprintf(f.result, id) }
		long := strings.Repeat("a", 65)
		cases := []rejection{
			{nil, "", "at least one message"},
			{[]string{"{"}, "", "not valid JSON"},
			{[]string{fmt.Sprintf(f.user, "\xff")}, "", "UTF-8"},
			{[]string{fmt.Sprintf(f.user, "")}, "", ""},
			{[]string{hi, call("a"), hi}, "", ""},
			{[]string{hi, call("a"), hi, result("a")}, "", ""},
			{[]string{hi, result("a")}, "", "has no call"},
			{[]string{hi, call("a"), result("b")}, "", "has no call"},
			{[]string{hi, call("a"), result("a"), result("a")}, "", "has no call"},
			{[]string{hi, fmt.Sprintf(f.call, "a", "'{cut'"), result("a")}, "", "not a JSON object"},
		}
		cases = append(cases, map[llmtest.Protocol][]rejection{
			llmtest.Chat: {
				{[]string{hi, call(long[:41]), result(long[:41])}, "", "1 to 40"},
				{[]string{hi, "{'role':'system','content':'x'}"}, "", "must come first"},
				{[]string{hi, "{'role':'assistant','content':''}", hi}, "", "needs content"},
				{[]string{hi}, ",'tool_choice':'required'", "only when tools"},
				{[]string{hi}, ",'tools':[{'type':'function','function':{'name':'a b'}}]", "tool name"},
			},
			llmtest.Responses: {
				{[]string{hi, call(long), result(long)}, "", "1 to 64"},
				{[]string{hi, call("a"), result("a"), call("a"), result("a")}, "", "repeated"},
				{[]string{hi, "{'type':'reasoning','id':'rs_1','summary':[]}", call("a"), result("a")}, "", "not found"},
				{[]string{hi, "{'type':'reasoning','encrypted_content':'eA==','summary':[]}", call("a"), result("a")}, "", "could not be verified"},
			},
			llmtest.Anthropic: {
				{[]string{hi, call("a.b"), result("a.b")}, "", "must match"},
				{[]string{hi, call("a"), result("a"), call("a"), result("a")}, "", "repeated"},
				{[]string{call("a"), result("a")}, "", "begin and end"},
				{[]string{hi, "{'role':'assistant','content':'x'}"}, "", "begin and end"},
				{[]string{fmt.Sprintf(f.user, " ")}, "", "non-whitespace"},
				{[]string{hi, "{'role':'assistant','content':[{'type':'thinking','thinking':'x','signature':'y'}]}", hi}, "", "Invalid `signature`"},
				{[]string{hi}, ",'thinking':{'type':'enabled','budget_tokens':2000}", "less than max_tokens"},
				{[]string{hi}, ",'system':[" + strings.Repeat("{'type':'text','text':'x','cache_control':{}},", 5) + "{'type':'text','text':'x'}]", "maximum of 4"},
			},
			llmtest.Gemini: {
				{[]string{call("a"), result("a")}, "", "immediately after"},
				{[]string{hi, strings.Replace(call("a"), "skip_thought_signature_validator", "", 1), result("a")}, "", "missing a thought_signature"},
				{[]string{hi, strings.Replace(call("a"), "skip_", "", 1), result("a")}, "", "Corrupted"},
				{[]string{hi, "{'role':'model','parts':[]}", hi}, "", "must not be empty"},
			},
		}[p]...)

		t.Run(string(p), func(t *testing.T) {
			server := llmtest.NewServer(polite())
			defer server.Close()
			if status, body := post(t, server, p, hi+","+call("a")+","+result("a"), ""); status != http.StatusOK || server.Err() != nil {
				t.Fatalf("a sound history got %d %s", status, body)
			}
			for _, c := range cases {
				status, body := post(t, server, p, strings.Join(c.history, ","), c.more)
				if status != http.StatusBadRequest || !strings.Contains(body, `"error"`) || !strings.Contains(body, c.want) {
					t.Errorf("%s%s\ngot %d %s, want a rejection with %q", c.history, c.more, status, body, c.want)
				}
			}
			if server.Err() == nil {
				t.Error("Err reports nothing")
			}
		})
	}
}

// TestRoundTrip checks that what a client sends reaches the model, and what
// the model says reaches the client, reasoning and usage included.
func TestRoundTrip(t *testing.T) {
	reply := &llm.Response{
		Message: &llm.Message{Role: llm.Assistant, Parts: []llm.Part{
			{Text: "Let me think — 考える.", Reasoning: true}, llm.Text("Two <calls>\nfollow."),
			{Call: &llm.Call{ID: "one", Name: "f", Arguments: `{"n":12345678901234567890}`}},
			{Call: &llm.Call{ID: "two", Name: "f", Arguments: `{}`}},
		}},
		Finish: llm.FinishStop,
		Usage:  llm.Usage{Input: 7, CacheRead: 900, Output: 40},
	}
	for _, p := range protocols {
		t.Run(string(p), func(t *testing.T) {
			script := &llmtest.Model{Then: func(*llm.Request) (*llm.Response, error) { return reply, nil }}
			server := serve(t, script)
			var bodies []string
			server.OnRequest = func(r *llmtest.Received) { bodies = append(bodies, string(r.Body)) }
			model := client(p, server.URL, 0)

			req := ask("Go.")
			req.System, req.MaxOutput = "Be brief.", 5000
			req.Tools = []llm.ToolSpec{{Name: "f", Description: "Does it.", Schema: []byte(`{"type":"object"}`)}}
			got, err := model.Generate(t.Context(), req)
			if err != nil {
				t.Fatal(err)
			}
			ignore := cmpopts.IgnoreFields(llm.Part{}, "Signature")
			if diff := cmp.Diff(reply, got, ignore); diff != "" {
				t.Errorf("reply (-sent +got):\n%s", diff)
			}

			req.Messages = append(req.Messages, got.Message, &llm.Message{Role: llm.Tool, Parts: []llm.Part{
				{Result: &llm.Result{CallID: "one", Name: "f", Text: "1"}}, {Result: &llm.Result{CallID: "two", Name: "f", Text: "2"}},
			}})
			if _, err := model.Generate(t.Context(), req); err != nil {
				t.Fatal(err)
			}
			unthought := cmpopts.IgnoreSliceElements(func(part llm.Part) bool { return part.Reasoning && p == llmtest.Gemini })
			seen := script.Requests()
			if diff := cmp.Diff(req, seen[1], ignore, unthought, cmpopts.IgnoreFields(llm.ToolSpec{}, "Schema")); diff != "" {
				t.Errorf("request (-sent +got):\n%s", diff)
			}
			if seen[0].Messages[0] != seen[1].Messages[0] {
				t.Error("the requests do not share their common history")
			}
			if len(bodies) != 2 || !strings.Contains(bodies[1], "12345678901234567890") {
				t.Errorf("OnRequest saw %q", bodies)
			}
		})
	}
}

func TestThinkingIsBoundToItsHistory(t *testing.T) {
	server := llmtest.NewServer(&llmtest.Model{Then: llmtest.Reply(llm.Part{Text: "Hmm.", Reasoning: true}, llm.Text("Yes."))})
	defer server.Close()
	_, body := post(t, server, llmtest.Anthropic, "{'role':'user','content':'hi'}", "")
	_, content, _ := strings.Cut(body, `"content":`)
	content, _, _ = strings.Cut(content, `,"id":`)
	for first, want := range map[string]string{"hi": "Yes.", "edited": "bound to a different conversation"} {
		history := "{'role':'user','content':'" + first + "'},{'role':'assistant','content':" + content + "},{'role':'user','content':'more'}"
		if _, body := post(t, server, llmtest.Anthropic, history, ""); !strings.Contains(body, want) {
			t.Errorf("after %q: got %s, want %q", first, body, want)
		}
	}
}

func TestErrorsKeepTheirKind(t *testing.T) {
	for _, p := range protocols {
		for _, sent := range []*llm.Error{
			{Kind: llm.RateLimit, RetryAfter: 1500 * time.Millisecond}, {Kind: llm.Overflow, Window: 1234},
			{Kind: llm.Transient}, {Kind: llm.Auth}, {Kind: llm.Quota}, {Kind: llm.Invalid},
		} {
			_, err := client(p, serve(t, llmtest.Script(llmtest.Fail(sent))).URL, 0).Generate(t.Context(), ask("Hi."))
			got, _ := errors.AsType[*llm.Error](err)
			if got == nil || got.Kind != sent.Kind || got.Window != sent.Window || sent.RetryAfter > 0 && got.RetryAfter != sent.RetryAfter {
				t.Errorf("%s: sent %+v, got %#v", p, *sent, err)
			}
		}
	}
}

func TestStallAndClose(t *testing.T) {
	server := serve(t, polite())
	server.Inject(llmtest.Stall)
	req := ask("Hi.")
	req.OnDelta = func(llm.Delta) { server.Close() }
	if _, err := client(llmtest.Chat, server.URL, 0).Generate(t.Context(), req); llm.KindOf(err) != llm.Transient {
		t.Errorf("got %v, want a transient error", err)
	}
}
