package main

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/hardy/hardy/logjson/archive"
)

//go:embed assets
var assets embed.FS

func (a *app) serve(ctx context.Context) error {
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", a.port))
	if err != nil {
		return fmt.Errorf("%w (-port 0 takes any free port)", err)
	}
	defer listener.Close()
	d := &dashboard{app: a, ctx: ctx}
	defer d.close()
	if _, err := d.current(); err != nil {
		return err
	}
	server := &http.Server{Handler: d.handler(), ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	fmt.Fprintf(a.out, "Open http://%s (Ctrl-C stops)\n", listener.Addr())
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// A dashboard reads the logs afresh when the page asks for a report, so
// reloading the page shows what is new.
type dashboard struct {
	*app
	ctx context.Context // of the server: an abandoned request's work is still of use

	mu     sync.Mutex
	all    *result // over the whole period
	readAt time.Time

	indexMu sync.Mutex
	index   *archive.Archive
	indexed *result
}

// current returns the latest report, and makes one if there is none.
func (d *dashboard) current() (*result, error) { return d.within(1<<63 - 1) }

func (d *dashboard) within(age time.Duration) (*result, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.all == nil || time.Since(d.readAt) > age {
		r, err := d.analyze(d.ctx, d.since)
		if err != nil {
			return nil, err
		}
		d.all, d.readAt = r, time.Now()
	}
	return d.all, nil
}

func (d *dashboard) close() {
	d.indexMu.Lock()
	defer d.indexMu.Unlock()
	if d.index != nil {
		d.index.Close()
	}
}

func (d *dashboard) handler() http.Handler {
	files, _ := fs.Sub(assets, "assets") // the name is valid
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(files))
	mux.Handle("GET /api/report", api(d.getReport))
	mux.Handle("GET /api/xray", api(d.getXRay))
	mux.Handle("GET /api/search", api(d.getSearch))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Another site can point a name of its own at 127.0.0.1, but cannot
		// make the browser send ours.
		if host := (&url.URL{Host: r.Host}).Hostname(); host != "127.0.0.1" && host != "localhost" {
			http.Error(w, "the dashboard answers only to 127.0.0.1 and localhost", http.StatusForbidden)
			return
		}
		h := w.Header()
		h.Set("Content-Security-Policy", "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'")
		h.Set("Cross-Origin-Resource-Policy", "same-origin")
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Cache-Control", "no-store")
		mux.ServeHTTP(w, r)
	})
}

// api serves the JSON of a function's value. Its errors are for the user to read.
func api[T any](get func(context.Context, url.Values) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if site := r.Header.Get("Sec-Fetch-Site"); site == "cross-site" || site == "same-site" {
			http.Error(w, "other pages may not query the dashboard", http.StatusForbidden)
			return
		}
		v, err := get(r.Context(), r.URL.Query())
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(v) // it fails only if the page has gone
	}
}

func (d *dashboard) getReport(ctx context.Context, q url.Values) (*result, error) {
	if q.Get("since") == "" {
		return d.within(5 * time.Second)
	}
	since, err := d.period(q)
	if err != nil {
		return nil, err
	}
	return d.analyze(ctx, since)
}

// period returns the later of the starts that the page and the flag ask for.
func (d *dashboard) period(q url.Values) (time.Time, error) {
	if q.Get("since") == "" {
		return d.since, nil
	}
	since, err := parseSince(q.Get("since"))
	if since.Before(d.since) {
		since = d.since
	}
	return since, err
}

func (d *dashboard) getXRay(ctx context.Context, q url.Values) (*replay, error) {
	r, err := d.current()
	if err != nil {
		return nil, err
	}
	if x, err := r.replay(ctx, q.Get("session")); err == nil {
		return x, nil
	}
	if r, err = d.within(time.Second); err != nil { // the session may be new
		return nil, err
	}
	return r.replay(ctx, q.Get("session"))
}

func (d *dashboard) getSearch(ctx context.Context, q url.Values) ([]hit, error) {
	since, err := d.period(q)
	if err != nil {
		return nil, err
	}
	r, err := d.current()
	if err != nil {
		return nil, err
	}
	d.indexMu.Lock()
	defer d.indexMu.Unlock()
	if d.index == nil {
		if d.index, err = d.openIndex(d.ctx); err != nil {
			return nil, err
		}
	}
	if d.indexed != r {
		if err := d.update(d.ctx, d.index, r.logs); err != nil {
			return nil, err
		}
		d.indexed = r
	}
	// The page shows 50, and one more tells it that there are others.
	return find(ctx, d.index, archive.Query{Words: q.Get("q"), Since: since, Limit: 51})
}
