package shell

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// CheckSandbox returns nil if commands can be confined on this machine, and
// otherwise an error that tells a person why not. It tries once per process.
func CheckSandbox() error { return probe() }

var probe = sync.OnceValue(func() error {
	if err := confine(nil, func() error { return nil }); err != nil {
		return fmt.Errorf("there is no sandbox for commands: %w", err)
	}
	return nil
})

// scratchPaths returns what every command may write.
func scratchPaths() []string {
	return []string{os.TempDir(), "/tmp", "/var/tmp", "/dev/shm", "/dev/null", "/dev/zero", "/dev/full"}
}

// cachePaths returns where build tools keep their caches, given the
// environment of commands. Directories of programs, such as ~/go/bin, are not
// among them. The sandbox can only admit what exists, so the caches of
// installed tools are created.
func cachePaths(environ []string) []string {
	env := map[string]string{}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	var paths []string
	add := func(program string, dirs ...string) {
		_, err := exec.LookPath(program)
		for _, dir := range dirs {
			if filepath.IsAbs(dir) && err == nil && os.MkdirAll(dir, 0o755) == nil {
				paths = append(paths, dir)
			}
		}
	}
	home := func(name string) string { return filepath.Join(env["HOME"], name) }

	add("sh", cmp.Or(env["XDG_CACHE_HOME"], home(".cache")))
	add("go", goCaches(environ)...)
	add("npm", cmp.Or(env["npm_config_cache"], env["NPM_CONFIG_CACHE"], home(".npm")))
	add("pnpm", home(".local/share/pnpm/store"))
	add("yarn", home(".yarn/berry/cache"))
	add("bun", home(".bun/install/cache"))
	cargo := cmp.Or(env["CARGO_HOME"], home(".cargo"))
	add("cargo", filepath.Join(cargo, "registry"), filepath.Join(cargo, "git"), env["CARGO_TARGET_DIR"])
	for _, lock := range []string{".package-cache", ".package-cache-mutate", ".global-cache"} {
		paths = append(paths, filepath.Join(cargo, lock))
	}
	// These are often run through a project's wrapper script, so only count if present.
	for _, dir := range []string{".m2/repository", ".m2/wrapper", ".gradle/caches", ".gradle/daemon", ".gradle/native", ".gradle/wrapper", ".gradle/.tmp"} {
		paths = append(paths, home(dir))
	}
	return paths
}

// goCaches asks the go command, which also knows what "go env -w" has set.
func goCaches(environ []string) []string {
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, "go", "env", "GOPATH", "GOCACHE", "GOMODCACHE", "GOTMPDIR")
	cmd.Dir, cmd.Env = "/", append(environ, "GOTOOLCHAIN=local")
	out, err := cmd.Output()
	if err != nil {
		return nil
	}
	dirs := strings.Split(string(out), "\n")
	first, _, _ := strings.Cut(dirs[0], string(filepath.ListSeparator))
	dirs[0] = filepath.Join(first, "pkg", "sumdb")
	return dirs
}
