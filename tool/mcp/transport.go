package mcp

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// transport starts the server's command, or else makes an HTTP client for it.
func (c *conn) transport() (sdk.Transport, *process, error) {
	s := c.server
	switch {
	case s.Err != nil:
		return nil, nil, s.Err
	case (s.Command == "") == (s.URL == ""):
		return nil, nil, errors.New("it needs a command or a URL, and not both")
	case s.Command != "":
		p, err := start(s, c.opts.Stderr)
		if err != nil {
			return nil, nil, err
		}
		return &sdk.IOTransport{Reader: p, Writer: p}, p, nil
	}
	u, err := url.Parse(s.URL)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		return nil, nil, errors.New("its URL must begin with https:// or http:// and a host")
	}
	client := *c.opts.HTTPClient
	client.Transport = &oneOrigin{u, s.Headers, client.Transport}
	if s.SSE {
		return &sdk.SSEClientTransport{Endpoint: s.URL, HTTPClient: &client}, nil, nil
	}
	return &sdk.StreamableClientTransport{Endpoint: s.URL, HTTPClient: &client}, nil, nil
}

// oneOrigin adds the server's headers to each request, and lets no redirect
// take them or a call's arguments elsewhere.
type oneOrigin struct {
	origin  *url.URL
	headers map[string]string
	next    http.RoundTripper
}

func (o *oneOrigin) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.URL.Host != o.origin.Host || req.URL.Scheme != o.origin.Scheme && req.URL.Scheme != "https" {
		if req.Body != nil {
			req.Body.Close()
		}
		return nil, fmt.Errorf("the server redirects to %s://%s; if that is right, make it the URL", req.URL.Scheme, req.URL.Host)
	}
	req = req.Clone(req.Context())
	for k, v := range o.headers {
		req.Header.Set(k, v)
	}
	if o.next == nil {
		return http.DefaultTransport.RoundTrip(req)
	}
	return o.next.RoundTrip(req)
}

// withoutURL cuts the URLs in an error down to their hosts.
type withoutURL struct{ error }

func (e withoutURL) Error() string { return urlTail.ReplaceAllString(e.error.Error(), "$1$2") }
func (e withoutURL) Unwrap() error { return e.error }

// urlTail matches a URL, and captures its scheme and host.
var urlTail = regexp.MustCompile(`(https?://)(?:[^/\s"]*@)?([^/?\s"]+)[^\s"]*`)
