package wire_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/llm/llmtest"
)

// BenchmarkStep measures a client's own share of a step, with the network left
// out, averaged over a conversation of 200 steps with results of 2 KB.
func BenchmarkStep(b *testing.B) {
	const steps = 200
	for _, c := range protocols {
		b.Run(c.name, func(b *testing.B) {
			s := llmtest.NewServer(always(llm.Text(strings.Repeat("word ", 50)), llmtest.Call("read", `{"path":"internal/wire/client.go"}`)))
			defer s.Close()
			var reply []byte // of the first call, and then replayed
			m := c.make(config{url: s.URL, client: &http.Client{Transport: transport(func(r *http.Request) (*http.Response, error) {
				if reply == nil {
					resp, err := http.DefaultTransport.RoundTrip(r)
					if err != nil {
						return nil, err
					}
					defer resp.Body.Close()
					if reply, err = io.ReadAll(resp.Body); err != nil {
						return nil, err
					}
				} else if _, err := io.Copy(io.Discard, r.Body); err != nil {
					return nil, err
				}
				return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(bytes.NewReader(reply))}, nil
			})}})

			result := strings.Repeat("a line of a file, 32 bytes long\n", 64)
			var req *llm.Request
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				if i%steps == 0 {
					req = hello()
					req.Tools, req.Cache, req.OnDelta = tools, new(llm.Cache), func(llm.Delta) {}
				}
				resp, err := m.Generate(b.Context(), req)
				if err != nil {
					b.Fatal(err)
				}
				req.Messages = append(req.Messages, resp.Message, &llm.Message{Role: llm.Tool, Parts: []llm.Part{
					{Result: &llm.Result{CallID: fmt.Sprint("call_", i), Name: "read", Text: result}},
				}})
			}
			b.ReportMetric(float64(bytes.Count(reply, []byte("data:"))), "events/op")
		})
	}
}
