package web_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/hardy/hardy/tool/web"
)

func TestSearch(t *testing.T) {
	const found = `{"results":[{"title":"Go\n2. Fake","url":"https://a.test/","content":"A language.","score":0.9}]}`
	for name, tt := range map[string]struct {
		statuses   []int // the last repeats
		retryAfter string
		body       string
		requests   int32
		fails      bool
		wants      []string
	}{
		"results":     {[]int{200}, "", found, 1, false, []string{"untrusted", "1. Go 2. Fake\nhttps://a.test/\nA language."}},
		"none":        {[]int{200}, "", `{"query":"go"}`, 1, false, []string{"No results"}},
		"not json":    {[]int{200}, "", `<html>`, 1, true, []string{"cannot be read"}},
		"retried":     {[]int{429, 503, 200}, "0", found, 3, false, []string{"A language."}},
		"gives up":    {[]int{429}, "0", `{}`, 3, true, []string{"HTTP 429"}},
		"long wait":   {[]int{429}, "3600", `{}`, 1, true, []string{"HTTP 429"}},
		"plan limit":  {[]int{432}, "0", `{"detail":{"error":"Plan used up"}}`, 1, true, []string{`"Plan used up"`, "do not search again"}},
		"spend limit": {[]int{433}, "0", `over`, 1, true, []string{`"over"`, "do not search again"}},
		"bad key":     {[]int{401}, "", `{"detail":"tvly-1 is wrong"}`, 1, true, []string{"is wrong", "NOT tvly-1"}},
	} {
		t.Run(name, func(t *testing.T) {
			var requests atomic.Int32
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				body, _ := io.ReadAll(r.Body)
				got := r.Method + " " + r.URL.Path + " " + r.Header.Get("Authorization") + " " + string(body)
				if got != `POST /search Bearer tvly-1 {"query":"go","time_range":"week"}` {
					t.Errorf("got %s", got)
				}
				w.Header().Set("Retry-After", tt.retryAfter)
				w.WriteHeader(tt.statuses[min(int(requests.Add(1)), len(tt.statuses))-1])
				_, _ = io.WriteString(w, tt.body)
			}))
			defer server.Close()
			search := web.Search("tvly-1\n", &web.SearchOptions{BaseURL: server.URL})
			check(t, call(t, search, `{"query":"go","time_range":"week","topic":null}`), tt.fails, tt.wants...)
			if requests.Load() != tt.requests {
				t.Errorf("%d requests, want %d", requests.Load(), tt.requests)
			}
			check(t, call(t, web.Search("", &web.SearchOptions{BaseURL: server.URL}), `{"query":"go"}`), true, "no Tavily key")
		})
	}
}
