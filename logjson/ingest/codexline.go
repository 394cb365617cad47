package ingest

import (
	"fmt"
	"strconv"
	"time"

	"github.com/hardy/hardy/llm"
)

// A codexLine is what is needed of one line of Codex's log. It is reused, and
// points into the line.
type codexLine struct {
	kind, time literal // of the envelope, which the earliest logs lack
	ordinal    int
	hasOrdinal bool
	wrapped    bool

	item, id, callID, name, role literal
	arguments, input             literal
	action                       []byte
	texts                        []literal
	exit                         float64
	hasExit, failed, hasSuccess  bool

	created, cwd, branch, forkedFrom, spawnedBy, agent literal
	ownFrom                                            int // the ordinal after the replay

	model, tier, turn, thread, response literal
	startedAt                           int
	total, last                         counters
	hasTotal, hasLast                   bool
}

// counters are tokens as Codex counts them: input includes the cache.
type counters struct{ input, cached, written, output, reasoning int }

func (n counters) usage() llm.Usage {
	cached := min(n.cached, n.input)
	written := min(n.written, n.input-cached)
	return llm.Usage{Input: n.input - cached - written, CacheRead: cached, CacheWrite: written, Output: n.output, Reasoning: min(n.reasoning, n.output)}
}

// since returns the growth of a running total.
func (n counters) since(old counters) counters {
	if n.input < old.input { // the count began again
		return n
	}
	return counters{n.input - old.input, max(0, n.cached-old.cached), max(0, n.written-old.written), max(0, n.output-old.output), max(0, n.reasoning-old.reasoning)}
}

// id names the response that brought a session's counters to n.
func (n counters) id(session string) string {
	id := append(make([]byte, 0, 96), session...)
	for _, count := range [...]int{n.input, n.cached, n.output} {
		id = strconv.AppendInt(append(id, '/'), int64(count), 10)
	}
	return string(id)
}

// parse reports whether there was an object. It ignores total_tokens, which
// can be an estimate.
func (n *counters) parse(c *cursor) bool {
	found := c.peek() == '{'
	for key := range c.fields() {
		switch string(key) {
		case "input_tokens":
			n.input = c.count()
		case "cached_input_tokens", "cache_read_input_tokens":
			n.cached = c.count()
		case "cache_write_input_tokens":
			n.written = c.count()
		case "output_tokens":
			n.output = c.count()
		case "reasoning_output_tokens":
			n.reasoning = c.count()
		}
	}
	return found
}

func (l *codexLine) parse(line []byte) bool {
	*l = codexLine{texts: l.texts[:0]}
	c := &cursor{b: line}
	if c.peek() != '{' {
		return false
	}
	for key := range c.fields() {
		switch string(key) {
		case "type":
			l.kind = c.str()
		case "timestamp":
			l.time = c.str()
		case "ordinal":
			n, ok := c.number()
			l.ordinal, l.hasOrdinal = int(n), ok
		case "payload":
			l.wrapped = true
			for key := range c.fields() {
				l.parseField(c, key)
			}
		default:
			l.parseField(c, key)
		}
	}
	if !l.wrapped && !l.kind.is("token_usage_record") {
		l.item, l.kind = l.kind, bareItem
		if l.item == nil && l.id != nil && l.time != nil {
			l.kind = bareHeader
		}
	}
	return c.finished()
}

var bareItem, bareHeader = literal(`"response_item"`), literal(`"session_meta"`)

func (l *codexLine) parseField(c *cursor, key []byte) {
	switch string(key) {
	case "type":
		l.item = c.str()
	case "id":
		l.id = c.str()
	case "call_id":
		l.callID = c.str()
	case "name":
		l.name = c.str()
	case "role":
		l.role = c.str()
	case "arguments":
		if c.peek() == '{' {
			l.action = c.raw()
		} else {
			l.arguments = c.str()
		}
	case "input":
		l.input = c.str()
	case "action":
		l.action = c.raw()
	case "content", "summary", "message", "output":
		if c.peek() != '{' {
			l.texts = appendTexts(l.texts, c)
			break
		}
		for key := range c.fields() {
			if string(key) == "content" || string(key) == "success" {
				l.parseField(c, key)
			}
		}
	case "exit_code":
		l.exit, l.hasExit = c.number()
	case "success":
		value := string(c.raw())
		l.failed, l.hasSuccess = value == "false", value != "null"
	case "result": // of an MCP call: {"Ok": {"isError": true}} or {"Err": "…"}
		for key := range c.fields() {
			l.hasSuccess, l.failed = true, string(key) == "Err"
			for key := range c.fields() {
				l.failed = l.failed || string(key) == "isError" && c.bool()
			}
		}
	case "timestamp":
		l.created = c.str()
	case "cwd":
		l.cwd = c.str()
	case "branch":
		l.branch = c.str()
	case "forked_from_id":
		l.forkedFrom = c.str()
	case "parent_thread_id":
		l.spawnedBy = c.str()
	case "agent_role":
		l.agent = c.str()
	case "subagent_history_start_ordinal":
		l.ownFrom = c.count()
	case "model":
		l.model = c.str()
	case "service_tier":
		if l.tier = c.str(); l.tier == nil {
			l.tier = literal(`""`) // null clears the tier
		}
	case "turn_id":
		l.turn = c.str()
	case "thread_id":
		l.thread = c.str()
	case "response_id", "compaction_response_id":
		l.response = c.str()
	case "started_at":
		l.startedAt = c.count()
	case "total_token_usage":
		l.hasTotal = l.total.parse(c)
	case "last_token_usage", "usage":
		l.hasLast = l.last.parse(c)
	case "info", "git", "source", "subagent", "thread_spawn", "thread_settings":
		for key := range c.fields() {
			l.parseField(c, key)
		}
	}
}

// turnTime returns when the turn of a task_started really began, which a
// replay does not alter, or the zero time.
func (l *codexLine) turnTime() time.Time {
	if l.startedAt > 0 {
		return time.Unix(int64(l.startedAt), 0)
	}
	var high, low int64 // a version 7 UUID begins with the time
	if _, err := fmt.Sscanf(l.turn.String(), "%8x-%4x-7", &high, &low); err == nil {
		return time.UnixMilli(high<<16 | low)
	}
	return time.Time{}
}
