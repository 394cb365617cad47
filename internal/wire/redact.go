package wire

import (
	"cmp"
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/hardy/hardy/llm"
)

const (
	minSecret  = 4 // anything shorter is a placeholder, and occurs by chance
	maxMessage = 2000
)

var secretName = regexp.MustCompile(`(?i)key|auth|token|secret|sig|password|cookie|credential`)

// redact makes e fit to show. Servers echo keys, and send whole pages and
// control characters.
func (c *Client) redact(e *llm.Error) {
	for _, s := range c.secrets() {
		e.Message = strings.ReplaceAll(e.Message, s, "[redacted]")
		if e.Err != nil && strings.Contains(e.Err.Error(), s) {
			e.Err = errors.New(strings.ReplaceAll(e.Err.Error(), s, "[redacted]"))
		}
	}
	if len(e.Message) > maxMessage {
		e.Message = e.Message[:maxMessage] + "…"
	}
	words := strings.FieldsFunc(e.Message, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	e.Message = strings.ToValidUTF8(strings.Join(words, " "), "")
}

// secrets returns the credentials in c, the longest first, since one may
// contain another.
func (c *Client) secrets() []string {
	all := []string{strings.TrimSpace(c.Key)}
	named := func(m map[string][]string) {
		for name, values := range m {
			if !secretName.MatchString(name) {
				continue
			}
			for _, v := range values {
				v = strings.TrimSpace(v)
				v = v[strings.LastIndexByte(v, ' ')+1:] // without "Bearer"
				all = append(all, v, url.QueryEscape(v))
			}
		}
	}
	named(c.Header)
	if u, err := url.Parse(strings.TrimSpace(c.BaseURL)); err == nil {
		named(u.Query())
		password, _ := u.User.Password()
		all = append(all, password)
	}
	slices.SortFunc(all, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	return slices.DeleteFunc(all, func(s string) bool { return len(s) < minSecret })
}
