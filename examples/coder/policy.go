package main

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/tool"
)

const commitTool = "commit_and_push"

// protected returns the paths in dir that define agents, modes, skills, rules
// and trust, beside those that the tools protect by themselves. A write to one
// always asks. AGENTS.md is left out: it permits nothing, and keeping it is
// ordinary work.
func protected(dir string) []string {
	globs := []string{"**/.agents", "**/.claude", "**/.cursor/rules", "**/.github/instructions"}
	if rel, err := filepath.Rel(dir, userFile()); err == nil && filepath.IsLocal(rel) {
		globs = append(globs, rel)
	}
	return globs
}

// policy judges a call by the rules of the directory that it is made in.
func (c *coder) policy(ctx context.Context, call *tool.Call) tool.Decision {
	if w, ok := ctx.Value(workspaceKey{}).(*workspace); ok {
		return w.policy(ctx, call)
	}
	return c.home.policy(ctx, call)
}

// consent is what the user has agreed to ahead of time. Deny rules and
// protected paths stand around it.
func (c *coder) consent(ctx context.Context, call *tool.Call) tool.Decision {
	_, granted := c.granted.Load(grantOf(call.Name))
	agreed := c.yes || granted
	if call.Name == commitTool {
		agreed = c.push
	}
	if agreed {
		return tool.Decision{Verdict: tool.Allow}
	}
	return tool.AskUnlessReadOnly(ctx, call)
}

// grantOf names what "always" covers for a tool.
func grantOf(name string) string {
	if name == "write_file" || name == "replace_in_file" {
		return "file edits"
	}
	return name
}

// judge returns what the policy would now say of a proposal.
func (c *coder) judge(ctx context.Context, p *llm.Proposal) tool.Decision {
	return c.policy(ctx, &tool.Call{Name: p.Tool, Arguments: p.Arguments})
}

// always returns what an answer of "always" would allow until the program
// ends, and a function that allows it. It is nil if there is no narrow way to.
func (c *coder) always(ctx context.Context, p *llm.Proposal) (what string, allow func() error) {
	if rules := c.home.shell.Suggest(p); len(rules) > 0 {
		var phrases []string
		for _, rule := range rules {
			if command, exact := strings.CutSuffix(rule, " $"); exact {
				phrases = append(phrases, "exactly `"+command+"`")
			} else {
				phrases = append(phrases, "`"+rule+"` with any arguments")
			}
		}
		return strings.Join(phrases, ", "), func() error {
			c.config.rules.Allow = append(c.config.rules.Allow, rules...) // for worktrees to come
			for _, w := range c.worktrees.Range {
				if err := w.(*workspace).shell.Allow(rules...); err != nil {
					return err
				}
			}
			return c.home.shell.Allow(rules...)
		}
	}
	// A reason means that the path is protected, which no consent covers.
	if p.Tool == "bash" || p.Tool == commitTool || c.judge(ctx, p).Reason != "" {
		return "", nil
	}
	return grantOf(p.Tool), func() error {
		c.granted.Store(grantOf(p.Tool), true)
		return nil
	}
}
