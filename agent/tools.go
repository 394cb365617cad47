package agent

import (
	"context"
	"fmt"
	"slices"

	"github.com/hardy/hardy/tool"
)

// tools returns the tools on offer, and the modes that withhold the others.
func (r *run) tools(ctx context.Context) (offered []tool.Tool, withheld map[string]*Mode, err error) {
	a := r.agent()
	if mode := r.mode(); mode != nil && a.mode(mode.Name) == nil {
		return nil, nil, fmt.Errorf("agent: the session is in mode %q, which the agent no longer has; call SetMode", mode.Name)
	}
	all := slices.Clip(a.Tools)
	for _, ext := range a.Extensions {
		if ext.Tools != nil {
			more, err := ext.Tools(ctx, r.view())
			if err != nil {
				return nil, nil, fmt.Errorf("agent: tools: %w", err)
			}
			all = append(all, more...)
		}
	}
	// The reader is offered from the first time that there is something to read.
	if len(all) > 0 && (r.state.compactions > 0 || r.state.saved && r.runner.ResultPath == nil) {
		all = append(all, r.resultReader())
	}

	offered = make([]tool.Tool, 0, len(all))
	names := make(map[string]bool, len(all))
	for i, t := range all {
		if t == nil {
			return nil, nil, fmt.Errorf("agent: tool %d is nil", i)
		}
		spec := t.Spec()
		switch {
		case spec.Err != nil:
			return nil, nil, fmt.Errorf("agent: tool %q: %w", spec.Name, spec.Err)
		case spec.Name != presentableName(spec.Name):
			return nil, nil, fmt.Errorf("agent: tool %q: a name is 1 to 64 letters, digits, _ and -", spec.Name)
		case names[spec.Name]:
			return nil, nil, fmt.Errorf("agent: two tools are named %q", spec.Name)
		}
		names[spec.Name] = true
		if spec.EffectsOf != nil {
			spec.Effects = tool.ReadOnly // some call of it may be, and each is checked
		}
		if mode := r.forbidding(spec.Name, spec.Effects); mode != nil {
			if withheld == nil {
				withheld = map[string]*Mode{}
			}
			withheld[spec.Name] = mode
			continue
		}
		offered = append(offered, t)
	}
	return offered, withheld, nil
}

// mode returns the session's mode, or nil if it has none. One that the agent
// has lost permits nothing.
func (r *run) mode() *Mode {
	r.mu.Lock()
	name := r.modeName()
	r.mu.Unlock()
	if mode := r.agent().mode(name); mode != nil || name == "" {
		return mode
	}
	return &Mode{Name: name}
}

// forbidding returns the mode, of this session or one above it, that forbids
// a call, or nil.
func (r *run) forbidding(name string, effects tool.Effects) *Mode {
	for ; r != nil; r = r.parent {
		if mode := r.mode(); mode != nil && !mode.permits(name, effects) {
			return mode
		}
	}
	return nil
}
