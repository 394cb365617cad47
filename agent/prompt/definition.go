package prompt

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/hardy/hardy/agent"
	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/tool"
)

// A definition is the file of an agent or a mode.
type definition struct {
	name, label, description, body string
	tools                          []string // nil is all

	model      string   // of an agent
	disallowed []string // of an agent
	readOnly   bool     // of a mode
}

// claudeTools are the tools that Claude Code's names stand for.
var claudeTools = map[string][]string{
	"Read":            {"read_file"},
	"Write":           {"write_file"},
	"Edit":            {"replace_in_file"},
	"MultiEdit":       {"replace_in_file"},
	"Grep":            {"search_files"},
	"Glob":            {"list_files"},
	"LS":              {"list_files"},
	"Bash":            {"bash"},
	"WebFetch":        {"fetch_url"},
	"WebSearch":       {"web_search"},
	"AskUserQuestion": {"ask_user"},
	"Skill":           {loadSkillName},
}

var definitionName = regexp.MustCompile(`[^a-zA-Z0-9_-]+`)

func newDefinition(l Layer, name string, d *document) *definition {
	def := &definition{
		// An agent's name is a tool's, and a mode's is typed after a command.
		name:        strings.Trim(definitionName.ReplaceAllString(cmp.Or(d.text("name"), stem(name)), "-"), "-"),
		label:       l.label(name),
		description: d.text("description"),
		body:        d.body,
		tools:       d.list("tools", ", \n"),
	}
	if def.tools == nil {
		def.tools = d.list("allowed-tools", ", \n")
	}
	if len(def.tools) == 1 && strings.EqualFold(def.tools[0], "none") {
		def.tools = []string{}
	}
	if def.name == "" || len(def.name) > 64 {
		d.fail("the name must have from 1 to 64 letters from a to z, digits or hyphens")
	}
	return def
}

func (ld *loader) loadAgent(l Layer, name string, d *document) error {
	def := newDefinition(l, name, d)
	def.model, def.disallowed = d.text("model"), d.list("disallowedTools", ", \n")
	if d.err == nil && def.description == "" {
		return errNoDescription
	}
	return ld.define(&ld.agents, def, d.err)
}

func (ld *loader) loadMode(l Layer, name string, d *document) error {
	def := newDefinition(l, name, d)
	def.readOnly = d.bool("read-only")
	// A lost or misspelt restriction must not make a mode that permits everything.
	if len(d.fields) == 0 {
		d.fail("a mode needs front matter, between two lines of ---, that says what it permits")
	}
	for _, key := range slices.Sorted(maps.Keys(d.fields)) {
		if !slices.Contains([]string{"name", "description", "tools", "allowedtools", "readonly"}, key) {
			d.fail("a mode has name, description, tools and read-only, but no %q", d.fields[key].key)
		}
	}
	return ld.define(&ld.modes, def, d.err)
}

func (ld *loader) define(defs *map[string]*definition, def *definition, err error) error {
	if err != nil {
		return err
	}
	if *defs == nil {
		*defs = make(map[string]*definition)
	}
	if old := (*defs)[def.name]; old != nil && old.body != def.body {
		ld.warn(def.label, fmt.Errorf("it replaces %q of %s", def.name, old.label))
	}
	(*defs)[def.name] = def
	return nil
}

// patterns returns the patterns of tool names that a name in a file stands for.
func (ld *loader) patterns(name string) []string {
	if names, ok := ld.cfg.Aliases[name]; ok {
		return names
	}
	if names, ok := claudeTools[name]; ok {
		return append([]string{name}, names...)
	}
	if strings.HasPrefix(name, "mcp__") && strings.Count(name, "__") == 1 {
		return []string{name, name + "__*"} // all of a server's tools
	}
	return []string{name}
}

// permitted resolves a definition's list of tools.
func (ld *loader) permitted(def *definition) []string {
	if def.tools == nil {
		return []string{"*"}
	}
	var patterns []string
	for _, name := range def.tools {
		_, aliased := ld.cfg.Aliases[name]
		if _, err := path.Match(name, ""); !aliased && (err != nil || strings.Contains(name, "(")) {
			// To read Bash(git:*) as Bash would grant more than was meant.
			ld.warn(def.label, fmt.Errorf("%q is left out: it is not a tool's name or a pattern of names", name))
			continue
		}
		patterns = append(patterns, ld.patterns(name)...)
	}
	return patterns
}

func matchAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(p string) bool {
		ok, _ := path.Match(p, name)
		return ok
	})
}

func (ld *loader) buildModes() []agent.Mode {
	var modes []agent.Mode
	for _, name := range slices.Sorted(maps.Keys(ld.modes)) {
		def := ld.modes[name]
		modes = append(modes, agent.Mode{Name: name, Description: def.description, Instructions: def.body, Tools: ld.permitted(def), ReadOnly: def.readOnly})
	}
	return modes
}

func (ld *loader) buildAgents() []*agent.Agent {
	var agents []*agent.Agent
	for _, name := range slices.Sorted(maps.Keys(ld.agents)) {
		def := ld.agents[name]
		agents = append(agents, &agent.Agent{Name: name, Description: def.description, Model: ld.model(def)})
	}
	for _, a := range agents {
		ld.equip(a, ld.agents[a.Name], agents)
	}
	return agents
}

func (ld *loader) model(def *definition) llm.Model {
	if ld.cfg.Model == nil {
		return nil
	}
	if def.model != "" && def.model != "inherit" {
		m, err := ld.cfg.Model(def.model)
		if err == nil {
			return m
		}
		ld.warn(def.label, fmt.Errorf("the default model stands in for %q: %w", def.model, err))
	}
	m, err := ld.cfg.Model("")
	if err != nil {
		ld.warn(def.label, err)
		return nil
	}
	return m
}

// equip gives an agent its tools, the agents that it names, and its context.
func (ld *loader) equip(a *agent.Agent, def *definition, agents []*agent.Agent) {
	allowed := ld.permitted(def)
	var denied []string
	for _, name := range def.disallowed {
		name, _, _ = strings.Cut(name, "(")
		denied = append(denied, ld.patterns(name)...)
		for alias := range claudeTools {
			if strings.EqualFold(alias, name) { // a slip of case must not leave a tool allowed
				denied = append(denied, ld.patterns(alias)...)
			}
		}
	}
	// Reading skills is context rather than a power, so any agent with tools may.
	if len(allowed) > 0 {
		allowed = append(allowed, loadSkillName)
	}
	permit := func(name string) bool { return matchAny(allowed, name) && !matchAny(denied, name) }

	known := []string{loadSkillName, "remember"}
	for _, t := range ld.cfg.Tools {
		if known = append(known, t.Spec().Name); permit(t.Spec().Name) {
			a.Tools = append(a.Tools, t)
		}
	}
	for _, other := range agents {
		if known = append(known, other.Name); slices.Contains(def.tools, other.Name) && permit(other.Name) {
			a.Tools = append(a.Tools, other.Tool())
		}
	}
	for _, t := range ld.cfg.OnDemand {
		known = append(known, t.Spec().Name)
	}
	missing := slices.DeleteFunc(slices.Clone(def.tools), func(name string) bool {
		return strings.Contains(name, "(") || len(ld.patterns(name)) == 0 ||
			slices.ContainsFunc(known, func(k string) bool { return matchAny(ld.patterns(name), k) })
	})
	if len(missing) > 0 {
		ld.warn(def.label, errors.New("it goes without these tools, which are not available: "+printable(strings.Join(missing, ", "))))
	}

	a.Instructions = strings.TrimSpace(def.body + "\n\n" + ld.lib.instructions(permit(loadSkillName)))
	a.Extensions = []tool.Extension{ld.lib.extension(permit)}
}
