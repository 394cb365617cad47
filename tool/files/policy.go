package files

import (
	"context"
	"encoding/json"

	"github.com/hardy/hardy/tool"
	"github.com/hardy/hardy/tool/internal/host"
)

// Policy returns next, except that it asks where next would allow
//
//   - a write to anything in .git, .hardy or .session_logs, to .mcp.json, or to
//     a path in Protect, since these decide what runs and what is permitted;
//   - a read of .env or a variant of it, or a change to one that exists, whose
//     keys git could not bring back.
//
// Links are followed and case is ignored. A nil next is [tool.AskUnlessReadOnly].
func (w *Workspace) Policy(next tool.Policy) tool.Policy {
	if next == nil {
		next = tool.AskUnlessReadOnly
	}
	return func(ctx context.Context, c *tool.Call) tool.Decision {
		d := next(ctx, c)
		if reason := w.sensitive(c); reason != "" && d.Verdict != tool.Deny {
			return tool.Decision{Verdict: tool.Ask, Reason: reason}
		}
		return d
	}
}

// sensitive says why a person must see the call, if one must.
func (w *Workspace) sensitive(c *tool.Call) string {
	writes := c.Name == "write_file" || c.Name == "replace_in_file"
	if !writes && c.Name != "read_file" && c.Name != "search_files" {
		return ""
	}
	var in struct {
		Path string `json:"path"`
	}
	dir, err := host.Dir(w.Dir)
	if err != nil || json.Unmarshal(c.Arguments, &in) != nil {
		return "the path cannot be checked"
	}
	if writes && host.Protected(dir, dir, in.Path, w.Protect) {
		return in.Path + " controls what git runs or what the agent may do"
	}
	if host.HoldsSecrets(dir, dir, in.Path) {
		return in.Path + " may hold secrets"
	}
	return ""
}
