package analyze_test

import (
	"strings"
	"testing"

	"github.com/hardy/hardy/logjson/analyze"
)

func TestXRay(t *testing.T) {
	s := session("s").ask("fix\n  it").say("I will.").do("TodoWrite", "Read /src/a.go", "Edit a.go", "!bash go test", "Edit a.go").compact().
		ask("more").do("Edit b.go").say("Done.")
	var got []string
	cost := 0.0
	for _, a := range analyze.XRay(s.events) {
		if cost += a.Cost; a.Kind != "reply" || a.Summary != "" {
			got = append(got, strings.Join(strings.Fields(a.Kind+" "+a.Phase+" "+a.Summary+map[bool]string{true: " failed"}[a.Error]), " "))
		}
	}
	check(t, "actions", got, []string{
		"prompt fix it", "reply planning I will.", "call planning", "call exploring a.go", "call executing a.go",
		"call verifying go test failed", "call refining a.go", "compaction from 9000 tokens to 500",
		"prompt more", "call executing b.go", "reply executing Done.",
	})
	check(t, "cost", cost, report(s).Totals.Cost)
}

func TestPhaseOfACommand(t *testing.T) {
	for phase, calls := range map[string][]string{
		"exploring": {
			"bash git status", "bash cd x && rg -n 'go test' | head", "bash nl -ba a.rs | sed -n '1,9p'", "mcp__fs__read_file a",
			`shell {"command":["bash","-lc","ls -la"]}`, `exec_command {"cmd":"cat a"}`,
			"bash git -C x diff", `shell {"command":["powershell.exe","-NoProfile","-Command","Get-Content a"]}`,
		},
		"verifying": {
			"bash CGO_ENABLED=0 go test ./...", "bash npm run test:unit", "bash python -m pytest", "bash make", "bash ./run_tests.sh",
			"bash npx tsc --noEmit", "bash (cd app; ./gradlew check)", `shell {"command":["cargo","test"]}`,
			"bash bash -c 'cd x && go test ./...'", "bash go -C x vet", "bash cargo +nightly test", "bash pnpm tsc", "bash python manage.py test",
			"bash docker compose exec app pytest", "bash uv run --with numpy mypy .",
		},
		"executing": {
			"bash cat > a.py <<'EOF'\npytest\nEOF", "bash npm install test-utils", "bash echo 'go test'", "bash sed -i s/a/b/ x.go",
			"bash uv pip install pytest", "bash docker ps", "bash python -c 'import pytest'", "bash test -f x && rm x", "bash if (", "bash", "bash " + strings.Repeat("(", 30_000), "unknown_tool",
		},
	} {
		for _, c := range calls {
			if got := analyze.XRay(session("s").do(c).events)[1].Phase; got != phase {
				t.Errorf("%.50q is %s, want %s", c, got, phase)
			}
		}
	}
}
