// Package record is the log's line: its fields, and how it is sealed and split.
//
// A line is one flat JSON object: a signed envelope of scalars that ends in
// "sig", then optional content that the envelope covers by its digest.
// docs/reference/format.md is the specification.
package record

// The values of "event".
const (
	ToolCall          = "tool_call"
	ToolResult        = "tool_result"
	Command           = "command"
	UserMessage       = "user_message"
	AssistantResponse = "assistant_response"
	RunStart          = "run_start"
	RunInput          = "run_input"
	LLMEnd            = "llm_end"
	AgentError        = "agent_error"
	Cron              = "cron"
	Approval          = "approval"
	Session           = "session"
	Subagent          = "subagent"
	Compaction        = "compaction"
	Skill             = "skill"
	Pairing           = "pairing"
	Gateway           = "gateway"
	Recording         = "recording"
	Unknown           = "unknown"
	Gap               = "gap"
	Recovery          = "recovery"
	Adopt             = "adopt"
	Erase             = "erase"
	Prune             = "prune"
	Repair            = "repair"
	Ack               = "ack"
	KeyChange         = "key_change"
	Stamp             = "timestamp"
)

// The values of "result".
const (
	Success = "success"
	Error   = "error"
	Blocked = "blocked"
	Pending = "pending"
	Running = "running"
)

// Bash is the "action" of a chat command that runs a host shell.
const Bash = "bash"

// ACP is the "tool_kind" of a call that an agent told of over the Agent Client Protocol. No decision held it back.
const ACP = "acp"

// Stopped reports whether a policy denied a call in time to keep it from running.
func (e *Envelope) Stopped() bool { return e.Decision == Deny && e.ToolKind != ACP }

// The values of "decision".
const (
	Allow = "allow"
	Ask   = "ask"
	Deny  = "deny"
)

// Opt is a fact whose zero value differs from its absence.
type Opt[T any] struct {
	Value T
	Set   bool
}

// Some returns a present fact.
func Some[T any](value T) Opt[T] { return Opt[T]{value, true} }

// Envelope holds a record's signed facts. Zero values are left out of the line.
type Envelope struct {
	Seq   int64
	TS    string
	Event string

	Action, Tool, ToolKind, Via, Result string
	Sender                              string
	Owner                               Opt[bool]
	AlsoFrom                            string // see Others
	Session, Agent, Channel, Account    string
	Run, Call                           string
	Parent                              int64
	Trigger, Source, MessageID          string
	SessionID, Span, ParentSpan         string
	ChildRun, ChildSession, Job         string
	ExitCode, DurationMS                Opt[int64]
	Decision, Rule, Policy, Reason      string
	Provider, Model                     string
	InputTokens, OutputTokens           int64
	CacheReadTokens, CacheWriteTokens   int64
	Cost                                Opt[float64]
	TextTag                             string

	// Facts are the remaining fields: those of a single kind of record, and unknown ones.
	Facts []Fact

	ID string
}

// Fact is an envelope field without a place of its own in Envelope.
// Its value is a string, an int64, a float64 or a bool.
type Fact struct {
	Name  string
	Value any
}

// fieldOrder lists the fields between "event" and the facts, as they are written.
var fieldOrder = [...]string{
	"action", "tool", "tool_kind", "via", "result", "sender", "owner", "also_from",
	"session", "agent", "channel", "account", "run", "call", "parent",
	"trigger", "source", "message_id", "session_id", "span", "parent_span",
	"child_run", "child_session", "job", "exit_code", "duration_ms",
	"decision", "rule", "policy", "reason", "provider", "model",
	"input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens", "cost", "text_tag",
}

// field returns a pointer to the named field, or nil.
func (e *Envelope) field(name string) any {
	switch name {
	case "seq":
		return &e.Seq
	case "ts":
		return &e.TS
	case "event":
		return &e.Event
	case "action":
		return &e.Action
	case "tool":
		return &e.Tool
	case "tool_kind":
		return &e.ToolKind
	case "via":
		return &e.Via
	case "result":
		return &e.Result
	case "sender":
		return &e.Sender
	case "owner":
		return &e.Owner
	case "also_from":
		return &e.AlsoFrom
	case "session":
		return &e.Session
	case "agent":
		return &e.Agent
	case "channel":
		return &e.Channel
	case "account":
		return &e.Account
	case "run":
		return &e.Run
	case "call":
		return &e.Call
	case "parent":
		return &e.Parent
	case "trigger":
		return &e.Trigger
	case "source":
		return &e.Source
	case "message_id":
		return &e.MessageID
	case "session_id":
		return &e.SessionID
	case "span":
		return &e.Span
	case "parent_span":
		return &e.ParentSpan
	case "child_run":
		return &e.ChildRun
	case "child_session":
		return &e.ChildSession
	case "job":
		return &e.Job
	case "exit_code":
		return &e.ExitCode
	case "duration_ms":
		return &e.DurationMS
	case "decision":
		return &e.Decision
	case "rule":
		return &e.Rule
	case "policy":
		return &e.Policy
	case "reason":
		return &e.Reason
	case "provider":
		return &e.Provider
	case "model":
		return &e.Model
	case "input_tokens":
		return &e.InputTokens
	case "output_tokens":
		return &e.OutputTokens
	case "cache_read_tokens":
		return &e.CacheReadTokens
	case "cache_write_tokens":
		return &e.CacheWriteTokens
	case "cost":
		return &e.Cost
	case "text_tag":
		return &e.TextTag
	case "id":
		return &e.ID
	}
	return nil
}

// IsEnvelopeName reports whether name belongs to the envelope of every record,
// present or not. Content never uses such a name.
func IsEnvelopeName(name string) bool {
	var e Envelope
	return isSealName(name) || e.field(name) != nil
}

func isSealName(name string) bool {
	switch name {
	case "v", "log", "key", "prev", "digest", "sig":
		return true
	}
	return false
}

// Add appends a fact, unless it is an empty string.
func (e *Envelope) Add(name string, value any) {
	if n, ok := value.(int); ok {
		value = int64(n)
	}
	if value != "" {
		e.Facts = append(e.Facts, Fact{name, value})
	}
}

// Fact returns the named fact's value, or nil.
func (e *Envelope) Fact(name string) any {
	for _, f := range e.Facts {
		if f.Name == name {
			return f.Value
		}
	}
	return nil
}

// UnsignedFact marks a record that was read from a host's own transcript, and is in no log.
const UnsignedFact = "unsigned"

// Unsigned reports whether the record has UnsignedFact.
func (e *Envelope) Unsigned() bool { return e.Fact(UnsignedFact) == true }

// Str returns the named fact if it is a string.
func (e *Envelope) Str(name string) string {
	s, _ := e.Fact(name).(string)
	return s
}

// Int returns the named fact if it is an integer.
func (e *Envelope) Int(name string) int64 {
	n, _ := e.Fact(name).(int64)
	return n
}

// MapStrings replaces each string that comes from outside the logger with f's result.
func (e *Envelope) MapStrings(f func(string) string) {
	for _, name := range fieldOrder {
		if s, ok := e.field(name).(*string); ok && *s != "" {
			*s = f(*s)
		}
	}
	for i, fact := range e.Facts {
		if s, ok := fact.Value.(string); ok {
			e.Facts[i].Value = f(s)
		}
	}
}
