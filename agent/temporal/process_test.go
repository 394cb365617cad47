//go:build unix

package temporal_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log"
	"maps"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"go.temporal.io/sdk/worker"

	"github.com/hardy/hardy/agent"
	"github.com/hardy/hardy/agent/temporal"
	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/llm/llmtest"
	"github.com/hardy/hardy/logjson"
	"github.com/hardy/hardy/tool"
)

const clusterVariable = "HARDY_TEST_WORKER_OF"

func TestMain(m *testing.M) {
	if name := os.Getenv(clusterVariable); name != "" {
		log.Fatal(work(name))
	}
	os.Exit(m.Run())
}

// work is a worker process. It tells the test what it does in lines of a verb
// and a call's key, and lives until its input is closed.
func work(name string) error {
	c, _, err := connect(context.Background(), name)
	if err != nil {
		return err
	}
	store := hooked{c.Store, func(events []logjson.Event, write func() error) error {
		e := events[0]
		if e.Call != nil && !e.Call.Repeatable {
			fmt.Println("intent", key(e.Session, e.Call.Position))
		}
		err := write()
		if e.Result != nil && err == nil {
			fmt.Println("logged", key(e.Session, e.Result.Position))
		} else if e.Result != nil {
			fmt.Println("refused", key(e.Session, e.Result.Position))
		}
		return err
	}}
	thawed := make(chan struct{})
	effect := func(ctx context.Context) (string, error) {
		call := tool.CallFrom(ctx)
		fmt.Println("effect", call.Session.ID+" "+call.Name)
		if call.Session.Meta["hang"] == call.Name {
			fmt.Println("hanging", call.Key)
			<-thawed
		}
		return "ok", nil
	}
	shipper := &agent.Agent{Name: "shipper", Model: plays(calls("ship")), Tools: []tool.Tool{does("ship", effect, tool.Confirm())}}
	resolve := always(plays(llmtest.Reply(llmtest.Call("look", `{}`), llmtest.Call("charge", `{}`), llmtest.Call("shipper", `{"task":"Ship it."}`))),
		does("look", func(context.Context) (string, error) { return "ok", nil }, tool.ReadOnly), does("charge", effect), shipper.Tool())

	w := temporal.Worker{Store: store, Resolve: resolve, HeartbeatTimeout: 15 * time.Second}
	if _, err := startWorker(c, w, worker.Options{MaxConcurrentActivityExecutionSize: 16}); err != nil {
		return err
	}
	if _, err := os.Stdin.Read(make([]byte, 1)); err != nil {
		return err
	}
	close(thawed)
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}

func key(session string, at logjson.Position) string {
	return fmt.Sprintf("%s.%d-%d", session, at.Reply, at.Index)
}

// A fleet is worker processes, and what they have said.
type fleet struct {
	*cluster
	hanging, refused chan *process
	sending          chan struct{} // bounds the messages on their way

	mu       sync.Mutex
	effects  map[string]int
	replaced map[string]bool // the calls whose living worker was refused when it came with the result
}

type process struct {
	cmd   *exec.Cmd
	stdin io.Writer
	gone  chan struct{}
	open  map[string]bool // the calls in flight; read it once the process is gone
}

func newFleet(t *testing.T) *fleet {
	return &fleet{cluster: newCluster(t), hanging: make(chan *process, 100), refused: make(chan *process, 100),
		sending: make(chan struct{}, 4), effects: map[string]int{}, replaced: map[string]bool{}}
}

func (f *fleet) start() *process {
	p := &process{cmd: exec.Command(os.Args[0]), gone: make(chan struct{}), open: map[string]bool{}}
	p.cmd.Env, p.cmd.Stderr = append(os.Environ(), clusterVariable+"="+f.TaskQueue, "GORACE=halt_on_error=1"), os.Stderr
	stdout, err := p.cmd.StdoutPipe()
	must(f.t, err)
	p.stdin, err = p.cmd.StdinPipe()
	must(f.t, err)
	must(f.t, p.cmd.Start())
	go func() {
		defer close(p.gone)
		for lines := bufio.NewScanner(stdout); lines.Scan(); {
			switch verb, call, _ := strings.Cut(lines.Text(), " "); verb {
			case "intent":
				p.open[call] = true
			case "logged":
				delete(p.open, call)
			case "hanging":
				f.hanging <- p
			case "refused":
				delete(p.open, call)
				f.mu.Lock()
				f.replaced[call] = true
				f.mu.Unlock()
				select {
				case f.refused <- p:
				default:
				}
			case "effect":
				f.mu.Lock()
				f.effects[call]++
				f.mu.Unlock()
			}
		}
		if err := p.cmd.Wait(); p.cmd.ProcessState.Exited() {
			f.t.Errorf("a worker died by itself: %v", err)
		}
	}()
	f.t.Cleanup(p.kill)
	return p
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill() // it may be dead already
	<-p.gone
}

// order runs a session to its end, approving what it asks.
func (f *fleet) order(s *temporal.Session) error {
	f.sending <- struct{}{}
	err := s.Send(f.ctx, agent.Message{Parts: []llm.Part{llm.Text("Order it.")}})
	if <-f.sending; err != nil {
		return err
	}
	res, err := s.Wait(f.ctx)
	if err == nil && len(res.Questions) != 1 {
		err = fmt.Errorf("%s is %s, with the questions %v", s.ID(), res.Status, res.Questions)
	}
	if err == nil {
		err = s.Answer(f.ctx, llm.Answer{QuestionID: res.Questions[0].ID, Approve: true})
	}
	if err == nil {
		res, err = s.Wait(f.ctx)
	}
	if err == nil && (res.Status != logjson.Done || res.Steps != 3) {
		err = fmt.Errorf("%s is %s after %d steps", s.ID(), res.Status, res.Steps)
	}
	return err
}

// audit checks every log, and returns their number and the unknown outcomes.
// The workers must be dead, so that all that they said has been heard.
func (f *fleet) audit() (logs int, unknown []string) {
	runner := &agent.Runner{Store: f.Store, Agent: new(agent.Agent)}
	for summary, err := range f.Store.Sessions(f.ctx, logjson.Filter{Children: true}) {
		must(f.t, err)
		logs++
		s, err := runner.Open(f.ctx, summary.ID, nil) // which refuses a log that does not fold
		must(f.t, err)
		must(f.t, s.Close())
		res := s.Result()
		must(f.t, llm.Check(res.Messages))
		equal(f.t, summary.ID, fmt.Sprintln(res.Status, len(res.Messages), res.Text), "done 4 done\n")
		for _, e := range f.events(summary.ID) {
			r := e.Result
			if r == nil {
				continue
			}
			switch n := f.effects[e.Session+" "+r.Name]; {
			case n > 1:
				f.t.Errorf("%s did %s %d times", e.Session, r.Name, n)
			case r.Outcome == logjson.OutcomeUnknown:
				unknown = append(unknown, key(e.Session, r.Position))
			case r.Error, n == 0 && (r.Name == "charge" || r.Name == "ship"):
				f.t.Errorf("%s did %s %d times, with the result %q", e.Session, r.Name, n, r.Text)
			}
		}
	}
	return logs, unknown
}

// Six sessions hang in a side effect, and each time the worker is killed with
// whatever else it was doing. Others are killed as sessions finish.
func TestKilledWorkers(t *testing.T) {
	const sessions, hangs = 200, 6
	f := newFleet(t)
	workers, kills, began := []*process{f.start(), f.start(), f.start()}, 0, time.Now()
	inFlight := map[string]bool{}
	replace := func(p *process) {
		for i := range workers {
			if workers[i] == p {
				p.kill()
				maps.Copy(inFlight, p.open)
				workers[i] = f.start()
				kills++
				t.Logf("kill %d at %v", kills, time.Since(began).Round(time.Second))
			}
		}
	}
	finished := make(chan error, sessions)
	for i := range sessions {
		meta := map[string]string{}
		if n := sessions / hangs; i%n == n-1 {
			meta["hang"] = []string{"charge", "ship"}[i/n%2]
		}
		s := f.open(fmt.Sprint(i), meta)
		go func() { finished <- f.order(s) }()
	}
	for done := 0; done < sessions; {
		select {
		case p := <-f.hanging:
			replace(p)
		case err := <-finished:
			must(t, err)
			if done++; done%50 == 1 {
				replace(workers[done%3])
			}
		}
	}
	for _, p := range workers {
		p.kill()
	}

	logs, unknown := f.audit()
	equal(t, "logs", logs, 2*sessions)
	for _, call := range unknown {
		// A machine so busy that it misses its heartbeats is as good as killed.
		if !inFlight[call] && !f.replaced[call] {
			t.Errorf("the outcome of %s is unknown, though it was not in flight at a kill", call)
		}
	}
	if len(unknown) == 0 || kills < 5 {
		t.Error("the kills missed")
	}
	t.Logf("%d kills, %d calls in flight at them, %d stalled, %d outcomes unknown", kills, len(inFlight), len(f.replaced), len(unknown))
}

func TestApprovalOutlastsEveryWorker(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	workers := []*process{f.start(), f.start()}
	s := f.open("s", nil)
	res := f.run(s, "Order it.")
	equal(t, "status", res.Status, logjson.Waiting)
	for _, p := range workers {
		p.kill()
	}

	// With no worker up, a new client finds the question and answers it.
	s = f.open("s", nil)
	equal(t, "questions", f.wait(s).Questions, res.Questions)
	answered := make(chan error, 1)
	go func() { answered <- s.Answer(f.ctx, llm.Answer{QuestionID: res.Questions[0].ID, Approve: true}) }()
	p := f.start()
	must(t, receive(f.cluster, answered))
	f.wait(s)
	p.kill()
	logs, unknown := f.audit()
	equal(t, "logs, unknown outcomes and effects", []int{logs, len(unknown), len(f.effects)}, []int{2, 0, 2})
}

func TestFrozenWorkerCannotWrite(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.start()
	s := f.open("s", map[string]string{"hang": "charge"})
	finished := make(chan error, 1)
	go func() { finished <- f.order(s) }()
	frozen := receive(f.cluster, f.hanging)
	must(t, frozen.cmd.Process.Signal(syscall.SIGSTOP))
	successor := f.start()
	must(t, receive(f.cluster, finished))
	before := f.events(s.ID())

	// It comes back, its tool returns, and it tries to log the result.
	must(t, frozen.cmd.Process.Signal(syscall.SIGCONT))
	_, err := frozen.stdin.Write([]byte{0})
	must(t, err)
	receive(f.cluster, f.refused)
	equal(t, "log", f.events(s.ID()), before)

	// Then it serves the session as any worker would.
	successor.kill()
	res := f.run(s, "Thanks.")
	equal(t, "log", f.events(s.ID())[:len(before)], before)
	equal(t, "messages", len(res.Messages), 6)
	if got := texts(res.Messages, llm.Tool)[1]; !strings.Contains(got, "unknown") {
		t.Errorf("the result of the frozen call is %q", got)
	}
	frozen.kill()
	equal(t, "charges", f.effects[s.ID()+" charge"], 1)
}
