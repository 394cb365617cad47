package analyze_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hardy/hardy/llm"
)

func numbered(format string, n int) (calls []string) {
	for i := range n {
		calls = append(calls, fmt.Sprintf(format, i))
	}
	return calls
}

// Each finding has a session that shows it, and near misses that must not.
func TestFindings(t *testing.T) {
	s := func() *script { return session("s").ask("Please do the first task.") }
	heavy, dear := llm.Usage{Input: 60_000}, &llm.Price{Input: 5, Output: 25}
	cold := llm.Usage{CacheWrite: 90_000}
	for _, tt := range []struct {
		kind, evidence string
		shows          *script
		misses         []*script
	}{
		{"read-heavy", "12 reads against 1 search",
			s().do("Grep x").do(numbered("bash sed -n '1,80p' f%d.go", 12)...),
			[]*script{s().do(numbered("Read f%d", 12)...).do(numbered("bash rg x%d | head -5", 4)...)}},
		{"wide-reading", "12 files were read and 1 changed",
			s().do(numbered("Read /src/f%d", 12)...).do("Edit ./f0"),
			[]*script{s().do(numbered("Read f%d", 12)...).do(numbered("Edit f%d", 4)...), subagent("c", "s", "explorer").do(numbered("Read f%d", 12)...)}},
		{"re-read", "a.go was read 2 more times",
			s().do("Read a.go", "Read a.go", "Read a.go"),
			[]*script{
				s().do("Read a.go", "Edit /src/a.go", "Read a.go", "Read a.go"),
				s().do("Read a.go").compact().do("Read a.go", "Read a.go"),
				s().do(numbered(`Read {"path":"a.go","offset":%d}`, 3)...),
				s().do("Read log").got("a").do("Read log").got("ab").do("Read log").got("abc"),
				s().do(`Read src\a.go`, "Edit src/a.go", `Read src\a.go`, `Read src\a.go`),
			}},
		{"retry-loop", "bash failed 3 times running",
			s().do("!bash make", "Read Makefile", "!bash make -B", "!bash make"),
			[]*script{s().do("!bash make", "Edit a.c", "!bash make", "Edit a.c", "!bash make"), s().do("!bash a", "!bash a", "bash b", "!bash a")}},
		{"error-hotspot", "3 of 4 calls to fetch failed (75%)",
			s().do("!fetch", "fetch", "!fetch", "!fetch", "!other"),
			[]*script{s().do("!fetch", "!fetch", "!fetch").do(numbered("fetch %d", 40)...), s().do("!bash go test", "!bash pytest", "!bash make")}},
		{"unverified", "1 edit to code",
			s().do(`apply_patch {"input":"*** Begin Patch\n*** Update File: a.go\n@@"}`, "bash git commit -m 'go test'"),
			[]*script{s().do("Edit a.go", "bash cd x && timeout 60 uv run pytest -q 2>&1 | tail"), s().do("!Edit a.go"), s().do("Write notes.md")}},
		{"costly-model", "big answered 2 one-line questions",
			session("s").on("acme/big", dear).ask("What is 429?").say("Slow down.").ask("And 418?").say("A teapot."),
			[]*script{session("s").ask("a?").say("").ask("b?").say(""), session("s").on("acme/big", dear).ask("a?").do("Grep").say("").ask("b\nc?").say("")}},
		{"long-session", "came after a break of 3.0 hours, yet began with 59,000 tokens",
			s().say("").wait(3 * time.Hour).using(heavy).ask("Now for something quite different.").say(""),
			[]*script{s().say("").wait(3 * time.Hour).using(heavy).ask("go on").say(""), s().say("").wait(3 * time.Hour).ask("Now for something quite different.").say("")}},
		{"long-session", "touched none of the earlier files",
			s().do("Read a", "Read b").using(heavy).ask("Next.").do("Read c", "Read d"),
			[]*script{s().do("Read a", "Read b").using(heavy).ask("Next.").do("Read c", "Edit a")}},
		{"cache-break", "1 break (idle) meant paying again for 90,000 tokens",
			s().using(cold).say("").wait(time.Hour).say(""),
			[]*script{s().using(cold).say("").compact().say("")}},
	} {
		found := false
		for _, f := range report(tt.shows).Findings {
			if f.Kind == tt.kind {
				found = true
				if !strings.Contains(f.Evidence, tt.evidence) || f.Advice == "" || f.Cost <= 0 && f.Kind != "unverified" {
					t.Errorf("want evidence %q, advice and a cost in %+v", tt.evidence, f)
				}
			}
		}
		if !found {
			t.Errorf("%s was not found", tt.kind)
		}
		for i, miss := range tt.misses {
			var kinds []string
			for _, f := range report(miss).Findings {
				kinds = append(kinds, f.Kind)
			}
			if slices.Contains(kinds, tt.kind) {
				t.Errorf("%s was found in near miss %d", tt.kind, i)
			}
		}
	}
}
