package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hardy/hardy/agent/agenttest"
	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/llm/llmtest"
	"github.com/hardy/hardy/logjson"
)

// A process is one life of the service.
type process struct {
	*testing.T
	svc    *service
	server *httptest.Server
	paid   []string
}

func start(t *testing.T, model llm.Model, dir string) (p *process, stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	p = &process{T: t}
	p.svc = newService(ctx, newRunner(model, logjson.Dir(dir), func(tenant, _ string, r refund) {
		p.paid = append(p.paid, fmt.Sprint(tenant, " ", r.Cents))
	}))
	p.svc.resume()
	p.svc.runs.Wait()
	p.server = httptest.NewServer(p.svc.handler())
	return p, func() { cancel(); p.server.Close(); p.svc.runs.Wait() }
}

func (p *process) request(method, path string, after int64, status int) io.ReadCloser {
	p.Helper()
	req, _ := http.NewRequestWithContext(p.Context(), method, p.server.URL+path, nil)
	req.Header.Set("Last-Event-ID", fmt.Sprint(after))
	resp, err := p.server.Client().Do(req)
	if err != nil || resp.StatusCode != status {
		p.Fatalf("%s %s: got %v, %v; want status %d", method, path, resp, err, status)
	}
	return resp.Body
}

func (p *process) do(method, path string, status int, result any) {
	p.Helper()
	body := p.request(method, path, 0, status)
	defer body.Close()
	if err := json.NewDecoder(body).Decode(result); result != nil && err != nil {
		p.Fatal(err)
	}
}

// follow reads a stream up to an event of the given kind, and drops it.
func (p *process) follow(body io.ReadCloser, until logjson.Kind) (logged []logjson.Event) {
	p.Helper()
	defer body.Close()
	for lines := bufio.NewScanner(body); lines.Scan(); {
		data, ok := strings.CutPrefix(lines.Text(), "data: ")
		if !ok {
			continue
		}
		var e logjson.Event
		if err := json.Unmarshal([]byte(data), &e); err != nil {
			p.Fatal(err)
		}
		if e.Seq > 0 {
			logged = append(logged, e)
		}
		if e.Kind == until {
			return logged
		}
	}
	p.Fatalf("the stream ended before a %s", until)
	return nil
}

func TestRefundAcrossARestart(t *testing.T) {
	dir := t.TempDir()
	watching, dropped := make(chan struct{}), make(chan struct{})
	p, stop := start(t, llmtest.Script(func(req *llm.Request) (*llm.Response, error) {
		<-watching
		req.OnDelta(llm.Delta{Text: "I am"})
		<-dropped
		return scripted().Generate(t.Context(), req)
	}), dir)
	var id string
	p.do("POST", "/tenants/acme/sessions?user=customer&text=broken", 200, &id)
	session := "/tenants/acme/sessions/" + id

	// The browser drops in the middle of a reply, and comes back.
	stream := p.request("GET", session+"/events", 0, 200)
	close(watching)
	seen := p.follow(stream, logjson.KindDelta)
	close(dropped)
	seen = append(seen, p.follow(p.request("GET", session+"/events", int64(len(seen)), 200), logjson.KindEnd)...)
	stop()
	if status := seen[len(seen)-1].End.Status; status != logjson.Waiting || p.paid != nil {
		t.Fatalf("status %s, paid %v; want a pause", status, p.paid)
	}

	p, stop = start(t, scripted(), dir)
	defer stop()
	var waiting, others map[string][]llm.Question
	p.do("GET", "/tenants/acme/waiting", 200, &waiting)
	p.do("GET", "/tenants/other/waiting", 200, &others)
	if len(waiting[id]) != 1 || len(others) != 0 {
		t.Fatalf("waiting: %v, and for another tenant: %v", waiting, others)
	}
	approve := "/answers?user=manager&approve=true&question=" + waiting[id][0].ID
	p.do("POST", "/tenants/other/sessions/"+id+approve, 404, nil)
	stream = p.request("GET", session+"/events", int64(len(seen)), 200)
	p.do("POST", session+approve, 200, nil)
	seen = append(seen, p.follow(stream, logjson.KindEnd)...)
	p.do("POST", session+approve, 410, nil)
	p.svc.runs.Wait()

	var got []string
	for _, e := range seen {
		got = append(got, fmt.Sprint(e.Seq, " ", e.Kind))
		if e.Answer != nil {
			got = append(got, "by "+e.Answer.Author)
		}
	}
	want := []string{"1 start", "2 message", "3 config", "4 reply", "5 pause", "6 end", "7 answer", "by manager", "8 call", "9 result", "10 reply", "11 end", "acme 2500"}
	if diff := cmp.Diff(want, append(got, p.paid...)); diff != "" {
		t.Errorf("events and payments (-want +got):\n%s", diff)
	}

	p.do("DELETE", "/tenants/other/sessions/"+id, 404, nil)
	p.do("DELETE", session, 200, nil)
	p.do("GET", session+"/events", 404, nil)
	if left, _ := os.ReadDir(dir); len(left) != 1 || left[0].Name() != ".gitignore" {
		t.Errorf("left behind: %v", left)
	}
}

func TestSnapshot(t *testing.T) {
	agenttest.Snapshot(t, "testdata/support.golden", newRunner(scripted(), nil, nil).Agent, llm.Text("Order A-1001 arrived broken."))
}
