package agent

import (
	"fmt"
	"slices"

	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/logjson"
)

// history is what the model sees, and how big that is. Sizes are kept up as
// messages come, so that a step costs what is new.
type history struct {
	messages []*llm.Message
	entries  map[*llm.Message]entry
	callIDs  map[string]bool

	fixed    int // the estimate of the system prompt and the tools
	estimate int // of those and the messages

	// The provider's count of the last prompt, and our estimate of the same.
	// The count is zero once the prompt no longer extends that one.
	reported, reportedAt int
	excess               float64 // by how much its counts run above our estimates
	accepted             int     // the longest prompt that the model has taken
}

// An entry is where in the log a message is, and its estimated size.
type entry struct {
	ref
	size int
}

type ref struct {
	seq   int64
	index int
}

func (h *history) add(m *llm.Message, seq int64) { h.put(m, ref{seq: seq}, m.Estimate()) }

func (h *history) put(m *llm.Message, at ref, size int) {
	if h.entries == nil {
		h.entries, h.callIDs = map[*llm.Message]entry{}, map[string]bool{}
	}
	h.messages = append(h.messages, m)
	h.entries[m] = entry{at, size}
	h.estimate += size
	for _, p := range m.Parts {
		if p.Call != nil {
			h.callIDs[p.Call.ID] = true
		}
	}
}

// measure notes what the provider counted for the present prompt.
func (h *history) measure(u llm.Usage) {
	if u.Estimated || u.Prompt() == 0 {
		return
	}
	// Some servers leave out what they had cached. Text is never this cheap,
	// though a file may be.
	if u.Prompt() < h.estimate/4 && !slices.ContainsFunc(h.messages, hasFiles) {
		h.reported, h.reportedAt = 0, 0
		return
	}
	h.reported, h.reportedAt = u.Prompt(), h.estimate
	h.accepted = max(h.accepted, h.reported)
	// No tokenizer makes more than a token of a byte, which is under 4 times ours.
	h.excess = min(max(float64(h.reported)/float64(max(h.estimate, 1))-1, 0), 3)
}

func hasFiles(m *llm.Message) bool {
	return slices.ContainsFunc(m.Parts, func(p llm.Part) bool { return p.File != nil || p.Result != nil && len(p.Result.Files) > 0 })
}

func (h *history) scale(estimate int) int { return estimate + int(float64(estimate)*h.excess) }

// tokens returns the size of the prompt: reported where it can be, and
// estimated for what is new.
func (h *history) tokens() int { return max(h.reported+h.scale(h.estimate-h.reportedAt), 0) }

// size returns the size of any message, in the provider's tokens.
func (h *history) size(m *llm.Message) int {
	if e, ok := h.entries[m]; ok {
		return h.scale(e.size)
	}
	return h.scale(m.Estimate())
}

// configure notes a change in what comes before the messages.
func (h *history) configure(old, c *logjson.Config) {
	fixed := (&llm.Request{System: c.System, Tools: c.Tools}).Estimate()
	h.estimate += fixed - h.fixed
	h.fixed = fixed
	if old == nil {
		return
	}
	if old.Model != c.Model {
		h.reported, h.reportedAt, h.excess, h.accepted = 0, 0, 0, 0
	}
	h.replace(h.messages, h.entries, 0)
}

// rewrite applies the compaction that is logged at seq.
func (h *history) rewrite(seq int64, compacted []logjson.Entry) error {
	kept := make(map[ref]*llm.Message, len(h.messages))
	for m, e := range h.entries {
		kept[e.ref] = m
	}
	messages := make([]*llm.Message, len(compacted))
	entries := make(map[*llm.Message]entry, len(compacted))
	for i, c := range compacted {
		if c.Message != nil {
			messages[i] = c.Message
			entries[c.Message] = entry{ref{seq, i}, c.Message.Estimate()}
			continue
		}
		m := kept[ref{c.Seq, c.Index}]
		if m == nil {
			return fmt.Errorf("it keeps the message of event %d, which is not in the history", c.Seq)
		}
		messages[i], entries[m] = m, h.entries[m]
	}
	same := 0
	for same < min(len(messages), len(h.messages)) && messages[same] == h.messages[same] {
		same++
	}
	h.replace(messages, entries, same)
	h.reported, h.reportedAt = 0, 0
	return nil
}

// replace sets the messages, dropping the reasoning from those at or after
// stale: it is signed over a prefix that no longer stands before it.
func (h *history) replace(messages []*llm.Message, entries map[*llm.Message]entry, stale int) {
	h.messages, h.entries, h.callIDs, h.estimate = nil, nil, nil, h.fixed
	isReasoning := func(p llm.Part) bool { return p.Reasoning }
	for i, m := range messages {
		e := entries[m]
		if i >= stale && slices.ContainsFunc(m.Parts, isReasoning) {
			m = &llm.Message{Role: m.Role, Parts: slices.DeleteFunc(slices.Clone(m.Parts), isReasoning)}
			e.size = m.Estimate()
		}
		if len(m.Parts) > 0 {
			h.put(m, e.ref, e.size)
		}
	}
}
