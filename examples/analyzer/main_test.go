package main

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/testscript"
	"github.com/hardy/hardy/agent/agenttest"
	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/llm/llmtest"
	"github.com/hardy/hardy/logjson/analyze"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"analyzer": main}) }

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("testdata", "script"),
		Setup: func(env *testscript.Env) error {
			for _, name := range []string{"HOME", "USERPROFILE", "LocalAppData"} {
				env.Setenv(name, filepath.Join(env.WorkDir, "home"))
			}
			env.Setenv("TZ", "UTC")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// model starts a server at $URL that asks for the overview, and then gives each answer in turn.
			"model": func(ts *testscript.TestScript, _ bool, answers []string) {
				turns := []llmtest.Turn{llmtest.Reply(llmtest.Call("overview", "{}"))}
				for _, answer := range answers {
					turns = append(turns, llmtest.Say(strings.ReplaceAll(answer, "ESC", "\x1b")))
				}
				server := llmtest.NewServer(llmtest.Script(turns...))
				ts.Defer(server.Close)
				ts.Setenv("URL", server.URL)
			},
		},
	})
}

func TestAdvisorPrompt(t *testing.T) {
	runner := advisor(llmtest.Script(), &result{Report: new(analyze.Report)})
	agenttest.Snapshot(t, filepath.Join("testdata", "advisor.golden"), runner.Agent, llm.Text(request))
}

func TestDashboardRequests(t *testing.T) {
	dir := t.TempDir()
	if err := writeDemo(t.Context(), dir, time.Now()); err != nil {
		t.Fatal(err)
	}
	d := &dashboard{app: &app{log: io.Discard, demo: true, paths: []string{dir}}, ctx: t.Context()}
	defer d.close()
	for _, tt := range []struct {
		url, site string
		status    int
		has       string
	}{
		{"http://127.0.0.1:7878/", "", 200, "Session analyzer"},
		{"http://localhost:7878/api/report", "same-origin", 200, `"id":"add-coupons"`},
		{"http://localhost/api/report?since=soon", "", 400, "want a date"},
		{"http://localhost/api/xray?session=deploy", "", 200, "STAGING_HOST"},
		{"http://localhost/api/xray?session=../x", "", 400, "not found"},
		{"http://localhost/api/search?q=%22rotated", "", 200, `"session":"add-coupons"`},
		{"http://localhost/api/search?q=rotated&since=2d", "", 200, "[]"},
		{"http://rebound.example:7878/api/report", "", 403, "only to 127.0.0.1"},
		{"http://localhost.rebound.example/", "", 403, "only to 127.0.0.1"},
		{"http://localhost/api/report", "cross-site", 403, "other pages"},
	} {
		r, w := httptest.NewRequest(http.MethodGet, tt.url, nil), httptest.NewRecorder()
		r.Header.Set("Sec-Fetch-Site", tt.site)
		d.handler().ServeHTTP(w, r)
		if w.Code != tt.status || !strings.Contains(w.Body.String(), tt.has) {
			t.Errorf("%s gave %d %.200s; want %d with %s", tt.url, w.Code, w.Body, tt.status, tt.has)
		}
	}
}

// The fixed part of report -json, on logs that are not in the repository.
func TestPublishedLogs(t *testing.T) {
	dir := filepath.Join("..", "..", "..", "shared", "testdata", "logs")
	data, err := os.ReadFile(filepath.Join(dir, "expected.json"))
	if err != nil {
		t.Skipf("the published logs are absent: %v", err)
	}
	type tools map[string]struct{ Calls, Errors int }
	var want struct {
		Agents map[string]struct {
			Total map[string]float64
			Count struct{ Tools tools } `json:"independent_count"`
		}
	}
	if err := json.Unmarshal(data, &want); err != nil {
		t.Fatal(err)
	}
	for name, want := range want.Agents {
		var out strings.Builder
		if err := (&app{out: &out, log: io.Discard, json: true, paths: []string{filepath.Join(dir, name)}}).report(t.Context()); err != nil {
			t.Fatal(err)
		}
		var got struct {
			Totals map[string]float64
			Tools  tools
			Read   struct {
				Recovered float64 `json:"recovered_output"`
			}
		}
		if err := json.Unmarshal([]byte(out.String()), &got); err != nil {
			t.Fatal(err)
		}
		got.Totals["output"] -= got.Read.Recovered
		for kind, n := range want.Total {
			if got.Totals[kind] != n {
				t.Errorf("%s: %s is %.0f, want %.0f", name, kind, got.Totals[kind], n)
			}
		}
		if diff := cmp.Diff(want.Count.Tools, got.Tools); diff != "" {
			t.Errorf("%s: tools (-want +got):\n%s", name, diff)
		}
	}
}
