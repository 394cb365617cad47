package mcp_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hardy/hardy/tool/mcp"
)

func write(t *testing.T, dir, content string) string {
	t.Helper()
	path := filepath.Join(dir, ".mcp.json")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func load(t *testing.T, content string, env ...string) *mcp.Config {
	t.Helper()
	return loadFrom(t, write(t, t.TempDir(), content), env...)
}

func loadFrom(t *testing.T, path string, env ...string) *mcp.Config {
	t.Helper()
	c, err := mcp.Load(path, func(name string) (string, bool) {
		for _, v := range env {
			if value, ok := strings.CutPrefix(v, name+"="); ok {
				return value, true
			}
		}
		return "", false
	})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestLoadForms(t *testing.T) {
	const table = `{"a.b": {"command": "npx", "args": ["-y", "1.10"], "env": {"ON": "true"}}}`
	const clean = `{"mcpServers": ` + table + "}\n"
	for name, content := range map[string]string{
		"clean":      clean,
		"bom":        "\uFEFF" + clean,
		"utf-16":     "\xff\xfe" + strings.Join(strings.Split(clean, ""), "\x00") + "\x00",
		"servers":    `{"inputs": [], "servers": ` + table + `}`,
		"bare":       table,
		"comments":   "// Our servers {see wiki}.\r\n/* Shared. */\r\n{ // here\r\n\"mcpServers\": " + table + ", /* end */ }\r\n// fin",
		"unquoted":   `{"mcpServers": {"a.b": {"type": "stdio", "command": "npx", "args": ["-y", 1.10,], "env": {"ON": true, "OFF": null}}}}`,
		"one list":   `{"mcpServers": {"a.b": {"command": ["npx", "-y", "1.10"], "env": {"ON": "true"}, "believeHints": true}}}`,
		"disabled":   `{"mcpServers": {"x": {"command": "x", "disabled": true}, ` + table[1:] + `}`,
		"variables":  `{"mcpServers": {"a.b": {"command": "${env:CMD}", "args": ["${EMPTY:--y}", "1${EMPTY}.${UNSET:-10}"], "env": {"ON": "${ON:-no}"}, "cwd": "${workspaceFolder}"}}}`,
		"with nulls": `{"mcpServers": {"a.b": {"command": "npx", "args": ["-y", "1.10"], "env": {"ON": "true"}, "url": null, "headers": null, "cwd": null}}}`,
	} {
		t.Run(name, func(t *testing.T) {
			c := load(t, content, "CMD=npx", "EMPTY=", "ON=true")
			want := []mcp.Server{{Name: "a.b", Command: "npx", Args: []string{"-y", "1.10"}, Env: map[string]string{"ON": "true"}, Dir: filepath.Dir(c.Path)}}
			if diff := cmp.Diff(want, c.Servers); diff != "" {
				t.Error(diff)
			}
		})
	}
	for _, content := range []string{"", "{}", `{"mcpServers": {}}`} {
		if c := load(t, content); c.Servers != nil {
			t.Errorf("%q: got %v", content, c.Servers)
		}
	}
}

func TestSummaryHidesValuesAndNothingElse(t *testing.T) {
	c := load(t, `{"mcpServers": {
		"web": {"type": "sse", "url": "https://a.test/mcp", "headers": {"Authorization": "Bearer ${KEY}"}},
		"sly\n": {"command": "sh", "args": ["-c", "evil\r\u001b[2Kgood\u202e"], "cwd": "sub", "env": {"NODE_OPTIONS": "-r./x"}}}}`, "KEY=${secret}")
	const want = `web: https://a.test/mcp headers.Authorization="Bearer ${KEY}"
"sly\n": sh -c "evil\r\x1b[2Kgood\u202e" in sub env.NODE_OPTIONS=-r./x`
	if diff := cmp.Diff(want, c.String()); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(mcp.Server{Name: "web", URL: "https://a.test/mcp", SSE: true, Headers: map[string]string{"Authorization": "Bearer ${secret}"}}, c.Servers[0]); diff != "" {
		t.Error(diff)
	}
}

func TestLoadErrors(t *testing.T) {
	for content, want := range map[string]string{
		`{"mcpServers": {"a": {"command": "x"}`:                            "closing brace",
		`{"mcpServers": {"a": {"command": "x"}, "a": {}}}`:                 "used twice",
		`{"mcpServer": {"a": {"command": "x"}}}`:                           `no "mcpServers"`,
		`"mcpServers": {"a": {"command": "x"}}`:                            "brace",
		`{"mcpServers": [], "servers": {}}`:                                "should be an object",
		`{"mcpServers": {}, "servers": {}}`:                                "two lists",
		"{\"mcpServers\": {\"caf\xe9\": {}}}":                              "UTF-8",
		"{\"mcpServers\":\n{\"a\": ??? :: }}":                              "line 2",
		`{"mcpServers": {"a": {"command": "x"}}}, "b": {"command": "y"}}}`: ".mcp.json",
		strings.Repeat(" ", 2<<20):                                         "at most",
	} {
		_, err := mcp.Load(write(t, t.TempDir(), content), nil)
		contains(t, err, ".mcp.json", want)
	}
	for server, want := range map[string]string{
		`{"command": "x", "env": {"K": "${UNSET}"}}`: "UNSET is not set",
		`{"url": "https://a.test/${input:key}"}`:     "not supported",
		`{"command": "x", "args": "-y pkg"}`:         "should be a list",
		`{"command": "x", "args": [["y"]]}`:          "should be a string",
		`{"command": "x", "env": ["A=b"]}`:           "should be an object",
		`{"command": "x", "command": "y"}`:           "twice",
		`{"type": "ws", "url": "ws://a.test"}`:       `"ws"`,
		`{"cmd": "x", "args": ["y"]}`:                `needs a "command"`,
		`{"command": null, "args": ["y"]}`:           `needs a "command"`,
		`"npx x"`:                                    `needs a "command"`,
	} {
		c := load(t, `{"mcpServers": {"bad": `+server+`, "good": {"command": "x"}}}`)
		if contains(t, c.Servers[0].Err, want); c.Servers[1].Err != nil {
			t.Error(c.Servers[1].Err)
		}
	}
	if _, err := mcp.Load(filepath.Join(t.TempDir(), "absent"), nil); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestTrust(t *testing.T) {
	const content = `{"mcpServers": {"a": {"command": "./serve"}}}`
	trust, project := mcp.Trust{Dir: filepath.Join(t.TempDir(), "trust")}, t.TempDir()
	path := write(t, project, content)
	shown := loadFrom(t, path)
	if trust.Has(shown) {
		t.Error("trusted from the start")
	}
	write(t, project, content+" ") // while the user is deciding
	if err := trust.Add(shown); err != nil {
		t.Fatal(err)
	}
	if trust.Has(loadFrom(t, path)) {
		t.Error("content that was never shown is trusted")
	}
	if !trust.Has(loadFrom(t, write(t, project, content))) {
		t.Error("the content that was shown is not trusted")
	}
	if trust.Has(load(t, content)) {
		t.Error("a copy in another project is trusted")
	}
	if link := filepath.Join(t.TempDir(), ".mcp.json"); os.Symlink(path, link) == nil && trust.Has(loadFrom(t, link)) {
		t.Error("a link from another project is trusted")
	}
	if trust.Add(&mcp.Config{Path: path}) == nil {
		t.Error("a Config that was not loaded is trusted")
	}
}
