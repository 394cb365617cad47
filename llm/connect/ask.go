package connect

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/hardy/hardy/llm"
	"github.com/tidwall/gjson"
)

const (
	askTimeout  = 3 * time.Second
	loadTimeout = time.Minute
	maxAnswer   = 16 << 20
)

// An asker returns what a server says of a model: nothing, if anything fails.
type asker func(context.Context, *server) llm.Info

// askModel reads Anthropic's or Gemini's page for one model.
func askModel(ctx context.Context, s *server) llm.Info {
	m := s.fetch(ctx, askTimeout, s.base.JoinPath("models", strings.TrimPrefix(s.model, "models/")), nil)
	return llm.Info{
		Window:    count(m, "max_input_tokens", "inputTokenLimit"),
		MaxOutput: count(m, "max_tokens", "outputTokenLimit"),
	}
}

// askList finds the model in a chat server's list. OpenRouter leaves out
// variants such as "model:nitro", which have the model's window at another price.
func askList(ctx context.Context, s *server) (info llm.Info) {
	plain, _, _ := strings.Cut(s.model, ":")
	for _, m := range s.fetch(ctx, askTimeout, s.base.JoinPath("models"), nil).Get("data").Array() {
		window := count(m, "context_length", "context_window", "max_context_length", "max_model_len")
		switch m.Get("id").Str {
		case s.model:
			return llm.Info{Window: window, Price: price(m.Get("pricing"))}
		case plain:
			info.Window = window
		}
	}
	return info
}

// price reads OpenRouter's rates: strings, in dollars per token, and negative
// for a model whose price depends on routing.
func price(pricing gjson.Result) *llm.Price {
	var rates [4]float64
	for i, name := range []string{"prompt", "completion", "input_cache_read", "input_cache_write"} {
		err := json.Unmarshal([]byte(pricing.Get(name).String()), &rates[i])
		if err != nil && i < 2 || rates[i] < 0 {
			return nil
		}
	}
	return &llm.Price{Input: rates[0] * 1e6, Output: rates[1] * 1e6, CacheRead: rates[2] * 1e6, CacheWrite: rates[3] * 1e6}
}

func askLlamaCpp(ctx context.Context, s *server) llm.Info {
	u := s.root().JoinPath("props")
	query := u.Query()
	query.Set("model", s.model) // for a server that routes among several
	u.RawQuery = query.Encode()
	return llm.Info{Window: count(s.fetch(ctx, askTimeout, u, nil), "default_generation_settings.n_ctx")}
}

// askOllama has the model loaded if need be, since only then is its window
// settled. Ollama drops old messages silently, so no error would reveal it.
func askOllama(ctx context.Context, s *server) llm.Info {
	loaded := func() (window int, absent bool) {
		models := s.fetch(ctx, askTimeout, s.root().JoinPath("api/ps"), nil).Get("models")
		for _, m := range models.Array() {
			if name := m.Get("name").Str; strings.EqualFold(name, s.model) || strings.EqualFold(name, s.model+":latest") {
				return count(m, "context_length"), false
			}
		}
		return 0, models.IsArray()
	}
	window, absent := loaded()
	if absent {
		load, _ := json.Marshal(map[string]any{"model": s.model, "stream": false})
		s.fetch(ctx, loadTimeout, s.root().JoinPath("api/generate"), load)
		window, _ = loaded()
	}
	return llm.Info{Window: window}
}

// root returns the base URL of a local server's own API.
func (s *server) root() *url.URL {
	u := *s.base
	u.Path = cmp.Or(strings.TrimSuffix(u.Path, "/v1"), "/")
	return &u
}

// count returns the first of the fields that holds a plausible number of tokens.
func count(m gjson.Result, fields ...string) int {
	for _, f := range fields {
		if n := m.Get(f).Int(); n > 0 && n < 1<<31 {
			return int(n)
		}
	}
	return 0
}

// fetch gets JSON, or posts a body if there is one. A failure gives nothing:
// the first model call will report it better.
func (s *server) fetch(ctx context.Context, timeout time.Duration, u *url.URL, body []byte) gjson.Result {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), bytes.NewReader(body))
	if err != nil {
		return gjson.Result{}
	}
	if body != nil {
		req.Method = http.MethodPost
		req.Header.Set("Content-Type", "application/json")
	}
	switch {
	case s.key == "":
	case s.protocol == messages:
		req.Header.Set("X-Api-Key", s.key)
		req.Header.Set("Anthropic-Version", "2023-06-01")
	case s.protocol == generateContent:
		req.Header.Set("X-Goog-Api-Key", s.key)
	default:
		req.Header.Set("Authorization", "Bearer "+s.key)
	}
	for name, values := range s.opts.Header {
		req.Header[http.CanonicalHeaderKey(name)] = values
	}

	// A redirect would take the key elsewhere.
	client := *cmp.Or(s.opts.HTTPClient, http.DefaultClient)
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	resp, err := client.Do(req)
	if err != nil {
		return gjson.Result{}
	}
	defer resp.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(resp.Body, maxAnswer))
	if err != nil || resp.StatusCode != http.StatusOK || !json.Valid(answer) {
		return gjson.Result{}
	}
	return gjson.ParseBytes(answer)
}
