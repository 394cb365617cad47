// Package wiretest lets a wire client's tests spell out a reply event by event
// and look at the request.
package wiretest

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/hardy/hardy/llm"
)

// A Stub is a transport that answers every request with the same events.
type Stub struct {
	Events []string

	// Of the last request.
	URL  string
	Body gjson.Result
}

// RoundTrip implements [http.RoundTripper].
func (s *Stub) RoundTrip(r *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(r.Body)
	s.URL, s.Body = r.URL.String(), gjson.ParseBytes(body)
	reply := "data: " + strings.Join(s.Events, "\n\ndata: ")
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(reply))}, err
}

// Client returns a client that reaches only s.
func (s *Stub) Client() *http.Client { return &http.Client{Transport: s} }

// Check compares the value at a gjson path of the last request with want.
func (s *Stub) Check(t *testing.T, path, want string) {
	t.Helper()
	if diff := cmp.Diff(gjson.Parse(want).Value(), s.Body.Get(path).Value()); diff != "" {
		t.Errorf("%s %s (-want +got):\n%s", s.Body.Get("model"), path, diff)
	}
}

// Generate calls m with a greeting and then the given messages.
func Generate(t *testing.T, m llm.Model, req llm.Request, more ...*llm.Message) *llm.Response {
	t.Helper()
	hello := &llm.Message{Role: llm.User, Parts: []llm.Part{llm.Text("Hello")}}
	req.Messages = append([]*llm.Message{hello}, more...)
	resp, err := m.Generate(t.Context(), &req)
	if err != nil {
		t.Fatal(err)
	}
	return resp
}

// Results answers the calls in m.
func Results(m *llm.Message) *llm.Message {
	out := &llm.Message{Role: llm.Tool}
	for _, c := range m.Calls() {
		out.Parts = append(out.Parts, llm.Part{Result: &llm.Result{CallID: c.ID, Name: c.Name, Text: "done"}})
	}
	return out
}

// Schema is one that every strict mode takes.
const Schema = `{"type":"object","properties":{"a":{"type":"string"}},"required":["a"],"additionalProperties":false}`
