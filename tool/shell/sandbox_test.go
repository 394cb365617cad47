//go:build unix

package shell_test

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hardy/hardy/tool"
	"github.com/hardy/hardy/tool/shell"
)

// confined returns a sandboxed shell, and the folder that holds its workspace,
// its home and its only temporary folder.
func confined(t *testing.T) (f *fixture, outside string) {
	if err := shell.CheckSandbox(); err != nil {
		t.Skip(err)
	}
	f = setup(t, shell.Options{})
	outside, f.dir = f.dir, filepath.Join(f.dir, "work")
	f.put("../victim", "safe")
	f.put("../extra/x", "")
	f.put("file", "")
	moveHome(f, outside)
	f.open(shell.Options{Writable: []string{"../extra"}})
	f.Unshare()
	return f, outside
}

// moveHome keeps the test out of the user's own caches.
func moveHome(f *fixture, dir string) {
	f.Setenv("RUSTUP_HOME", cmp.Or(os.Getenv("RUSTUP_HOME"), os.Getenv("HOME")+"/.rustup"))
	for name := range strings.FieldsSeq("XDG_CACHE_HOME XDG_CONFIG_HOME GOENV GOPATH GOCACHE GOMODCACHE GOTMPDIR " +
		"npm_config_cache NPM_CONFIG_CACHE CARGO_HOME CARGO_TARGET_DIR") {
		f.Setenv(name, "") // which restores it afterwards
		f.must(os.Unsetenv(name))
	}
	f.Setenv("HOME", dir+"/home")
	f.Setenv("TMPDIR", dir+"/tmp")
	f.must(os.MkdirAll(dir+"/tmp", 0o777))
	f.must(os.MkdirAll(dir+"/home/.config/go/telemetry", 0o777))
	f.must(os.WriteFile(dir+"/home/.config/go/telemetry/mode", []byte("off"), 0o666)) // or go leaves a writer running
}

func TestNeverSilentlyUnconfined(t *testing.T) {
	f := setup(t, shell.Options{})
	moveHome(f, t.TempDir())
	sh, err := shell.New(f.dir, nil)
	if err == nil {
		defer sh.Close()
	}
	if probe := shell.CheckSandbox(); (err == nil) != (probe == nil) {
		t.Errorf("New: %v; CheckSandbox: %v", err, probe)
	}
}

func TestSandbox(t *testing.T) {
	f, outside := confined(t)
	for _, command := range []string{"echo x > ../new", "echo x >> ../victim", "rm ../victim", "mv ../victim .", "mkdir ../d", "ln -s ../victim l; echo x > l"} {
		f.bash(command, "Permission denied", "sandbox")
	}
	f.bash("cat ../victim", "safe")
	f.bash(`mkdir a && mv file a/ && echo x >/dev/null && echo x >/dev/stderr && rm "$(mktemp)" && echo x > ../extra/x`, "[exit status 0]")

	c := f.prepare("bash", args{"command": "touch new"})
	c.Effects = tool.ReadOnly // as if the rules had been fooled
	f.has(c.Run(t.Context()).Text, "Permission denied")

	// The program itself, on whichever thread, is as free as before.
	for range 200 {
		done := make(chan error)
		go func() { done <- os.WriteFile(outside+"/victim", nil, 0o666) }()
		f.must(<-done)
	}
}

func TestSandboxedBuilds(t *testing.T) {
	for program, command := range map[string]string{
		"go": `echo 'module m' > go.mod && echo "package m; const _ = $RANDOM$RANDOM" > m.go && GOTOOLCHAIN=local GOWORK=off go build . && ` +
			`for d in $(go env GOCACHE GOMODCACHE); do rm "$(mktemp -p "$d")" || exit; done`,
		"npm":   `echo '{"name":"m","version":"1.0.0"}' > package.json && npm --offline --no-update-notifier pack && npm --offline --no-update-notifier --dry-run install ./m-1.0.0.tgz --no-audit`,
		"cargo": `cargo init --vcs none --name m --lib -q && cargo build --offline -q`,
	} {
		t.Run(program, func(t *testing.T) {
			if need(t, program); program != "go" && os.Getenv("HARDY_SLOW_TESTS") == "" {
				t.Skip("slow; set HARDY_SLOW_TESTS=1")
			}
			f, _ := confined(t)
			f.bash(command, "[exit status 0]")
		})
	}
}
