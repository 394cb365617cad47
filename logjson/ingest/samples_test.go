package ingest_test

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/hardy/hardy/logjson"
	"github.com/hardy/hardy/logjson/ingest"
)

// samples returns the folder of published logs, which is not in the repository.
func samples(t *testing.T) string {
	dir := filepath.Join("..", "..", "..", "shared", "testdata", "logs")
	if _, err := os.Stat(dir); err != nil {
		t.Skipf("the published logs are absent: %v", err)
	}
	return dir
}

func TestPublishedLogs(t *testing.T) {
	dir := samples(t)
	var expected struct {
		Agents map[string]struct {
			Models map[string]struct {
				Input, Output int
				Write         int     `json:"cache_write"`
				Read          int     `json:"cache_read"`
				Cost          float64 `json:"cost_usd"`
			}
			Count struct {
				Responses map[string]int
				Tools     map[string]calls
			} `json:"independent_count"`
		}
	}
	data, err := os.ReadFile(filepath.Join(dir, "expected.json"))
	if err == nil {
		err = json.Unmarshal(data, &expected)
	}
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range expected.Agents {
		got := read(t, filepath.Join(dir, name))
		if diff := cmp.Diff(want.Count.Tools, got.tools); diff != "" {
			t.Errorf("%s: tools (-want +got):\n%s", name, diff)
		}
		if diff := cmp.Diff(want.Count.Responses, got.responses); diff != "" {
			t.Errorf("%s: responses (-want +got):\n%s", name, diff)
		}
		for model, w := range want.Models {
			if model == "claude-sonnet-4-5-20250929" { // one sub-agent's last count is only in its parent's log
				w.Output += got.stats.Recovered
				w.Cost += float64(got.stats.Recovered) * 15 / 1e6
			}
			u := got.models[model]
			if (tokens{u.Input, u.CacheRead, u.CacheWrite, u.Output}) != (tokens{w.Input, w.Read, w.Write, w.Output}) ||
				math.Abs(u.Cost-w.Cost) > 1e-6 || u.Priced != (w.Cost > 0) {
				t.Errorf("%s: got %+v, want %+v", model, u, w)
			}
		}
		if want := map[string]int{"claude": 5107}[name]; got.stats.Recovered != want || got.stats.BrokenLines != 0 {
			t.Errorf("%s: stats are %+v, want %d tokens recovered and nothing broken", name, got.stats, want)
		}
	}
}

func TestPublishedLogsImported(t *testing.T) {
	dir, dst := samples(t), t.TempDir()
	want := read(t, dir)
	for _, wantCount := range []ingest.Imported{{Added: len(want.sessions)}, {Unchanged: len(want.sessions)}} {
		n, _, err := ingest.Import(t.Context(), logjson.Dir(dst), []string{dir}, nil)
		if err != nil || n != wantCount {
			t.Fatalf("Import = %+v, %v; want %+v", n, err, wantCount)
		}
	}
	for _, paths := range [][]string{{dst}, {dst, dir}} {
		got := read(t, paths...)
		if diff := cmp.Diff([]any{want.models, want.tools, want.usage, want.prompts}, []any{got.models, got.tools, got.usage, got.prompts},
			cmpopts.EquateApprox(0, 1e-9)); diff != "" {
			t.Errorf("reading %d folders (-want +got):\n%s", len(paths), diff)
		}
	}
}
