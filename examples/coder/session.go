package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hardy/hardy/agent"
	"github.com/hardy/hardy/logjson"
)

// open switches to the session with the given id, or to a new one if that is
// empty. An empty mode leaves the session's as it is.
func (c *coder) open(ctx context.Context, id, mode string) error {
	if err := c.checkMode(mode); err != nil {
		return err
	}
	// A session outlives a move of its folder, so only a new one is given it.
	opts := &agent.Options{Existing: true}
	if id == "" {
		opts = &agent.Options{Meta: map[string]string{"project": c.dir}}
	}
	s, err := c.runner.Open(ctx, id, opts)
	switch {
	case errors.Is(err, logjson.ErrNotFound):
		return fmt.Errorf("there is no session %s in %s", id, logDir)
	case errors.Is(err, logjson.ErrLocked):
		return fmt.Errorf("session %s is open in another process", id)
	case err != nil:
		return err
	}
	res := s.Result()
	if mode != "" && mode != res.Mode {
		if err := s.SetMode(ctx, mode); err != nil {
			return errors.Join(err, s.Close())
		}
	}
	if c.session != nil {
		c.session.Close()
	}
	c.session, c.shown, c.inherited = s, res.Seq, map[string]bool{}
	for _, q := range res.Questions {
		c.inherited[q.ID] = true
	}
	return nil
}

func (c *coder) checkMode(name string) error {
	var names []string
	for _, m := range c.runner.Agent.Modes {
		names = append(names, m.Name)
	}
	if name != "" && !slices.Contains(names, name) {
		return fmt.Errorf("there is no mode %q; the modes are %s", name, strings.Join(names, ", "))
	}
	return nil
}

func (c *coder) currentMode() agent.Mode {
	name := c.session.Result().Mode
	for _, m := range c.runner.Agent.Modes {
		if m.Name == name {
			return m
		}
	}
	return agent.Mode{Name: name}
}

// sessions returns those in which something was said, the latest first. A
// damaged log is an error only if it is the latest, so that -continue never
// slips back to an older session.
func (c *coder) sessions(ctx context.Context) (list []logjson.Summary, damaged error) {
	for s, err := range c.store().Sessions(ctx, logjson.Filter{}) {
		if err == nil {
			if s.Title != "" {
				list = append(list, s)
			}
			continue
		}
		info, statErr := os.Stat(filepath.Join(string(c.store()), s.ID+".jsonl"))
		if statErr != nil || len(list) == 0 || info.ModTime().After(list[0].Updated) {
			damaged = err
		}
	}
	return list, damaged
}

func (c *coder) latestSession(ctx context.Context) (string, error) {
	list, err := c.sessions(ctx)
	if err != nil {
		return "", err
	}
	if len(list) == 0 {
		return "", errors.New("there is no session to continue in this directory")
	}
	return list[0].ID, nil
}

// modelOf returns the model that a session last used, so that going on with it
// does not send it to another vendor unasked. Opening it will report any error.
func (c *coder) modelOf(ctx context.Context, id string) (name string) {
	for e, err := range c.store().Events(ctx, id, 0) {
		if err == nil && e.Config != nil {
			name = e.Config.Model
		}
	}
	return name
}
