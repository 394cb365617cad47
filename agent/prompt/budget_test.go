package prompt_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hardy/hardy/agent/prompt"
)

// typicalProject has what is always loaded written out, at the length that
// people write it. Only the bodies, which are loaded on demand, are filler.
func typicalProject() files {
	filler := func(name string, kb float64) string {
		return "# " + name + "\n\n" + strings.Repeat("Check the result, and say what you found before going on.\n", int(kb*1024/58))
	}
	f := files{
		"AGENTS.md": `# Ledger

Ledger is the billing service: a Go API in api/, a React console in web/, and Postgres.
Money is always an integer number of minor units with a currency. Never use a float for it.

## Commands
- make dev starts Postgres, the API on port 8080 and the console on port 5173.
- make test runs the unit tests. make integration needs Docker and takes four minutes.
- make lint must pass before a commit. make generate rebuilds the clients from api/openapi.yaml.

## Layout
- api/internal/invoice, payment and tax hold the rules. Handlers only decode and encode.
- api/internal/store has all the SQL. Migrations are in db/migrations and are never edited once merged.
- web/src/features has a folder for each screen; shared components are in web/src/ui.
- deploy/ is Terraform. Do not apply it: CI does.

## Working here
- Make the smallest change that solves the problem, with a test that fails without it.
- Every query is scoped by tenant. A handler without an authorization check is a bug.
- Calls to the payment provider carry an idempotency key and are never retried by hand.
- Log with slog, and never log card data, tokens or email addresses.
- Times are stored in UTC. Billing periods are worked out in the customer's zone.
- Do not edit generated files, add a dependency, or commit without being asked.
- If a requirement is unclear and a mistake would change what a customer pays, ask.
`,
		".agents/memory.md": "- Proration rounds half to even, to match the provider.\n- The v1 API is frozen; new fields go in v2 only.\n- Webhooks are delivered at least once, so handlers must be idempotent.\n",
	}
	for name, description := range map[string]string{
		"add-endpoint":   "Add or change a REST endpoint, from the OpenAPI file through the handler to its tests. Use when the user asks for a new route or field.",
		"migration":      "Write a Postgres migration that is safe under load, with its rollback. Use for any change to tables, indexes or constraints.",
		"release":        "Cut a release: changelog, version, tag and staged rollout. Use when the user says release, ship or hotfix.",
		"incident":       "Investigate a production alert from logs, traces and recent deploys, and draft the timeline. Use when something is down or slow.",
		"code-review":    "Review a diff for correctness, tenancy and money handling. Use before opening a pull request or when asked for a review.",
		"flaky-test":     "Reproduce and fix a test that fails only sometimes. Use when CI fails and a rerun passes.",
		"invoice-pdf":    "Change the invoice template and check the rendered PDF in each locale. Use for layout, wording or legal text on invoices.",
		"tax-rules":      "Add or update VAT and sales tax rules for a region, with worked examples. Use when rates, exemptions or thresholds change.",
		"console-screen": "Build a console screen with the design system, data hooks and accessibility checks. Use for new pages and forms in web/.",
		"slow-query":     "Find and fix a slow query with EXPLAIN and the statistics views. Use when an endpoint or a job has become slow.",
		"upgrade-deps":   "Upgrade Go or npm dependencies in safe batches and read their changelogs. Use for routine updates and security advisories.",
		"webhooks":       "Add or debug a webhook from the payment provider, including signatures and replays. Use when events are missing or doubled.",
	} {
		f[".agents/skills/"+name+"/SKILL.md"] = fmt.Sprintf("---\nname: %s\ndescription: %s\n---\n%s", name, description, filler(name, 3.5))
	}
	for name, glob := range map[string]string{
		"go": "**/*.go", "tests": "**/*_test.go", "sql": "db/**", "react": "web/**/*.{ts,tsx}",
		"css": "**/*.css", "terraform": "deploy/**", "openapi": "api/openapi.yaml", "ci": ".github/**",
	} {
		f[".agents/rules/"+name+".md"] = "---\npaths: " + glob + "\n---\n" + filler(name, 1.6)
	}
	for name, intent := range map[string]string{"architecture": "code", "sources": "search", "glossary": "chat"} {
		f[".agents/context/"+name+".md"] = "---\nintents: " + intent + "\n---\n" + filler(name, 4)
	}
	return f
}

func TestAtMostATenthIsAlwaysLoaded(t *testing.T) {
	project, size := typicalProject(), 0
	for _, text := range project {
		size += len(text)
	}
	cfg := prompt.Config{Project: prompt.Dir(project.write(t)), Memory: ".agents/memory.md"}
	budget := load(t, cfg).Budget(nil)
	always, onDemand := budget.Total()
	t.Logf("%d KB of files\n%s", size>>10, budget)
	if size < 68<<10 || always*10 > always+onDemand {
		t.Errorf("%d of %d tokens are always loaded", always, always+onDemand)
	}

	// The report must agree with what is really sent.
	c := newChat(t, cfg)
	c.tools = nil
	c.say("Hello!")
	if sent := c.last.Estimate(); sent < always*97/100 || sent > always*103/100 {
		t.Errorf("a greeting sent %d tokens, and the budget says %d", sent, always)
	}
}
