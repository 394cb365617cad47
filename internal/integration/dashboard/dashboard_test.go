package dashboard

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

// A browser is a tab. Anything that its pages log, such as a script's error or
// a breach of the content policy, fails the test.
type browser struct {
	*testing.T
	ctx context.Context
}

func TestDashboard(t *testing.T) {
	chromium, err := exec.LookPath(cmp.Or(os.Getenv("HARDY_TEST_CHROMIUM"), "chromium"))
	if err != nil {
		t.Skipf("no browser: %v", err)
	}
	analyzer := filepath.Join(t.TempDir(), "analyzer.exe")
	build := exec.Command("go", "build", "-o", analyzer, "./examples/analyzer")
	build.Dir = filepath.Join("..", "..", "..")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(chromium), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.WSURLReadTimeout(3*time.Minute))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 8*time.Minute)
	defer cancel()
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	defer cancel()
	ctx, cancel = chromedp.NewContext(ctx)
	messages, logged := chromedp.Console(ctx), make(chan []string)
	go func() {
		var all []string
		for m, err := range messages {
			if err != nil {
				break
			}
			if !strings.Contains(m.Text, "ERR_CONNECTION_REFUSED") { // the icon, fetched after its server has stopped
				all = append(all, m.String())
			}
		}
		logged <- all
	}()
	defer func() {
		cancel()
		for _, m := range <-logged {
			t.Errorf("the page logged: %s", m)
		}
	}()

	t.Run("demo", func(t *testing.T) { browser{t, ctx}.tour(serve(t, analyzer, "-demo")) })
	t.Run("markup", func(t *testing.T) { browser{t, ctx}.markup(analyzer) })
	t.Run("empty", func(t *testing.T) {
		b := browser{t, ctx}
		b.do(chromedp.Navigate(serve(t, analyzer, t.TempDir())))
		b.expect("No sessions were found")
	})
	t.Run("undated", func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "u.jsonl")
		if err := os.WriteFile(path, []byte(`{"type":"assistant","sessionId":"u","message":{"id":"1","usage":{"input_tokens":5}}}`), 0o600); err != nil {
			t.Fatal(err)
		}
		b, url := browser{t, ctx}, serve(t, analyzer, path)
		b.do(chromedp.Navigate(url))
		b.expect("no dated usage")
		b.do(chromedp.Navigate(url + "/#/session/u"))
		b.expect("undated", "Timeline")
	})
	t.Run("published", func(t *testing.T) {
		logs := filepath.Join("..", "..", "..", "..", "shared", "testdata", "logs")
		if _, err := os.Stat(logs); err != nil {
			t.Skipf("the published logs are absent: %v", err)
		}
		b, url := browser{t, ctx}, serve(t, analyzer, logs)
		b.do(chromedp.EmulateViewport(1280, 900), chromedp.Navigate(url))
		b.expect("unpriced", "claude-opus-4-6")
		b.picture("published")
		b.do(chromedp.Navigate(url + "/#/session/4d5611e5"))
		b.expect("Context size", "Sub-agents")
		b.picture("published-xray")
	})
}

func (b browser) tour(url string) {
	b.do(chromedp.EmulateViewport(1280, 900), chromedp.Navigate(url))
	b.expect("6 sessions", "Spend by day", "claude-opus-4-5", "read_file", "Parser recoveries")
	b.wait(`document.querySelectorAll(".chart .column").length === 9`)
	b.picture("overview")

	b.click(`//nav/a[.="Findings"]`)
	b.expect("Edits never verified", "STAGING_HOST")
	b.picture("findings")

	b.click(`//nav/a[.="Sessions"]`)
	b.expect("Peak context")
	b.click(`//th/button[.="Grade"]`)
	b.click(`//th/button[.="Grade"]`)
	if grades := b.texts(".grade"); len(grades) != 6 || grades[0] != "F" || grades[5] != "A" {
		b.Errorf("sorted by rising grade, the list is %v", grades)
	}
	b.picture("sessions")
	b.do(chromedp.SendKeys(`//input[@aria-label="Filter"]`, "coupon"))
	b.wait(`document.querySelectorAll("tbody tr").length === 1`)

	b.click(`//tbody//a`)
	b.expect("Context size", "no check ran after the code was changed", "cache lost: idle")
	b.wait(`document.querySelectorAll(".chart .column").length === 20`)
	b.picture("xray")
	b.click(`(//*[@class="column link"])[3]`)
	b.wait(`document.querySelectorAll("details.reply[open]").length === 1`)

	b.do(chromedp.SendKeys(`//input[@name="q"]`, "TestRounding\r"))
	b.expect("1 result")
	if marks := b.texts("mark"); !slices.Equal(marks, []string{"TestRounding"}) {
		b.Errorf("the marks are %q", marks)
	}
	b.picture("search")
	b.click(`//a[@class="hit"]`)
	b.expect("got 1999, want 2000") // its row is open

	b.do(chromedp.EmulateViewport(390, 800), chromedp.Navigate(url+"/#/"))
	b.expect("6 sessions")
	b.do(chromedp.SendKeys(`//select`, "Last 7"))
	b.expect("4 sessions")
	b.wait(`document.documentElement.scrollWidth <= innerWidth`)
	b.picture("phone")
}

// markup puts HTML into each string of a log, and visits each page.
func (b browser) markup(analyzer string) {
	const html = `<img class=injected src=x onerror=alert(1)>"'é`
	text, _ := json.Marshal(html)
	var log strings.Builder
	for i := range 4 {
		for _, rest := range []string{
			`"type":"user","message":{"content":%[1]s}`,
			`"type":"assistant","requestId":"r%[2]d","message":{"id":"m","model":%[1]s,"usage":{"input_tokens":9},` +
				`"content":[{"type":"text","text":%[1]s},{"type":"tool_use","id":"t%[2]d","name":%[1]s,"input":{"path":%[1]s}}]}`,
			`"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"t%[2]d","is_error":true,"content":%[1]s}]}`,
		} {
			fmt.Fprintf(&log, `{"sessionId":%[1]s,"cwd":%[1]s,"timestamp":"2026-04-01T10:00:0%[2]dZ",`+rest+"}\n", text, i)
		}
	}
	path := filepath.Join(b.TempDir(), "s.jsonl")
	if err := os.WriteFile(path, []byte(log.String()), 0o600); err != nil {
		b.Fatal(err)
	}
	url := serve(b.T, analyzer, path)
	check := func(heading string) {
		b.expect(heading, html)
		if n := len(b.texts(".injected")); n > 0 {
			b.Errorf("%s: the log made %d elements", heading, n)
		}
	}
	for _, page := range [][2]string{{"", "Tokens by day"}, {"findings", "Errors gather"}, {"search/onerror", "results for"}, {"sessions", "Peak context"}} {
		b.do(chromedp.EmulateViewport(1280, 900), chromedp.Navigate(url+"/#/"+page[0]))
		check(page[1])
	}
	b.click(`//tbody//a`)
	b.click(`//details[contains(@class, "call")]/summary`)
	b.wait(`document.querySelector("pre") !== null`)
	check("Timeline")
}

// serve starts the analyzer in a home of its own, and returns its URL.
func serve(t *testing.T, analyzer string, args ...string) string {
	home := t.TempDir()
	cmd := exec.Command(analyzer, append([]string{"serve", "-port", "0"}, args...)...)
	cmd.Stderr, cmd.Env = os.Stderr, os.Environ()
	for _, name := range []string{"HOME", "USERPROFILE", "LocalAppData", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "TMPDIR"} {
		cmd.Env = append(cmd.Env, name+"="+home)
	}
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	line, err := bufio.NewReader(out).ReadString('\n')
	if err != nil {
		t.Fatalf("the analyzer did not start: %v", err)
	}
	return strings.Fields(line)[1]
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.Fatal(err)
	}
}

func (b browser) click(xpath string) {
	b.Helper()
	b.do(chromedp.Click(xpath))
}

func (b browser) wait(condition string) {
	b.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		met, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool](condition))
		if met {
			return
		}
		if time.Now().After(deadline) {
			b.Fatalf("never true: %s (%v)\nThe page says: %.2000s", condition, err, b.texts("main"))
		}
	}
}

// expect waits until the page shows all the texts.
func (b browser) expect(texts ...string) {
	b.Helper()
	list, _ := json.Marshal(texts)
	b.wait(fmt.Sprintf(`%s.every(text => document.querySelector("main").innerText.includes(text))`, list))
}

func (b browser) texts(selector string) []string {
	b.Helper()
	texts, err := chromedp.Run(b.ctx, chromedp.Evaluate[[]string](fmt.Sprintf(`[...document.querySelectorAll(%q)].map(e => e.textContent)`, selector)))
	if err != nil {
		b.Fatal(err)
	}
	return texts
}

func (b browser) picture(name string) {
	b.Helper()
	dir := os.Getenv("HARDY_TEST_SCREENSHOTS")
	if dir == "" {
		return
	}
	png, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, name+".png"), png, 0o600)
	}
	if err != nil {
		b.Fatal(err)
	}
}
