package web

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/net/html/charset"
)

// A page is a response, read and decoded.
type page struct {
	url    string // the final one, without its password
	status int
	text   string
	binary string // its type and size, if it is not text
	cut    bool   // at MaxBytes
}

func (f *fetcher) get(ctx context.Context, address string) (*page, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	if err := f.allow(req.URL); err != nil {
		return nil, err
	}
	req.Header.Set("User-Agent", f.UserAgent)
	req.Header.Set("Accept", "text/markdown, text/html;q=0.9, text/plain;q=0.8, */*;q=0.5")
	resp, err := f.client.Do(req)
	if e, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("cannot fetch %s: %w", req.URL.Redacted(), e.Err)
	} else if err != nil {
		return nil, err
	}
	defer resp.Body.Close()

	base := *resp.Request.URL
	base.User = nil
	p := &page{url: base.String(), status: resp.StatusCode}
	if enc := resp.Header.Get("Content-Encoding"); enc != "" && enc != "identity" {
		p.binary = fmt.Sprintf("compressed with %.20q", enc)
		return p, nil
	}
	contentType := resp.Header.Get("Content-Type")
	media, params, _ := mime.ParseMediaType(contentType) // a bad one is an unknown one
	unknown := media == "" || media == "application/octet-stream"
	if !unknown && !textual(media) && resp.ContentLength >= 0 {
		p.binary = fmt.Sprintf("%.80s of %d bytes", media, resp.ContentLength)
		return p, nil
	}

	body, err := io.ReadAll(io.LimitReader(resp.Body, int64(f.MaxBytes)+1))
	if err != nil {
		return nil, fmt.Errorf("the page broke off after %d bytes: %w", len(body), err)
	}
	if p.cut = len(body) > f.MaxBytes; p.cut {
		body = body[:f.MaxBytes]
	}
	if unknown {
		media, _, _ = strings.Cut(http.DetectContentType(body), ";")
	}
	switch {
	case len(body) == 0:
	case !textual(media) && p.cut:
		p.binary = fmt.Sprintf("%.80s of more than %d bytes", media, len(body))
	case !textual(media):
		p.binary = fmt.Sprintf("%.80s of %d bytes", media, len(body))
	default:
		p.text, err = decode(ctx, body, media, params["charset"], &base)
	}
	return p, err
}

func textual(media string) bool {
	_, subtype, _ := strings.Cut(media, "/")
	switch subtype[strings.LastIndexAny(subtype, "+-")+1:] {
	case "json", "ndjson", "jsonl", "xml", "javascript", "ecmascript", "typescript", "yaml", "toml", "sql", "graphql", "sh":
		return true
	}
	return strings.HasPrefix(media, "text/")
}

// decode returns a body as UTF-8 text, and HTML as Markdown.
func decode(ctx context.Context, body []byte, media, label string, base *url.URL) (string, error) {
	if label == "" && media != "text/html" {
		label = "utf-8" // only HTML has a default of its own
	}
	r, err := charset.NewReader(bytes.NewReader(body), mime.FormatMediaType(media, map[string]string{"charset": label}))
	if err != nil {
		return "", err
	}
	if body, err = io.ReadAll(r); err != nil {
		return "", err
	}
	text := strings.TrimPrefix(strings.ToValidUTF8(string(body), "\uFFFD"), "\uFEFF")
	if media == "text/html" || media == "application/xhtml+xml" {
		return markdown(ctx, text, base)
	}
	return text, nil
}
