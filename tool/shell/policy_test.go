//go:build unix

package shell_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hardy/hardy/agent"
	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/llm/llmtest"
	"github.com/hardy/hardy/tool"
	"github.com/hardy/hardy/tool/shell"
)

// The commands in this file are judged, never run.

func project(t *testing.T, opts shell.Options) *fixture {
	f := setup(t, opts)
	for _, name := range []string{"a.go", "sub/b.go", ".env", "prod.env", ".env.example", "flags/-delete", "links/x"} {
		f.put(name, "")
	}
	f.must(os.Symlink(t.TempDir(), filepath.Join(f.dir, "links/out")))
	f.must(os.Symlink("../.env", filepath.Join(f.dir, "links/keys")))
	return f
}

func yes(context.Context, *tool.Call) tool.Decision { return tool.Decision{Verdict: tool.Allow} }

// lines splits a list of commands, in which ⏎ stands for a newline.
func lines(text string) (commands []string) {
	for line := range strings.Lines(strings.TrimSpace(text)) {
		commands = append(commands, strings.ReplaceAll(strings.TrimSpace(line), "⏎", "\n"))
	}
	return commands
}

func (f *fixture) judges(next tool.Policy, want tool.Verdict, commands ...string) {
	f.Helper()
	for _, command := range commands {
		got := f.Policy(next)(f.Context(), f.prepare("bash", args{"command": command}))
		if got.Verdict != want || want != tool.Allow && got.Reason == "" {
			f.Errorf("%.100q: got %+v, want verdict %d", command, got, want)
		}
	}
}

func TestHarmlessReads(t *testing.T) {
	t.Parallel()
	f := project(t, shell.Options{})
	for _, command := range lines(`
		ls
		ls -la sub . 2>/dev/null
		cat a.go "sub/b.go" .env.example | head -n 5 2>&1
		wc -l *.go sub/*.go
		cat ` + f.dir + `/a.go
		cd sub && ls; pwd
		(ls) && { pwd; } || echo 'a $b' # comment
		git status --short⏎git --no-pager log --oneline -5 HEAD~2..HEAD
		git diff --stat -- a.go
		git branch -av
		grep -n /api/ a.go
		grep -rn TODO sub
		grep -rn -A 3 -B1 /api/ sub
		grep -rn --include='*.go' TODO .
		rg -n 'func \w+' -g '*.go'
		rg TODO
		find . -name '*.go' -not -path './.git/*'
		sed -n '1,20p' a.go
		sort < a.go | uniq -c | cut -d/ -f1 | tr / _
		timeout 5 env ls
		command -v go
		ls \⏎ -la
		git grep -n process.env
		echo *.go
		cat <<'E'⏎$(rm x)⏎E`) {
		f.judges(nil, tool.Allow, command)
		if !f.prepare("bash", args{"command": command}).Effects.Has(tool.ReadOnly) {
			t.Errorf("%q is not ReadOnly", command)
		}
	}
	if f.prepare("bash", args{"command": "tail -f a.go", "background": true}).Effects != 0 {
		t.Error("starting a job is ReadOnly")
	}
}

func TestEverythingElseAsks(t *testing.T) {
	t.Parallel()
	f := project(t, shell.Options{})
	for _, command := range append(lines(`
		git status; rm -rf x
		grep -A 3 x .env
		grep -r -C 2 x
		grep -e -A 3 ../x
		ls | rm x
		ls & rm x
		ls⏎rm x
		ls || (rm x)
		echo $(rm x)
		echo "`+"`rm x`"+`"
		cat <(rm x)
		cat <<E⏎$(rm x)⏎E
		echo $((1))
		echo "unclosed
		ls # \⏎rm x
		echo "$\⏎(rm x)"
		echo a\ \⏎#; rm x
		cat <<E⏎$\⏎(rm x)⏎E
		cat <<E⏎E\⏎⏎rm x⏎E
		cat <<-E⏎	\⏎E⏎rm x⏎E
		cat <<$'\x45'⏎E⏎rm x⏎\x45
		cat \.?/x
		cat prod.env
		echo ../*
		git diff . sub
		git statusx
		lsof
		./ls
		ls > f
		ls >> f
		ls &> f
		ls >& f
		ls <> f
		> f
		{ ls; } > f
		cat < /dev/tcp/localhost/1
		env rm x
		env
		env PATH=. ls
		timeout 5 rm x
		xargs rm
		sh -c ls
		find -delete
		find . -exec rm {} +
		find . -fprint f
		find -L .
		cd flags && find *
		git branch -D x
		git branch x
		git tag v1
		git stash
		git -c core.pager=x log
		git -C sub status
		git diff --output=f
		git diff --outp f
		git grep -Orm x
		git show HEAD:.env
		rg --pre rm x
		rg --hidden KEY
		rg -g '*' KEY
		grep -r KEY
		grep -rn KEY .
		grep -r -A 3 KEY
		grep -r --include='*' KEY
		grep -f.env a.go
		grep -5f.env a.go
		cat sub"/."*/x
		grep .env -e KEY
		diff . sub
		sort -o f a.go
		sort -uof a.go
		uniq a.go f
		sed -i s/a/b/ a.go
		sed -n 1p -i a.go
		sed -n 'w f' a.go
		cat /etc/hostname
		cat ../x
		cat ~/x
		cat $HOME/x
		cat $'\x2eenv'
		cat {a.go,.env}
		cat .env
		cat .e\nv
		cat .e"n"v
		cat .en?
		cat < .env
		cat links/keys
		cat links/out/x
		cat links/out/../x
		cat links/*
		cd links && cat keys
		cd / && ls
		cd; ls
		X=1 ls
		PATH=.; ls
		export X=1
		ls() { rm x; }; ls
		for f in a; do ls; done
		[[ -v x ]]
		printf -v PATH .`), "ls\r\nls", strings.Repeat("( ", 30000), strings.Repeat("echo a; ", 5000)) {
		f.judges(nil, tool.Ask, command)
		if f.prepare("bash", args{"command": command}).Effects != 0 {
			t.Errorf("%.100q promises something", command)
		}
	}
}

func TestWithoutBash(t *testing.T) {
	sh, err := exec.LookPath("sh")
	if err != nil {
		t.Skip(err)
	}
	f, bin := project(t, shell.Options{}), t.TempDir()
	f.must(os.Symlink(sh, filepath.Join(bin, "sh")))
	t.Setenv("PATH", bin)
	f.open(shell.Options{Unconfined: true})
	f.judges(nil, tool.Allow, "ls 2>/dev/null | wc -l")
	f.judges(nil, tool.Ask, "ls &>/dev/null rm x")
}

func TestRules(t *testing.T) {
	t.Parallel()
	f := project(t, shell.Options{Rules: shell.Rules{
		Allow: []string{"go test", "make *", "rm build $", "git", "cp", "CGO_ENABLED=0 go build"},
		Deny:  []string{"git push", "rm -rf", "curl", "cat a.go"},
	}})
	f.judges(nil, tool.Allow, lines(`
		go test ./... 2>&1 | tail -5
		cd sub && timeout 60 go test -run 'A|B' .
		make
		rm build
		git stash push
		CGO_ENABLED=0 go build .`)...)
	f.judges(nil, tool.Ask, lines(`
		go testx
		go test; rm x
		go test > f
		go test $FLAGS
		go test -coverprofile=/etc/x
		GOFLAGS=-x go test
		rm build src
		cp .env x
		cd / && make`)...)
	denied := lines(`
		git push
		git -C sub push --force
		ls && /usr/bin/git "pu"sh
		rm -fr x
		rm x -r -f
		X=1 curl x
		echo $(curl x)
		sudo -u me env A=1 curl x
		find . -exec rm -rf {} +
		bash -lc 'eval "curl x"'
		if true; then \curl x; fi
		cat sub/b.go a.go`)
	f.judges(nil, tool.Deny, denied...)
	f.judges(yes, tool.Deny, denied...)
	f.judges(yes, tool.Ask, "$X push", "eval $X", "echo x | sh", "env $X", "ls 'unclosed")
	f.judges(yes, tool.Allow, "rm x > $f", "for f in *; do wc $f; done")
	f.judges(func(context.Context, *tool.Call) tool.Decision {
		return tool.Decision{Verdict: tool.Deny, Reason: "no"}
	}, tool.Deny, "ls")
}

func TestProtectedPathsAskEvenUnderYes(t *testing.T) {
	f := project(t, shell.Options{Rules: shell.Rules{Allow: []string{"cp"}}, Protect: []string{"agents"}})
	f.judges(yes, tool.Ask, "echo x >> .git/config", "cp a.go .git/hooks/pre-commit", "cd .git && tee config", "rm -r agents",
		"dd of=.mcp.json", "git config core.hooksPath x")
	f.judges(yes, tool.Allow, "cat .git/config", "grep -r --exclude-dir .git x .", "tar cf x.tar --exclude=.git .", "git config user.name")
}

func TestRepositoryCannotLoosenPolicy(t *testing.T) {
	opts := shell.Options{Project: shell.Rules{Allow: []string{"make"}, Deny: []string{"ls"}}}
	f := project(t, opts)
	f.judges(nil, tool.Ask, "make")
	f.judges(nil, tool.Deny, "ls")
	opts.Trusted = true
	project(t, opts).judges(nil, tool.Allow, "make")

	need(t, "git")
	f.must(exec.Command("git", "init", "-q", f.dir).Run())
	f.judges(nil, tool.Allow, "git status")
	f.must(exec.Command("git", "-C", f.dir, "config", "diff.external", "x").Run())
	f.judges(nil, tool.Ask, "git diff")
}

func TestAlwaysIsNarrow(t *testing.T) {
	t.Parallel()
	for command, want := range map[string][]string{
		"go test ./... | tail":         {"go test"},
		"npm run build && make -j4 x":  {"npm run build", "make -j4 x $"},
		"python3 -m pytest -x":         {"python3 -m pytest"},
		"python3 'my script.py'":       {"python3 'my script.py' $"},
		"timeout 9 rm *.go":            {"rm '*.go' $"},
		"CGO_ENABLED=0 go build ./sub": {"'CGO_ENABLED=0' go build"},
		"cat /etc/hostname":            {"cat /etc/hostname $"},

		"python3": nil, "python3 -c pass": nil, "bash -c ls": nil, "cat a.go | sh": nil, "echo x | psql": nil,
		"sudo ls": nil, "rm $x": nil, "ls > f": nil, "curl x": nil, "rm .git/config": nil,
	} {
		f := project(t, shell.Options{Rules: shell.Rules{Deny: []string{"curl"}}})
		got := f.Suggest(&llm.Proposal{Tool: "bash", Arguments: f.prepare("bash", args{"command": command}).Arguments})
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(command, diff)
		}
		if f.must(f.Allow(got...)); got != nil {
			f.judges(nil, tool.Allow, command)
		}
		f.judges(nil, tool.Ask, "python3 other.py", "rm a.go", "go run .", "npm run deploy")
	}
}

func TestNobodyAttending(t *testing.T) {
	f := setup(t, shell.Options{})
	model := llmtest.Script(llmtest.Reply(llmtest.Call("bash", `{"command": "touch x"}`)))
	runner := &agent.Runner{Agent: &agent.Agent{Model: model, Tools: f.tools}, Policy: f.Policy(nil)}
	res, _ := runner.Run(t.Context(), llm.Text("go"))
	if res == nil || len(res.Questions) != 1 || res.Questions[0].Proposal.Preview != "touch x" {
		t.Errorf("got %+v", res)
	}
	f.bash("ls x", "No such file")
}

func TestReadRules(t *testing.T) {
	f := setup(t, shell.Options{})
	path := filepath.Join(f.dir, "rules")
	if rules, err := shell.ReadRules(path); err != nil || rules.Allow != nil {
		t.Errorf("a missing file: %v, %v", rules, err)
	}
	f.put("rules", "\uFEFF# mine\r\n\r\n  Allow\tgo test \r\ndeny: git push")
	got, err := shell.ReadRules(path)
	if diff := cmp.Diff(shell.Rules{Allow: []string{"go test"}, Deny: []string{"git push"}}, got); diff != "" {
		t.Error(err, diff)
	}
	for _, line := range []string{"permit ls", "allow", "allow *", "deny ls; rm", "allow $X", `deny "git push"`, "deny git “push”", "deny ls\x00"} {
		f.put("rules", "\n"+line)
		if _, err := shell.ReadRules(path); err == nil || !strings.Contains(err.Error(), "rules:2: ") {
			t.Errorf("%q: %v", line, err)
		}
	}
}
