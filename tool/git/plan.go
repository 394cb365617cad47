package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hardy/hardy/tool"
	"github.com/hardy/hardy/tool/internal/host"
)

// A plan is what a call of commit_and_push would do. Making one changes
// nothing and uses no network.
type plan struct {
	*tree
	baseline        baseline
	base            string // the current commit, if any
	current, branch string
	remote          string // empty if there is none

	paths          []string // to commit
	deleted        []string // those of them that the commit removes
	users, secrets []string // left out
	unpushed       []string // earlier commits that the push would carry, newest first: "id subject"
	ours           []string // the ids of those that were made during the session
}

func (r *Repo) plan(ctx context.Context, in commitArgs) (*plan, error) {
	if strings.TrimSpace(in.Message) == "" {
		return nil, errors.New("message is empty")
	}
	t, err := r.open(ctx)
	if err != nil {
		return nil, err
	}
	for _, state := range []string{"MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply"} {
		if _, err := os.Stat(filepath.Join(t.ask(ctx, "rev-parse", "--absolute-git-dir"), state)); err == nil {
			return nil, fmt.Errorf("a merge, rebase or the like is in progress (%s); it must be finished first", state)
		}
	}
	p := &plan{tree: t, base: t.head(ctx), current: t.ask(ctx, "branch", "--show-current"), remote: r.Remote}
	if remotes := strings.Fields(t.ask(ctx, "remote")); p.remote == "" && slices.Contains(remotes, "origin") {
		p.remote = "origin"
	} else if p.remote == "" && len(remotes) == 1 {
		p.remote = remotes[0]
	}
	if err := p.chooseBranch(ctx, in); err != nil {
		return nil, err
	}
	if len(in.Include) > 0 && r.Unattended {
		return nil, errors.New("include needs a person's approval, and this program asks for none; leave it out")
	}
	if err := p.chooseFiles(ctx, r, in.Include); err != nil {
		return nil, err
	}
	if p.base != "" && p.remote != "" {
		log, err := t.git(ctx, "log", "--format=%h %s", "HEAD", "--not", "--remotes="+p.remote, "--")
		if err != nil {
			return nil, err
		}
		p.unpushed = strings.FieldsFunc(log, func(r rune) bool { return r == '\n' })
		p.ours = strings.Fields(t.ask(ctx, "rev-list", "--ignore-missing", "HEAD", "--not", "--remotes="+p.remote, t.orEmpty(ctx, p.baseline.Head), "--"))
		if err := p.checkEarlier(ctx); err != nil {
			return nil, err
		}
	}
	// With nothing new, a call may still finish an earlier one's push.
	if len(p.paths) == 0 && (len(p.unpushed) == 0 || p.branch != p.current) {
		return nil, errors.New(strings.TrimSpace("there is nothing to commit or push.\n" + p.leftOut()))
	}
	return p, nil
}

// checkEarlier refuses to push a secret that was committed in some other way
// during the session.
func (p *plan) checkEarlier(ctx context.Context) error {
	out, err := p.git(ctx, "log", "--format=", "--name-only", "-z", "--no-renames", "--diff-filter=d", "--root", "--ignore-missing",
		"HEAD", "--not", "--remotes="+p.remote, p.orEmpty(ctx, p.baseline.Head), "--")
	if secrets := slices.DeleteFunc(names(out), func(name string) bool { return !host.Secret(name) }); len(secrets) > 0 {
		return fmt.Errorf("nothing was done, since a commit that is not yet pushed holds %s; ask the user to take that out, or to push it", list(secrets))
	}
	return err
}

var notSlug = regexp.MustCompile(`[^\pL\pN]+`)

func (p *plan) chooseBranch(ctx context.Context, in commitArgs) error {
	defaults := []string{"main", "master", "trunk", p.ask(ctx, "config", "init.defaultBranch"),
		strings.TrimPrefix(p.ask(ctx, "symbolic-ref", "refs/remotes/"+p.remote+"/HEAD"), "refs/remotes/"+p.remote+"/")}
	isDefault := func(name string) bool {
		return slices.ContainsFunc(defaults, func(d string) bool { return strings.EqualFold(d, name) })
	}
	exists := func(name string) bool { // one that is only on the remote is somebody else's
		return p.ask(ctx, "rev-parse", "--verify", "refs/heads/"+name) != "" ||
			p.ask(ctx, "rev-parse", "--verify", "refs/remotes/"+p.remote+"/"+name) != ""
	}

	if p.branch = in.Branch; p.branch == "" && p.current != "" && !isDefault(p.current) {
		p.branch = p.current
	} else if p.branch == "" {
		subject, _, _ := strings.Cut(strings.TrimSpace(in.Message), "\n")
		slug := cmp.Or(strings.Trim(fmt.Sprintf("%.50s", notSlug.ReplaceAllString(strings.ToLower(subject), "-")), "-"), "change")
		p.branch = slug
		for n := 2; isDefault(p.branch) || exists(p.branch); n++ {
			p.branch = fmt.Sprintf("%s-%d", slug, n)
		}
	}
	first, _, _ := strings.Cut(p.branch, "/")
	switch {
	case isDefault(p.branch):
		return defaultBranchError(p.branch)
	case p.ask(ctx, "check-ref-format", "--branch", p.branch) != p.branch || p.branch[0] == '+' ||
		slices.Contains([]string{"@", "refs", "heads", "remotes", p.remote}, first):
		return fmt.Errorf("%q cannot name a branch; use a name such as fix/parse-empty-input", p.branch)
	case p.branch != p.current && exists(p.branch):
		return fmt.Errorf("the branch %s exists already; choose another name", p.branch)
	}
	return nil
}

func defaultBranchError(branch string) error {
	return fmt.Errorf("%s is a default branch, which is never committed to; set branch to a name for this change", branch)
}

func (p *plan) chooseFiles(ctx context.Context, r *Repo, include []string) error {
	var err error
	if p.baseline, err = loadBaseline(tool.CallFrom(ctx)); err != nil {
		return err
	}
	included := map[string]bool{}
	for _, name := range include {
		path, err := r.locate(p.tree, name)
		if err != nil {
			return err
		}
		included[path] = true
	}
	changes, err := p.status(ctx, p.prefix, false)
	seen := map[string]bool{} // a file removed from the index alone is listed again, unless it is ignored
	for _, c := range changes {
		name := strings.TrimPrefix(c.path, p.prefix)
		switch {
		case seen[c.path]:
			p.deleted = slices.DeleteFunc(p.deleted, func(path string) bool { return path == c.path })
		case host.Secret(c.path) || strings.HasSuffix(c.path, "/"):
			p.secrets = append(p.secrets, name)
		case !included[c.path] && p.baseline.holds(ctx, p.tree, p.base, c):
			p.users = append(p.users, name)
		default:
			if p.paths = append(p.paths, c.path); c.deleted {
				p.deleted = append(p.deleted, c.path)
			}
		}
		seen[c.path] = true
	}
	return err
}

func (p *plan) leftOut() string {
	var b strings.Builder
	if len(p.users) > 0 {
		fmt.Fprintf(&b, "Left out whole, since they hold the user's own changes: %s\n", list(p.users))
	}
	if len(p.secrets) > 0 {
		fmt.Fprintf(&b, "Left out, as secrets or nested repositories: %s\n", list(p.secrets))
	}
	return b.String()
}

func (r *Repo) preview(ctx context.Context, in commitArgs) (string, error) {
	p, err := r.plan(ctx, in)
	if err != nil {
		return "", err
	}
	var b strings.Builder
	fmt.Fprintf(&b, "Branch: %s", p.branch)
	if p.branch != p.current {
		b.WriteString(" (new)")
	}
	fmt.Fprintf(&b, "\nPush to: %s\n", cmp.Or(p.remote, "nowhere; there is no remote"))
	if len(p.unpushed) > 0 {
		fmt.Fprintf(&b, "Earlier commits pushed too: %s\n", list(p.unpushed))
	}
	for _, f := range r.Formatters {
		if len(f.files(p.tree, p.paths)) > 0 {
			fmt.Fprintf(&b, "Format first with: %s\n", strings.Join(f.Command, " "))
		}
	}
	if len(in.Include) > 0 {
		fmt.Fprintf(&b, "Included with your own earlier changes: %s\n", list(in.Include))
	}
	if len(p.deleted) > 0 { // the diff does not show one that stays on disk
		fmt.Fprintf(&b, "Removed from the repository: %s\n", list(p.deleted))
	}
	b.WriteString(p.leftOut())
	if len(p.paths) == 0 {
		return b.String() + "Nothing new to commit.\n", nil
	}
	diff, err := p.diffWorking(ctx, p.base, p.paths)
	return fmt.Sprintf("%s\n    %s\n\n%s", &b, strings.ReplaceAll(strings.TrimSpace(in.Message), "\n", "\n    "), diff), err
}
