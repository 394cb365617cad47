package prompt

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
)

// An Intent is a kind of thing that a user wants. A slice of context names the
// intents that need it. A [Classifier] may have intents of its own.
type Intent string

// The intents that [Keywords] knows.
const (
	Chat       Intent = "chat"   // conversation that is none of the others
	Code       Intent = "code"   // also met when a tool touches a file
	Search     Intent = "search" // finding things out
	Memory     Intent = "memory" // earlier sessions and decisions
	UsingSkill Intent = "skill"  // also met when a skill is loaded
)

// A Classifier returns the intents of a user's message. It is asked once for
// each message, and may be called concurrently. An error ends the run.
type Classifier func(ctx context.Context, message string) ([]Intent, error)

var (
	pleasantry = regexp.MustCompile(`(?i)^(\PL|\b(hi|hello|hey|hiya|howdy|yo|hola|hallo|bonjour|ciao|there|again|all|everyone|good|morning|afternoon|evening|night|how|are|is|it|going|you|doing|today|what['’]?s|up|thanks?|thx|a lot|so|very|much|cheers|ok|okay|great|cool|nice|bye|goodbye|see)\b)*$`)

	keywords = []struct {
		intent Intent
		words  *regexp.Regexp
	}{
		{Code, regexp.MustCompile("(?i)`|\\w\\(\\)|" + `\w\.(go|py|[jt]sx?|rs|java|kt|rb|php|c|cc|cpp|h|cs|swift|sh|sql|css|html|json|ya?ml|toml)\b|` +
			`\b(code|codebase|coding|implement\w*|refactor\w*|debug\w*|fix(es|ed|ing)?|bugs?|tests?|testing|compil\w+|builds?|lint\w*|functions?|methods?|class|structs?|modules?|packages?|repo|repository|commits?|branch|merge|diff|errors?|panics?|exceptions?|crash\w*|fail\w*|api|endpoints?|scripts?|files?|renam\w+|deploy\w*|migrations?|features?)\b`)},
		{Search, regexp.MustCompile(`(?i)https?://|\b(search\w*|research\w*|look\w* (\w+ )?up|find|google|browse|fetch|latest|news|web|online|where (is|are))\b`)},
		{Memory, regexp.MustCompile(`(?i)\b(remember\w*|remind|recall|forg[eo]t\w*|memory|last (time|week|session)|yesterday|earlier|previous(ly)?|we (decided?|agreed?|discuss(ed)?|chose)|from now on)\b`)},
		{UsingSkill, regexp.MustCompile(`(?i)\bskills?\b`)},
	}
)

// Keywords is the default [Classifier]. It looks for English words, and calls
// no model. A greeting or a thank-you has no intent.
func Keywords(_ context.Context, message string) ([]Intent, error) {
	message = cut(message, 8<<10) // the rest is something pasted
	if pleasantry.MatchString(message) {
		return nil, nil
	}
	var intents []Intent
	for _, k := range keywords {
		if k.words.MatchString(message) {
			intents = append(intents, k.intent)
		}
	}
	if intents == nil {
		return []Intent{Chat}, nil
	}
	return intents, nil
}

// A slice is context for some intents.
type slice struct {
	name, label, text string
	intents           []Intent
}

func (ld *loader) loadSlice(l Layer, name string, d *document) error {
	names := slices.Concat(d.list("intents", ", \n"), d.list("intent", ", \n"))
	if d.err != nil {
		return d.err
	}
	if d.body == "" {
		return errors.New("the slice is empty")
	}
	s := &slice{name: stem(name), label: l.label(name), text: d.body}
	if len(names) == 0 {
		names = []string{s.name}
	}
	for _, n := range names {
		s.intents = append(s.intents, Intent(strings.ToLower(n)))
	}
	known := func(i Intent) bool { return slices.Contains([]Intent{Chat, Code, Search, Memory, UsingSkill}, i) }
	if ld.cfg.Classify == nil && !slices.ContainsFunc(s.intents, known) {
		return errors.New("it would never load: set intents to some of chat, code, search, memory and skill")
	}
	ld.lib.slices = append(slices.DeleteFunc(ld.lib.slices, func(old *slice) bool { return old.name == s.name }), s)
	return nil
}
