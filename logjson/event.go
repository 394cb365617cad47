// Package logjson holds a session's state: an append-only list of events, and
// the stores that keep it. What the model sees, what is pending and what was
// spent are all folded from the events; there is no other checkpoint.
//
// [Memory] keeps sessions in memory and [Dir] as files of JSON Lines.
package logjson

import (
	"encoding/json"
	"time"

	"github.com/hardy/hardy/llm"
)

// An Event is one thing that happened in a session. Kind says which payload
// is set. An event and all that it points to are shared and immutable.
type Event struct {
	Seq     int64 // 1, 2, 3… within the session; 0 for an event that is not stored
	Time    time.Time
	Session string
	Parent  string // the session that this one is a sub-agent of
	Agent   string // its name
	Kind    Kind

	Start      *Start
	Config     *Config
	Mode       string
	Message    *Message
	Reply      *Reply
	Call       *Call
	Pause      *Pause
	Answer     *llm.Answer
	Result     *Result
	Rollup     *Rollup
	Compaction *Compaction
	End        *End
	Delta      llm.Delta
}

// A Kind is a kind of event. Readers must ignore kinds that they do not know.
type Kind string

// The kinds, each with its payload.
const (
	KindStart      Kind = "start"      // Start: the first event of a session
	KindConfig     Kind = "config"     // Config: the model, prompt or tools are new
	KindMode       Kind = "mode"       // Mode: the name of the mode switched to
	KindQueued     Kind = "queued"     // Message: it waits, and will recur as KindMessage
	KindMessage    Kind = "message"    // Message: it enters the history
	KindDelta      Kind = "delta"      // Delta: streamed, never stored
	KindReply      Kind = "reply"      // Reply: the model answered, into the history
	KindFailure    Kind = "failure"    // Reply: an attempt failed
	KindAside      Kind = "aside"      // Reply: a model was used outside the history
	KindCall       Kind = "call"       // Call: a tool is about to run
	KindPause      Kind = "pause"      // Pause: a call waits for a person
	KindAnswer     Kind = "answer"     // Answer: a person settled a question
	KindResult     Kind = "result"     // Result: a call is over
	KindRollup     Kind = "rollup"     // Rollup: what a sub-agent has spent
	KindCompaction Kind = "compaction" // Compaction: the history was rewritten, or could not be
	KindEnd        Kind = "end"        // End: a run stopped
)

// Start describes a session.
type Start struct {
	Meta       map[string]string // the application's: a tenant, a project folder
	ParentCall Position          // the call, in the parent session, that began this one

	// Origin is the session that this one was forked from. The events up to
	// OriginSeq are copies, and their usage is the origin's.
	Origin    string
	OriginSeq int64

	// Source names the program that wrote an imported session.
	Source string
}

// Config is the part of a request that comes before the messages. A change
// breaks the provider's prompt cache.
type Config struct {
	Model  string // "provider/name"
	System string
	Tools  []llm.ToolSpec
}

// A Message is a message that did not come from the session's model or tools.
type Message struct {
	Role  llm.Role
	Parts []llm.Part // none if the event only records State

	ID     string // the sender's; a message with the same ID counts once
	Author string

	// Source is empty for a message from the user. Otherwise it says what in
	// the program wrote this one, or is "history" for one brought from elsewhere.
	Source string

	Interrupt bool              // it rejects open questions and calls that have not begun
	State     map[string]string // merged into the session's; an empty value deletes
}

// A Reply is one attempt at a model call. The usage of a session is the sum
// over its replies of all three kinds.
type Reply struct {
	// ID is set in an imported session. Replies with the same ID are copies,
	// even in different sessions, and count once.
	ID string

	Model    string       // "provider/name" of the one that really answered
	Message  *llm.Message // as it stands in the history, with valid arguments
	Written  []Written    // the calls that the model wrote otherwise
	Finish   llm.Finish
	Usage    llm.Usage
	Duration time.Duration

	// Purpose is empty for a step of the loop, and otherwise "summary" or the
	// name of the tool that used a model.
	Purpose string

	// These describe a failure.
	Error      string
	ErrorKind  llm.ErrorKind
	RetryAfter time.Duration // the wait before the next attempt
	Window     int           // the context window, as learned from an overflow
}

// Written is a call as the model wrote it.
type Written struct {
	Index     int // among the calls of the reply
	Name      string
	Arguments string
	AsText    bool // it was recovered from the text of the reply
	CutOff    bool // the reply ended inside it

	// Text is, for the first call that is AsText, the whole text of the reply.
	Text string

	// Hint says what was mended in recovering a call that is AsText.
	Hint string
}

// A Position identifies a call within a session, since providers repeat ids.
type Position struct {
	Reply int64 // the Seq of the reply that made the call
	Index int   // among its calls
}

// A Call is the intent to run a tool. A call that is followed by neither a
// Result nor a Pause was in flight when its process stopped.
type Call struct {
	Position   Position
	ID         string
	Name       string
	Arguments  json.RawMessage // as the tool receives them
	Repeatable bool
	Delegates  bool
}

// A Pause suspends a call until each of its questions has an answer. A
// sub-agent's questions recur, with the same IDs, in each session above it.
type Pause struct {
	Position  Position
	Questions []llm.Question
	Approval  bool // the one question is whether this very call may run
}

// A Result is the end of a call. Results are logged as they come and enter
// the history together, in call order, as one message with the Seq of the last.
type Result struct {
	Position Position
	llm.Result
	Display  string // for a person, in place of Text
	Outcome  Outcome
	Stage    int // the parsejson.Stage that the arguments needed; 0 if none did
	Duration time.Duration

	Saved string // the name under which the whole text is in the Store, if Text is cut
	Size  int    // of the saved text, in bytes

	State         map[string]string // as in Message
	Read, Changed []string          // files
}

// An Outcome says why a call has a result other than its tool's.
type Outcome string

// The outcomes. It is empty when the tool ran, whether or not it failed.
const (
	OutcomeInvalid  Outcome = "invalid"  // no such tool, or unusable arguments
	OutcomeDenied   Outcome = "denied"   // by the mode, the policy or a limit
	OutcomeRejected Outcome = "rejected" // by a person
	OutcomeSkipped  Outcome = "skipped"  // the user interrupted first
	OutcomeUnknown  Outcome = "unknown"  // it was in flight when the process stopped
)

// A Rollup is all that a sub-agent and its own sub-agents have spent so far.
// It replaces earlier ones for that session, and repeats what the sub-agent's
// log says: count one or the other.
type Rollup struct {
	Session string
	Usage   llm.Usage
}

// A Compaction replaces the history, unless it has an Error.
type Compaction struct {
	Strategy      string
	History       []Entry
	Before, After int // the size of the prompt, in tokens
	Error         string
}

// An Entry is a message of a compacted history: a new one, or a reference to
// one that is kept.
type Entry struct {
	Message *llm.Message

	// Seq is the event that brought a kept message. If that is an earlier
	// compaction, Index is the message's place in its History.
	Seq   int64
	Index int
}

// End says how a run stopped. The session can always go on.
type End struct {
	Status Status
	Error  string
}

// A Status is where a session stands.
type Status string

// The statuses.
const (
	Running  Status = "running"  // there is another step to take
	Done     Status = "done"     // the model has answered
	Waiting  Status = "waiting"  // on a person
	Canceled Status = "canceled" // by the context
	Failed   Status = "failed"   // on an error or a limit
)
