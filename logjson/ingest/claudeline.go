package ingest

import "github.com/hardy/hardy/llm"

// A claudeLine is what is needed of one line of Claude Code's log. It is
// reused, and points into the line.
type claudeLine struct {
	kind, subtype, time, session, agentID literal
	uuid, parentUUID, logicalParent       literal
	cwd, branch, title                    literal
	sidechain, meta, summary, apiError    bool

	requestID, messageID, model, stop literal
	usage                             claudeUsage
	cost                              float64
	hasCost                           bool

	blocks  []claudeBlock
	results []literal // the texts of the tool_result blocks

	trigger               literal
	preTokens, postTokens int

	echo struct { // from a progress record
		line            []byte // of a sub-agent's log
		agentID, prompt literal
	}

	report struct { // from toolUseResult
		agentID, kind literal
		usage         claudeUsage
		searches      int
	}
}

type claudeBlock struct {
	kind, id, name, text literal
	input                []byte
	failed               bool
	from, to             int // in results
}

type claudeUsage struct {
	llm.Usage
	fast     bool
	searches int
	advisors []advisorUsage

	kind, model literal // of an iteration
}

type advisorUsage struct {
	model string
	usage llm.Usage
}

func (l *claudeLine) parse(line []byte) bool {
	*l = claudeLine{blocks: l.blocks[:0], results: l.results[:0]}
	c := &cursor{b: line}
	if c.peek() != '{' {
		return false
	}
	for key := range c.fields() {
		switch string(key) {
		case "type":
			l.kind = c.str()
		case "data":
			// Progress is half of some logs, and little of it is needed. Its last
			// byte is check enough, unless it may be a link in a sub-agent's chain.
			if !l.parseProgress(c, l.kind.is("progress") && l.session != nil && !l.sidechain) {
				return line[len(line)-1] == '}'
			}
		case "subtype":
			l.subtype = c.str()
		case "timestamp":
			l.time = c.str()
		case "sessionId":
			l.session = c.str()
		case "agentId":
			l.agentID = c.str()
		case "uuid":
			l.uuid = c.str()
		case "parentUuid":
			l.parentUUID = c.str()
		case "logicalParentUuid":
			l.logicalParent = c.str()
		case "cwd":
			l.cwd = c.str()
		case "gitBranch":
			l.branch = c.str()
		case "aiTitle", "customTitle":
			l.title = c.str()
		case "requestId":
			l.requestID = c.str()
		case "isSidechain":
			l.sidechain = c.bool()
		case "isMeta":
			l.meta = c.bool()
		case "isCompactSummary":
			l.summary = c.bool()
		case "isApiErrorMessage":
			l.apiError = c.bool()
		case "costUSD":
			l.cost, l.hasCost = c.number()
			l.hasCost = l.hasCost && l.cost >= 0 && l.cost < maxCount
		case "message":
			l.parseMessage(c)
		case "compactMetadata":
			l.parseCompaction(c)
		case "toolUseResult":
			l.parseReport(c)
		}
	}
	return c.finished()
}

// parseProgress reports whether it read to the end of the data. If it may stop,
// it does so on learning that they are not about a sub-agent.
func (l *claudeLine) parseProgress(c *cursor, mayStop bool) bool {
	for key := range c.fields() {
		switch string(key) {
		case "type":
			if !c.str().is("agent_progress") && mayStop {
				return false
			}
		case "message":
			l.echo.line = c.raw()
		case "agentId":
			l.echo.agentID = c.str()
		case "prompt":
			l.echo.prompt = c.str()
		}
	}
	return true
}

func (l *claudeLine) parseMessage(c *cursor) {
	for key := range c.fields() {
		switch string(key) {
		case "id":
			l.messageID = c.str()
		case "model":
			l.model = c.str()
		case "stop_reason":
			l.stop = c.str()
		case "usage":
			l.usage.parse(c)
		case "content":
			if c.peek() == '"' {
				l.blocks = append(l.blocks, claudeBlock{kind: textKind, text: c.str()})
				continue
			}
			for range c.elements() {
				l.parseBlock(c)
			}
		}
	}
}

var textKind = literal(`"text"`)

func (l *claudeLine) parseBlock(c *cursor) {
	b := claudeBlock{from: len(l.results)}
	for key := range c.fields() {
		switch string(key) {
		case "type":
			b.kind = c.str()
		case "id", "tool_use_id":
			b.id = c.str()
		case "name":
			b.name = c.str()
		case "text", "thinking":
			b.text = c.str()
		case "input":
			b.input = c.raw()
		case "is_error":
			b.failed = c.bool()
		case "content":
			l.results = appendTexts(l.results, c)
		}
	}
	b.to = len(l.results)
	l.blocks = append(l.blocks, b)
}

// appendTexts reads content that is either a string or a list of blocks.
func appendTexts(texts []literal, c *cursor) []literal {
	if c.peek() == '"' {
		return append(texts, c.str())
	}
	for range c.elements() {
		for key := range c.fields() {
			if string(key) == "text" {
				texts = append(texts, c.str())
			}
		}
	}
	return texts
}

func (l *claudeLine) texts() []literal {
	var texts []literal
	for _, b := range l.blocks {
		if b.kind.is("text") {
			texts = append(texts, b.text)
		}
	}
	return texts
}

func (l *claudeLine) parseCompaction(c *cursor) {
	for key := range c.fields() {
		switch string(key) {
		case "trigger":
			l.trigger = c.str()
		case "preTokens":
			l.preTokens = c.count()
		case "postTokens":
			l.postTokens = c.count()
		}
	}
}

func (l *claudeLine) parseReport(c *cursor) {
	for key := range c.fields() {
		switch string(key) {
		case "agentId":
			l.report.agentID = c.str()
		case "agentType":
			l.report.kind = c.str()
		case "usage":
			l.report.usage.parse(c)
		case "searchCount":
			l.report.searches = c.count()
		}
	}
}

func (u *claudeUsage) parse(c *cursor) {
	fiveMinutes := 0
	for key := range c.fields() {
		switch string(key) {
		case "input_tokens":
			u.Input = c.count()
		case "output_tokens":
			u.Output = c.count()
		case "cache_read_input_tokens":
			u.CacheRead = c.count()
		case "cache_creation_input_tokens":
			u.CacheWrite = c.count()
		case "cache_creation":
			for key := range c.fields() {
				switch string(key) {
				case "ephemeral_1h_input_tokens":
					u.CacheWriteHour = c.count()
				case "ephemeral_5m_input_tokens":
					fiveMinutes = c.count()
				}
			}
		case "speed":
			u.fast = c.str().is("fast")
		case "server_tool_use":
			for key := range c.fields() {
				if string(key) == "web_search_requests" {
					u.searches = c.count()
				}
			}
		case "type":
			u.kind = c.str()
		case "model":
			u.model = c.str()
		case "iterations": // they repeat the total, but for an advisor's
			for range c.elements() {
				var it claudeUsage
				if it.parse(c); it.kind.is("advisor_message") {
					u.advisors = append(u.advisors, advisorUsage{it.model.String(), it.Usage})
				}
			}
		}
	}
	if u.CacheWrite == 0 {
		u.CacheWrite = fiveMinutes + u.CacheWriteHour
	}
	u.CacheWriteHour = min(u.CacheWriteHour, u.CacheWrite)
}
