package mcp

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/hardy/hardy/tool/internal/host"
)

// inherited matches the variables that a command gets unasked: enough to find
// programs, temporary folders and the network.
var inherited = regexp.MustCompile(`(?i)^(PATH|HOME|USER|LOGNAME|SHELL|TERM|TZ|LANG|LC_\w+|TMPDIR|XDG_\w+|DISPLAY|WAYLAND_DISPLAY|` +
	`(HTTPS?|ALL|NO)_PROXY|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|REQUESTS_CA_BUNDLE|` +
	`(LOCAL)?APPDATA|HOMEDRIVE|HOMEPATH|USERNAME|USERPROFILE|SYSTEM(DRIVE|ROOT)|WINDIR|COMSPEC|PATHEXT|TE?MP|PROGRAM(FILES|DATA)|PROCESSOR_ARCHITECTURE)=`)

// grace is how long a command has to exit once its input is closed, and again
// once it is signalled.
const grace = 2 * time.Second

// A process is a server's command. Reading it yields its messages. The SDK's
// own transport would leave the children of npx or uvx running, and gives up
// on a server that logs to its output.
type process struct {
	cmd     *exec.Cmd
	stdin   io.WriteCloser
	stdout  *os.File
	lines   *bufio.Reader
	midLine bool
	skip    bool   // the current line is not a message
	pending []byte // of a message, not yet read
	log     tail
	exited  chan struct{}
	once    sync.Once
}

func start(s Server, stderr io.Writer) (*process, error) {
	p := &process{cmd: exec.Command(s.Command, s.Args...), exited: make(chan struct{})}
	p.cmd.Dir, p.cmd.Env, p.cmd.WaitDelay = s.Dir, []string{}, grace/4
	for _, v := range os.Environ() {
		if inherited.MatchString(v) {
			p.cmd.Env = append(p.cmd.Env, v)
		}
	}
	for k, v := range s.Env {
		p.cmd.Env = append(p.cmd.Env, k+"="+v)
	}
	p.log.copy = stderr
	p.cmd.Stderr = &p.log
	host.Detach(p.cmd) // from the terminal and its Ctrl-C

	// Unlike StdoutPipe, this pipe can be read to its end after Wait.
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer w.Close()
	p.cmd.Stdout, p.stdout, p.lines = w, r, bufio.NewReader(r)
	if p.stdin, err = p.cmd.StdinPipe(); err == nil {
		err = p.cmd.Start()
	}
	if err != nil {
		r.Close()
		if strings.Contains(s.Command, " ") && (errors.Is(err, exec.ErrNotFound) || errors.Is(err, os.ErrNotExist)) {
			err = fmt.Errorf("%w; the command is only the program, and its arguments go in args", err)
		}
		return nil, err
	}
	pid := p.cmd.Process.Pid
	untether := host.Tether(pid)
	go func() {
		_ = p.cmd.Wait() // ProcessState has the outcome
		if host.Alive(pid) {
			host.Kill(pid)
		}
		untether()
		_ = r.SetReadDeadline(time.Now().Add(grace)) // a daemon may hold the pipe
		close(p.exited)
	}()
	return p, nil
}

func (p *process) Read(b []byte) (int, error) {
	for len(p.pending) == 0 {
		piece, err := p.lines.ReadSlice('\n')
		if len(piece) == 0 {
			return 0, err
		}
		if !p.midLine {
			// A long line is judged by its start, which may lack the version.
			p.skip = !bytes.HasPrefix(bytes.TrimSpace(piece), []byte("{")) || err == nil && !bytes.Contains(piece, []byte(`"jsonrpc"`))
		}
		if p.midLine = err != nil; p.skip {
			_, _ = p.log.Write(piece) // it never fails
		} else {
			p.pending = piece
		}
	}
	n := copy(b, p.pending)
	p.pending = p.pending[n:]
	return n, nil
}

func (p *process) Write(b []byte) (int, error) { return p.stdin.Write(b) }

func (p *process) Close() error {
	p.stop()
	return nil
}

// stop ends the command, gently at first, and waits for it. p may be nil.
func (p *process) stop() {
	if p == nil {
		return
	}
	p.once.Do(func() {
		p.stdin.Close()
		for _, signal := range []func(int){host.Terminate, host.Kill} {
			select {
			case <-p.exited:
			case <-time.After(grace):
				signal(p.cmd.Process.Pid)
			}
		}
		<-p.exited
		p.stdout.Close()
	})
}

// explain adds to err how the command exited, if it has, and what it logged.
func (p *process) explain(err error) error {
	if errors.Is(err, io.EOF) {
		p.stop() // its output has ended, so wait for the rest
	}
	select {
	case <-p.exited:
		err = fmt.Errorf("%w; the server has ended (%s)", err, p.cmd.ProcessState)
		if log := p.log.String(); log != "" {
			err = fmt.Errorf("%w, and last logged %q", err, log)
		}
	default:
	}
	return err
}

// A tail keeps the end of a log.
type tail struct {
	mu   sync.Mutex
	last []byte
	copy io.Writer
}

func (t *tail) Write(b []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.copy != nil {
		_, _ = t.copy.Write(b) // a lost log must not stop the server
	}
	t.last = append(t.last, b...)
	t.last = t.last[max(0, len(t.last)-1000):]
	return len(b), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.TrimSpace(strings.ToValidUTF8(string(t.last), ""))
}
