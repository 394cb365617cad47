package agent

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/logjson"
)

// state is everything that is known of a session, folded from its events.
// Slices and maps that reach a snapshot are replaced or appended to, never
// changed in place.
type state struct {
	seq    int64
	parent string
	start  logjson.Start
	config *logjson.Config
	mode   string
	vars   map[string]string

	queue    []*logjson.Message // sent, and not yet in the history
	received map[string]bool    // the IDs of messages

	history history
	request *llm.Message // the user's latest
	due     bool         // the model owes a reply
	replied bool         // it has given one since the request
	batch   *batch       // the calls of the last reply, until all have results

	// An appended message with calls is held until the next brings their
	// results, since a crash or a fork may come between the two.
	held *llm.Message

	text     string
	finish   llm.Finish
	steps    int
	turn     int  // replies since the user spoke or a run failed
	blanks   int  // replies in a row that said and did nothing
	blank    bool // nothing has entered the history since one
	repeats  repeats
	canceled bool // the last run was, and nothing has run since

	usage    llm.Usage
	children []logjson.Rollup
	windows  map[string]int // learned from overflows, by model

	compactions   int
	compaction    *compaction // the last one tried for this model
	read, changed []string
	saved         bool // some result is only in the store
}

// A compaction is what decides how soon there may be another.
type compaction struct {
	failed bool
	after  int  // the size of the prompt; once used, with the notices that followed
	used   bool // the model has replied since
}

// fold applies the next event.
func (st *state) fold(e *logjson.Event) error {
	if e.Seq != st.seq+1 {
		return fmt.Errorf("event %d follows event %d", e.Seq, st.seq)
	}
	if err := st.apply(e); err != nil {
		return fmt.Errorf("event %d (%s): %w", e.Seq, e.Kind, err)
	}
	st.seq = e.Seq
	return nil
}

func (st *state) apply(e *logjson.Event) error {
	switch {
	case e.Start != nil:
		st.start, st.parent = *e.Start, e.Parent
	case e.Config != nil:
		if st.config != nil && st.config.Model != e.Config.Model {
			st.compaction = nil
		}
		st.history.configure(st.config, e.Config)
		st.config = e.Config
	case e.Kind == logjson.KindMode:
		st.mode = e.Mode
	case e.Message != nil && e.Kind == logjson.KindQueued:
		st.receive(e.Message.ID)
		st.queue = append(st.queue, e.Message)
	case e.Message != nil:
		return st.applyMessage(e.Seq, e.Message)
	case e.Reply != nil:
		return st.applyReply(e)
	case e.Call != nil, e.Pause != nil, e.Answer != nil:
		st.canceled = st.canceled && e.Call == nil
		return st.batch.apply(e)
	case e.Result != nil:
		return st.applyResult(e)
	case e.Rollup != nil && e.Seq > st.start.OriginSeq:
		st.children = slices.DeleteFunc(st.children, func(r logjson.Rollup) bool { return r.Session == e.Rollup.Session })
		st.children = append(st.children, *e.Rollup)
	case e.Compaction != nil:
		return st.applyCompaction(e.Seq, e.Compaction)
	case e.End != nil:
		st.canceled = e.End.Status == logjson.Canceled
		if e.End.Status == logjson.Failed {
			st.turn, st.repeats = 0, repeats{}
		}
	}
	return nil
}

func (st *state) receive(id string) {
	if id == "" {
		return
	}
	if st.received == nil {
		st.received = map[string]bool{}
	}
	st.received[id] = true
}

var errMidBatch = errors.New("it comes between a call and its result")

func (st *state) applyMessage(seq int64, m *logjson.Message) error {
	if st.batch != nil {
		return errMidBatch
	}
	st.receive(m.ID)
	st.queue = slices.DeleteFunc(st.queue, func(q *logjson.Message) bool { return q.ID == m.ID })
	st.setVars(m.State)
	st.repeats.warned = st.repeats.warned || m.Source == sourceRepeats
	if len(m.Parts) == 0 {
		return nil
	}
	msg := &llm.Message{Role: m.Role, Parts: m.Parts}
	if m.Role == llm.Tool && st.held != nil {
		st.history.add(st.held, seq-1)
	}
	if st.held = nil; len(msg.Calls()) > 0 {
		st.held = msg
		return nil
	}
	st.history.add(msg, seq)
	st.due, st.blank = m.Role != llm.Assistant, false
	if m.Role == llm.User && (m.Source == "" || m.Source == sourceHistory) {
		st.request, st.replied, st.text, st.finish = msg, false, "", ""
		st.turn, st.blanks, st.repeats = 0, 0, repeats{}
	}
	return nil
}

func (st *state) applyReply(e *logjson.Event) error {
	r := e.Reply
	if e.Kind == logjson.KindReply && st.batch != nil {
		return errMidBatch
	}
	if e.Seq > st.start.OriginSeq {
		st.usage = st.usage.Add(r.Usage)
	}
	if r.Window > 0 && r.Purpose == "" && st.config != nil {
		if st.windows == nil {
			st.windows = map[string]int{}
		}
		st.windows[st.config.Model] = r.Window
	}
	if e.Kind != logjson.KindReply {
		return nil
	}
	st.steps++
	st.turn++
	st.due, st.replied, st.canceled, st.finish = false, true, false, r.Finish
	if c := st.compaction; c != nil && !c.used {
		c.after, c.used = max(c.after, st.history.tokens()), true
	}
	st.history.measure(r.Usage)
	st.batch = newBatch(e.Seq, r)
	text := r.Message.Text()
	if text != "" || st.batch == nil {
		st.text = text
	}
	// A model that falls silent is asked once more.
	if st.blank = st.batch == nil && r.Finish == llm.FinishStop && strings.TrimSpace(text) == ""; st.blank {
		st.blanks++
	} else {
		st.blanks = 0
	}
	st.due = st.blanks == 1
	// Providers reject an assistant message that says and does nothing.
	if text != "" || st.batch != nil {
		st.history.add(r.Message, e.Seq)
	}
	return nil
}

func (st *state) applyResult(e *logjson.Event) error {
	if err := st.batch.apply(e); err != nil {
		return err
	}
	r := e.Result
	st.setVars(r.State)
	st.read, st.changed = touch(st.read, r.Read), touch(st.changed, r.Changed)
	st.saved = st.saved || r.Saved != ""
	if results := st.batch.results(); results != nil {
		st.history.add(results, e.Seq)
		st.repeats.add(st.batch)
		st.batch, st.due = nil, true
		st.steps++
	}
	return nil
}

func (st *state) applyCompaction(seq int64, c *logjson.Compaction) error {
	if c.Error == "" {
		if st.batch != nil {
			return errMidBatch
		}
		if err := st.history.rewrite(seq, c.History); err != nil {
			return err
		}
		st.compactions++
		// A compactor that restores or copies the request makes a new message of it.
		if messages := st.history.messages; !slices.Contains(messages, st.request) {
			if i := slices.IndexFunc(messages, st.isRequest); i >= 0 {
				st.request = messages[i]
			}
		}
	}
	st.compaction = &compaction{failed: c.Error != "", after: c.After}
	return nil
}

func (st *state) isRequest(m *llm.Message) bool {
	return st.request != nil && m.Role == llm.User && len(m.Parts) == len(st.request.Parts) && m.Text() == st.request.Text()
}

func (st *state) setVars(changes map[string]string) {
	if len(changes) == 0 {
		return
	}
	vars := make(map[string]string, len(st.vars)+len(changes))
	maps.Copy(vars, st.vars)
	maps.Copy(vars, changes)
	maps.DeleteFunc(vars, func(_, v string) bool { return v == "" })
	st.vars = vars
}

// touch moves the files to the end of the list.
func touch(list, files []string) []string {
	for _, f := range files {
		list = append(slices.DeleteFunc(list, func(g string) bool { return g == f }), f)
	}
	return list
}

func (st *state) status() logjson.Status {
	switch {
	case st.batch != nil && len(st.batch.ready()) == 0 && !st.interrupted():
		return logjson.Waiting
	case st.batch != nil || st.due || len(st.queue) > 0:
		return logjson.Running
	}
	return logjson.Done
}

func (st *state) interrupted() bool {
	return slices.ContainsFunc(st.queue, func(m *logjson.Message) bool { return m.Interrupt })
}

// questions returns the open questions, in call order.
func (st *state) questions() []llm.Question {
	if st.interrupted() {
		return nil
	}
	return st.batch.questions()
}

func (st *state) isOpen(question string) bool {
	return st.batch.open(question) != nil && !st.interrupted()
}

func (st *state) spent() llm.Usage {
	u := st.usage
	for _, child := range st.children {
		u = u.Add(child.Usage)
	}
	return u
}

// window returns the model's context window, or zero if it is unknown.
func (st *state) window(model llm.Info) int {
	if len(st.windows) == 0 {
		return model.Window
	}
	if learned := st.windows[model.String()]; learned > 0 && (model.Window == 0 || learned < model.Window) {
		return learned
	}
	return model.Window
}
