package main

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/hardy/hardy/agent"
	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/logjson"
	"github.com/hardy/hardy/tool"
)

// delegate returns the tool that hands a task to another coder.
func (c *coder) delegate(w *workspace) tool.Tool {
	type input struct {
		Task     string `json:"task" jsonschema:"minLength=1,description=The whole task. The agent sees nothing of this conversation."`
		Worktree bool   `json:"worktree,omitempty" jsonschema:"description=Work apart in a new git worktree of the last commit."`
	}
	return tool.New("delegate", "Hand a task to another coder, with a fresh context. Several can run at once.",
		func(ctx context.Context, in input) (tool.Result, error) {
			if in.Worktree {
				return c.inWorktree(ctx, w, in.Task)
			}
			return agent.Spawn(ctx, w.worker(), llm.Text(in.Task))
		}, tool.Delegates)
}

// worker returns the coder as a sub-agent, which its parent's mode binds.
func (w *workspace) worker() *agent.Agent {
	a := *w.agent
	a.Name, a.Modes = "worker", nil
	return &a
}

// workspaceKey is the context key of the worktree that a call is made in.
type workspaceKey struct{}

func (c *coder) inWorktree(ctx context.Context, parent *workspace, task string) (tool.Result, error) {
	if c.currentMode().ReadOnly {
		return tool.Result{Text: "Not run: this mode is read-only, and a worktree is a change. Delegate without one.", Error: true}, nil
	}
	key := tool.CallFrom(ctx).Key
	tree, err := parent.repo.Worktree(ctx, key)
	if err != nil {
		return tool.Result{}, err
	}
	// The call is made again after each question, and its jobs must last.
	kept, _ := c.worktrees.Load(key)
	w, _ := kept.(*workspace)
	if w == nil {
		if w, err = c.newWorkspace(tree.Dir, c.runner.Agent.Model); err != nil {
			return tool.Result{}, err
		}
		c.worktrees.Store(key, w)
	}
	res, err := agent.Spawn(context.WithValue(ctx, workspaceKey{}, w), w.worker(), llm.Text(task))
	if err != nil || len(res.Questions) > 0 || ctx.Err() != nil {
		return res, err
	}
	c.worktrees.Delete(key)
	w.shell.Close()
	report, err := tree.Finish(ctx)
	res.Text = strings.TrimSpace(res.Text + "\n\n" + report)
	res.Read, res.Changed = nil, nil // they are not the parent's files
	return res, err
}

// resultPath returns where a session's file tools can open a saved result. They
// cannot leave a worktree, so a sub-agent in one gets a link of its own.
func (c *coder) resultPath(session, name string) string {
	path := logjson.Dir(logDir).Path(session, name)
	for key, w := range c.worktrees.Range {
		if strings.HasPrefix(session+".", key.(string)+".") {
			if err := linkResult(c.store().Path(session, name), w.(*workspace).dir, path); err != nil {
				c.screen.Warn(err)
			}
		}
	}
	return filepath.ToSlash(path)
}

func linkResult(saved, dir, path string) error {
	if err := os.MkdirAll(filepath.Join(dir, filepath.Dir(path)), 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(dir, logDir, ".gitignore"), []byte("*\n"), 0o600); err != nil {
		return err
	}
	return os.Link(saved, filepath.Join(dir, path))
}
