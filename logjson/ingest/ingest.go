// Package ingest reads the session logs of Hardy, Claude Code and Codex CLI as
// [logjson.Event] values.
//
// The other tools repeat themselves: a response spans lines, totals are
// cumulative, and a resumed or forked session copies its origin. Here each
// response and each call appears once, in the earliest session that has it,
// priced by its model and date. A broken line or a file of another kind is
// skipped and counted in [Stats].
//
// A foreign session has a Start.Source of "claude-code" or "codex", and the
// metadata "project", "branch", "title" and "forked_from" where they are
// known. A sub-agent is a session with a Parent. Every Result has its Size.
// An event whose log gives no time has the zero Time.
package ingest

import (
	"context"
	"fmt"
	"iter"
	"path/filepath"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/hardy/hardy/logjson"
)

// Logs is a set of log files. Its methods are safe for concurrent use.
type Logs struct {
	groups  []*group
	codex   map[string]*group // by session
	size    int64
	files   int
	skipped []Skipped

	done atomic.Pointer[pass] // the latest reading that went to the end
}

// Options tune a reading. A nil *Options is the zero value.
type Options struct {
	// Text keeps all the text of foreign sessions. Without it reading is
	// faster, and they have only the calls with their arguments, and the first
	// 300 bytes of each message and of each failed result.
	Text bool

	// Progress, if set, is told how many bytes of all the files have been read.
	Progress func(done, total int64)
}

// Stats says what was read and what was not.
type Stats struct {
	Files       int       `json:"files"`
	Bytes       int64     `json:"bytes"`
	BrokenLines int       `json:"broken_lines"`
	Skipped     []Skipped `json:"skipped_files"`

	// Recovered is the output tokens of Claude Code's sub-agents that their
	// own logs lack, and that were taken from their parents'.
	Recovered int `json:"recovered_output"`

	// Orphans counts the Codex forks whose origin's log is missing and that do
	// not mark where its history ends. Any of it that they repeat is counted.
	Orphans int `json:"orphaned_forks"`
}

// Skipped is a file that was not read, or not to its end.
type Skipped struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// Find looks for logs in the given files and folders. Within a folder it tries
// the files named *.jsonl and *.jsonl.zst, at any depth, and tells their format
// by their first lines. It fails only if a given path does not exist.
func Find(ctx context.Context, paths ...string) (*Logs, error) {
	w := &finder{ctx: ctx, lines: newLineReader(8 << 10), seen: map[string]bool{}}
	for _, path := range paths {
		resolved, err := filepath.Abs(path)
		if err == nil {
			resolved, err = filepath.EvalSymlinks(resolved)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %s", path, skippedFor(path, err).Reason)
		}
		if err := w.visit(path, resolved, true); err != nil {
			w.skipped = append(w.skipped, skippedFor(path, err))
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
	}
	l := &Logs{codex: map[string]*group{}, files: len(w.files), skipped: w.skipped}
	l.arrange(w.files)
	return l, nil
}

// Sessions reads the files and yields each session's log, roughly the oldest
// first. It holds one session and its sub-agents in memory at a time, and the
// caller owns what it yields. No two have the same id: a different session
// under an id that was met before gets a suffix. The only error is ctx's.
func (l *Logs) Sessions(ctx context.Context, opts *Options) iter.Seq2[[]logjson.Event, error] {
	return func(yield func([]logjson.Event, error) bool) {
		for t, err := range l.threads(ctx, opts) {
			if err != nil {
				yield(nil, err)
			} else if !yield(t.numbered(), nil) {
				return
			}
		}
	}
}

func (l *Logs) threads(ctx context.Context, opts *Options) iter.Seq2[*thread, error] {
	return func(yield func(*thread, error) bool) {
		if opts == nil {
			opts = &Options{}
		}
		p := l.newPass(opts.Text, newLedger())
		var done int64
		for _, g := range l.groups {
			first := p.checked
			threads := p.read(ctx, g)
			if err := ctx.Err(); err != nil {
				yield(nil, err)
				return
			}
			for _, t := range threads {
				if p.place(t, g, first); !yield(t, nil) {
					return
				}
				if !t.native && len(p.spare) < 4 {
					clear(t.events)
					p.spare = append(p.spare, t.events[:0])
				}
			}
			for _, f := range g.files {
				done += f.size
			}
			if opts.Progress != nil {
				opts.Progress(done, l.size)
			}
		}
		p.lines, p.spare = nil, nil
		l.done.Store(p)
	}
}

// Session returns one of the logs that [Logs.Sessions] yields, with all its
// text, or [logjson.ErrNotFound]. Once Sessions has been read to its end, it
// reads only that session's files.
func (l *Logs) Session(ctx context.Context, id string) ([]logjson.Event, error) {
	if l.done.Load() == nil {
		for _, err := range l.threads(ctx, nil) {
			if err != nil {
				return nil, err
			}
		}
	}
	done := l.done.Load()
	if at, ok := done.places[id]; ok {
		p := l.newPass(true, done.ledger)
		p.rereading, p.checked = true, at.thread
		threads := p.read(ctx, at.group)
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(threads, func(t *thread) bool { return t.id == at.id }); i >= 0 {
			threads[i].id, threads[i].parent = id, at.parent
			return threads[i].numbered(), nil
		}
	}
	return nil, fmt.Errorf("session %s: %w", id, logjson.ErrNotFound)
}

// Stats describes the latest reading that went to its end. Before there is
// one, it knows only what [Find] saw.
func (l *Logs) Stats() Stats {
	var s Stats
	if p := l.done.Load(); p != nil {
		s = p.stats
	}
	s.Files, s.Bytes = l.files, l.size
	s.Skipped = append(append([]Skipped{}, l.skipped...), s.Skipped...)
	return s
}

// A pass is one reading of the logs.
type pass struct {
	logs   *Logs
	text   bool
	lines  *lineReader
	spare  [][]logjson.Event // the buffers of threads that are done with
	prices priceList
	stats  Stats

	ledger    *ledger
	checked   int32 // how many threads have been checked against it
	rereading bool  // it is a finished pass's, and read-only

	places map[string]place  // by the id that was yielded
	latest map[string]string // the id that was last given for one that recurs
}

// A place says how to read a session again.
type place struct {
	group      *group
	thread     int32  // the pass's count before the group
	id, parent string // the id as logged, and the parent's as yielded
}

func (l *Logs) newPass(text bool, ledger *ledger) *pass {
	return &pass{
		logs: l, text: text, ledger: ledger, lines: newLineReader(256 << 10),
		prices: priceList{}, places: map[string]place{}, latest: map[string]string{},
	}
}

// place gives a thread an id of its own, and remembers where it came from.
func (p *pass) place(t *thread, g *group, thread int32) {
	logged := t.id
	for n := 2; ; n++ {
		if _, taken := p.places[t.id]; !taken {
			break
		}
		t.id = logged + "-" + strconv.Itoa(n)
		p.latest[logged] = t.id
	}
	if renamed, ok := p.latest[t.parent]; ok {
		t.parent = renamed
	}
	p.places[t.id] = place{g, thread, logged, t.parent}
}

// A parser gathers the threads in the files of one group that have its format.
type parser interface {
	begin(*file)
	parse(line []byte) (whole bool)
	finish() []*thread
}

// read returns what is new in a group.
func (p *pass) read(ctx context.Context, g *group) []*thread {
	parsers := [...]parser{formatClaude: &claudeParser{pass: p}, formatCodex: &codexParser{pass: p}, formatHardy: &hardyParser{}}
	for _, f := range g.files {
		parser := parsers[f.format]
		parser.begin(f)
		err := p.lines.each(ctx, f.path, func(line []byte) bool {
			if !parser.parse(line) {
				p.stats.BrokenLines++
			}
			return true
		})
		if err != nil {
			p.stats.Skipped = append(p.stats.Skipped, skippedFor(f.path, err))
		}
	}
	var parsed, echoes, threads []*thread
	for _, parser := range parsers[formatClaude:] {
		for _, t := range parser.finish() {
			if t.echo {
				echoes = append(echoes, t)
			} else {
				parsed = append(parsed, t)
			}
		}
	}
	byID := map[string]*thread{}
	for _, t := range append(parsed, echoes...) {
		switch first := byID[t.id]; {
		case first != nil && (t.native || t.echo): // a fuller account came before
		case !t.native && !p.dedupe(t, first != nil):
		case first != nil:
			first.absorb(t)
		default:
			if byID[t.id], threads = t, append(threads, t); t.orphan {
				p.stats.Orphans++
			}
		}
	}
	return threads
}
