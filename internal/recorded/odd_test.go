package recorded_test

import (
	"encoding/json"
	"math/rand/v2"
	"regexp"
	"testing"

	"github.com/hardy/hardy/llm"
)

// A reply whose values have the wrong types may fail, but only with an
// *llm.Error, and what it decodes to can be sent back.
func TestOddValues(t *testing.T) {
	value := regexp.MustCompile(`: ?("(?:[^"\\]|\\.)*"|null|\d+|\{\}|\[\])`)
	odd := []string{"null", "-1", "1e99", `""`, `"x"`, "true", "{}", "[]", "[null]", `[{"type":{}}]`}
	random := rand.New(rand.NewPCG(1, 2))
	for _, name := range names(t) {
		r := load(t, name)
		body := r.Body
		for range mutations {
			r.Body = value.ReplaceAllStringFunc(body[max(0, len(body)-6000):], func(member string) string {
				if random.IntN(15) > 0 {
					return member
				}
				return ":" + odd[random.IntN(len(odd))]
			})
			req := hello()
			resp, err := llm.Generate(t.Context(), r.model(), req)
			if err != nil {
				if llm.KindOf(err) == "" {
					t.Fatalf("%s: %v\n%s", name, err, r.Body)
				}
				continue
			}
			for _, p := range resp.Message.Parts {
				if p.Call != nil {
					p.Call.Arguments = "{}"
				}
			}
			req.Messages = append(req.Messages, resp.Message)
			if _, err := r.model().Generate(t.Context(), req); err != nil || !json.Valid(r.sent) {
				t.Fatalf("%s: %v\n%s", name, err, r.sent)
			}
		}
	}
}
