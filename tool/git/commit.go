package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hardy/hardy/tool"
	"github.com/hardy/hardy/tool/internal/host"
)

// Reminder points a model to commit_and_push. It suits shell.Options.Reminder.
const Reminder = "Reminder: use the commit_and_push tool to commit and push, not git or gh in the shell. " +
	"It picks a branch, formats, and leaves the user's own changes out."

type commitArgs struct {
	Message string   `json:"message" jsonschema_description:"A short imperative subject, a blank line, and why."`
	Branch  string   `json:"branch,omitempty" jsonschema_description:"A new branch named for the change: fix/parse-empty-input. Omit it to stay on a branch that is not the default."`
	Include []string `json:"include,omitempty" jsonschema_description:"Files to commit although the user had changed them before this session. Only if the user asks."`
}

// Commit returns the commit_and_push tool, which needs [Repo.Extension]. Its
// description reflects the repository as it is now.
//
// The tool checks out a branch, formats, commits, pushes and has the diff
// reviewed. It never forces a push, commits to the default branch, or takes in
// a .env or a file that holds the user's own changes. After a
// failure it says what was done, and a second call carries on from there.
func (r *Repo) Commit() tool.Tool {
	opts := []tool.Option{tool.Preview(r.preview)}
	if !r.Unattended {
		opts = append(opts, tool.Confirm())
	}
	return tool.New("commit_and_push", r.describe(), r.commit, opts...)
}

func (r *Repo) describe() string {
	text := "Commit this session's changes on a branch, never the default one, and push it. " +
		"Use it only when the user asks, and in place of git commit and git push. " +
		"Files that the user had already changed, and .env, are left out."
	if len(r.Formatters) > 0 {
		text += " It runs the project's formatters first, so you need not."
	} else {
		text += " No formatter runs, so match the style of the code yourself."
	}
	if hasCI(r.Dir) {
		text += " The repository has CI workflows, which a push may start: run the checks that they run first."
	} else {
		text += " The repository has no CI workflows, so run the tests yourself first."
	}
	if r.Review != nil {
		text += " It returns a review of the diff; fix the findings that are real, and call it again."
	}
	return text
}

// hasCI looks in dir and its parents, up to the top of the working tree.
func hasCI(dir string) bool {
	dir, _ = filepath.Abs(dir)
	exists := func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil
	}
	for !exists(".git") && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	for _, forge := range []string{".github", ".forgejo", ".gitea"} {
		entries, _ := os.ReadDir(filepath.Join(dir, forge, "workflows"))
		if slices.ContainsFunc(entries, func(e os.DirEntry) bool { return slices.Contains([]string{".yml", ".yaml"}, filepath.Ext(e.Name())) }) {
			return true
		}
	}
	return slices.ContainsFunc([]string{".gitlab-ci.yml", ".circleci/config.yml", "Jenkinsfile", "azure-pipelines.yml"}, exists)
}

func (r *Repo) commit(ctx context.Context, in commitArgs) (tool.Result, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	p, err := r.plan(ctx, in)
	if err != nil {
		return tool.Result{}, err
	}
	var done strings.Builder
	var res tool.Result
	if err := r.execute(ctx, p, in.Message, &done, &res); err != nil {
		if done.Len() == 0 {
			done.WriteString("Nothing was changed.\n")
		}
		res.Text, res.Error = done.String()+p.leftOut()+"Failed: "+err.Error(), true
		return res, nil
	}
	res.Text = done.String() + p.leftOut()
	if r.Review == nil {
		return res, nil
	}
	findings := ""
	diff, err := p.published(ctx)
	if err == nil {
		findings, res.Usage, err = r.Review(ctx, diff)
	}
	if findings != "" {
		res.Text += "Review findings:\n" + findings + "\n"
	}
	if err != nil {
		res.Text += "The review failed, which undoes none of this: " + err.Error()
	} else if findings == "" {
		res.Text += "The review found nothing."
	}
	return res, nil
}

// execute carries out the plan, and writes to done each step that succeeds.
func (r *Repo) execute(ctx context.Context, p *plan, message string, done *strings.Builder, res *tool.Result) error {
	// The remote knows its default branch best. If it is out of reach, the push will say so.
	if p.remote != "" && strings.HasPrefix(p.ask(ctx, "ls-remote", "--symref", "--", p.remote, "HEAD"), "ref: refs/heads/"+p.branch+"\t") {
		return defaultBranchError(p.branch)
	}
	if p.branch != p.current {
		if _, err := p.git(ctx, "switch", "--no-track", "--create", p.branch); err != nil {
			return err
		}
		fmt.Fprintf(done, "Created and checked out the branch %s.\n", p.branch)
	}
	for _, f := range r.Formatters {
		files := f.files(p.tree, p.paths)
		if len(files) == 0 {
			continue
		}
		if err := f.run(ctx, p.tree, files); err != nil {
			return fmt.Errorf("nothing was committed or pushed: %w", err)
		}
		for _, name := range files {
			res.Changed = append(res.Changed, strings.TrimPrefix(name, "./"))
		}
		fmt.Fprintf(done, "Ran %s.\n", strings.Join(f.Command, " "))
	}
	if len(p.paths) > 0 {
		err := p.commit(ctx, message)
		if p.head(context.WithoutCancel(ctx)) != p.base { // as it may be after a cancel too
			err = p.checkCommit(context.WithoutCancel(ctx))
		}
		if err != nil {
			return fmt.Errorf("nothing was committed or pushed: %w", err)
		}
		res.State = p.baseline.release(p.paths)
		fmt.Fprintf(done, "Committed %s\n", p.ask(context.WithoutCancel(ctx), "show", "--no-color", "--no-textconv", "--stat", "--format=%h: %s"))
		if _, err := p.feed(context.WithoutCancel(ctx), pathspecs(p.paths), "reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul"); err != nil {
			return fmt.Errorf("nothing was pushed, and git reset must bring the index up to date for these files: %w", err)
		}
	}
	if p.remote == "" {
		return errors.New("the commit was not pushed: the repository has no remote, or several and no origin")
	}
	ref := "refs/heads/" + p.branch
	if _, err := p.git(ctx, "push", "--set-upstream", "--no-follow-tags", "--recurse-submodules=no", "--", p.remote, ref+":"+ref); err != nil {
		return fmt.Errorf("the branch %s was not pushed. Do not force it; once the cause is fixed, call again to push: %w", p.branch, err)
	}
	fmt.Fprintf(done, "Pushed %s to %s.\n", p.branch, p.remote)
	if len(p.unpushed) > 0 {
		fmt.Fprintf(done, "Earlier commits pushed: %s\n", list(p.unpushed))
	}
	return nil
}

// commit commits the paths from a copy of the index, so whatever else the user
// has staged stays as it is. Git's --only would do that too, but it brings back
// a file that is no longer tracked, and fails on one that became a directory.
func (p *plan) commit(ctx context.Context, message string) error {
	scratch, index, err := p.scratch()
	if err != nil {
		return err
	}
	defer os.RemoveAll(filepath.Dir(index))
	// From an empty index git would read every file. It also goes by the index's time.
	own := filepath.Join(p.ask(ctx, "rev-parse", "--absolute-git-dir"), "index")
	if info, err := os.Stat(own); err == nil {
		data, err := os.ReadFile(own)
		if err = errors.Join(err, os.WriteFile(index, data, 0o600), os.Chtimes(index, info.ModTime(), info.ModTime())); err != nil {
			return err
		}
	}
	present := slices.DeleteFunc(slices.Clone(p.paths), func(path string) bool { return slices.Contains(p.deleted, path) })
	if _, err := scratch.git(ctx, "read-tree", "--reset", p.orEmpty(ctx, p.base)); err != nil {
		return err
	}
	if _, err := scratch.feed(ctx, strings.Join(p.deleted, "\x00"), "update-index", "--force-remove", "-z", "--stdin"); err != nil {
		return err
	}
	if _, err := scratch.feed(ctx, strings.Join(present, "\x00"), "update-index", "--add", "--remove", "-z", "--stdin"); err != nil {
		return err
	}
	_, err = scratch.git(ctx, "commit", "--quiet", "--cleanup=whitespace", "--message="+message)
	return err
}

// checkCommit takes the new commit back if a hook, with git add -A or the like,
// has put in what was left out.
func (p *plan) checkCommit(ctx context.Context) error {
	out, err := p.git(ctx, "diff-tree", "-r", "--name-only", "-z", p.orEmpty(ctx, p.base), "HEAD", "--")
	planned := map[string]bool{}
	for _, name := range p.paths {
		planned[name] = true
	}
	swept := slices.DeleteFunc(names(out), func(name string) bool {
		rel, inside := strings.CutPrefix(name, p.prefix)
		return planned[name] || inside && !host.Secret(name) && !isLog(name) && !slices.Contains(p.users, rel) && !slices.Contains(p.secrets, rel+"/")
	})
	if len(swept) == 0 {
		return err
	}
	undo := []string{"update-ref", "HEAD", p.base}
	if p.base == "" {
		undo = []string{"update-ref", "-d", "HEAD"}
	}
	_, err = p.git(ctx, undo...)
	return errors.Join(fmt.Errorf("a git hook added %s, so the commit was taken back; tell the user", list(swept)), err)
}

// published returns the diff of what this session's commits pushed or, if it
// has made none, of what the earlier ones did.
func (p *plan) published(ctx context.Context) (string, error) {
	base, earlier := p.base, p.ours
	if len(earlier) == 0 && len(p.paths) == 0 {
		earlier = p.unpushed
	}
	if len(earlier) > 0 {
		oldest, _, _ := strings.Cut(earlier[len(earlier)-1], " ")
		base = p.ask(ctx, "rev-parse", "--verify", oldest+"^")
	}
	base = p.orEmpty(ctx, base)
	out, err := p.git(ctx, "diff", "--name-only", "--no-renames", "-z", base, "HEAD", "--")
	if err != nil {
		return "", err
	}
	return p.diff(ctx, slices.DeleteFunc(names(out), host.Secret), base, "HEAD")
}
