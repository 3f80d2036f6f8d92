package coding

import (
	"cmp"
	"errors"
	"math"
	"strings"

	"audit-logger/internal/host"
	"audit-logger/internal/log/record"
)

// subagentMark stands between a session's id and a subagent's, in the subagent's session.
const subagentMark = ":subagent:"

// Agent is what differs between one coding agent's events and another's.
type Agent struct {
	// Name is the host's, and the "agent" of its records.
	Name   string
	Getenv func(string) string
	// Turn names the member that holds the id of a turn.
	Turn string
	// Hosted says that the process seems to be the runtime of an OpenClaw agent, whose events the gateway reports.
	Hosted bool
	// Headless reports whether the process takes its prompt from whatever started it, and from nobody else.
	Headless func() bool
	// IsNotice tells a prompt that the agent wrote to itself.
	IsNotice func(prompt string) bool
	// ReadResult fills in the outcome of a PostToolUse.
	ReadResult func(Draft)
	// Usage returns the model's answers in a turn, newest first. With no turn it returns all of a subagent's.
	Usage func(transcript, turn string) []Usage
}

// Draft is an event of a coding agent's on its way to being a record.
type Draft struct {
	*base
	In    host.Object
	agent *Agent
}

// base is embedded under another name, because a record has a field Event.
type base = host.Event

// Read reads the events that both agents send. Own, if it returns true, has read one that only its agent sends.
func (a *Agent) Read(event *host.Event, in host.Object, own func(Draft) bool) error {
	err := in.Expect(host.AString, "hook_event_name", "session_id", "tool_name", "tool_use_id")
	if err != nil {
		return err
	}
	e := Draft{event, in, a}
	if e.Hook() == "" {
		return errors.New(`the event has no "hook_event_name"`)
	}
	e.Agent, e.Session, e.Run = a.Name, in.Str("session_id"), in.Str(a.Turn)
	if child := in.Str("agent_id"); child != "" {
		e.Session, e.Run = e.Session+subagentMark+child, child
	}
	if !own(e) {
		e.readHook()
	}
	if a.Hosted {
		e.leaveToGateway()
	}
	return nil
}

// Hook returns the event's name.
func (e Draft) Hook() string { return e.In.Str("hook_event_name") }

// Transcript returns the path of the transcript that the event belongs to, or "".
func (e Draft) Transcript() string {
	return cmp.Or(e.In.Str("agent_transcript_path"), e.In.Str("transcript_path"))
}

// Beside returns an empty draft in the same run, for another record that the event gives.
func (e Draft) Beside(in host.Object) Draft {
	other := &host.Event{Envelope: record.Envelope{Agent: e.Agent, Session: e.Session, Run: e.Run}}
	return Draft{other, in, e.agent}
}

// Precede has the event write the records that find returns before its own.
func (e Draft) Precede(find func(host.History) []*host.Event) {
	before := e.Earlier
	e.Earlier = func(h host.History) []*host.Event {
		if before == nil {
			return find(h)
		}
		return append(before(h), find(h)...)
	}
}

func (e Draft) readHook() {
	switch e.Hook() {
	case "SessionStart":
		e.readSession("start", e.In.Str("source"))
	case "SessionEnd":
		e.readSession("end", e.In.Str("reason"))
		e.Precede(e.endOfLastRun)
	case "UserPromptSubmit":
		e.readPrompt()
	case beforeCall:
		e.readCall()
	case "PostToolUse":
		e.ReadResult()
		e.agent.ReadResult(e)
	case "SubagentStart":
		e.readSubagent("spawned")
	case "SubagentStop":
		end := e.Beside(e.In)
		end.ReadRunEnd()
		e.Precede(func(host.History) []*host.Event { return []*host.Event{end.base} })
		e.readSubagent(host.Ended)
	case "Stop":
		e.ReadRunEnd()
		e.Precede(e.reply)
	default:
		e.Event, e.Action = record.Unknown, e.Hook()
	}
}

func (e Draft) readSession(action, reason string) {
	e.Event, e.Action, e.Reason, e.Run = record.Session, action, reason, ""
	e.SessionID = e.In.Str("session_id")
}

func (e Draft) readTool(kind string) {
	e.Event, e.Tool, e.Call = kind, e.In.Str("tool_name"), e.In.Str("tool_use_id")
	e.Content.Params = e.In["tool_input"]
}

func (e Draft) readCall() {
	e.readTool(record.ToolCall)
	e.Add("workspace", e.In.Str("cwd"))
	e.Resolver = func(h host.History) (int64, bool) {
		run := e.JoinRun(h)
		if run.Trigger != byPerson {
			e.Trigger = run.Trigger
		}
		return 0, true
	}
}

// ReadResult reads what every result says. The caller adds the outcome.
func (e Draft) ReadResult() {
	e.readTool(record.ToolResult)
	e.DurationMS = e.In.Int("duration_ms")
	e.Resolver = func(h host.History) (int64, bool) {
		switch last := e.LastOfCall(h); {
		case last == nil:
		case last.Event == record.ToolResult:
			return last.Seq, false // a call has one result, however many hooks tell of it
		case last.Event == record.ToolCall:
			e.Answer(last, last.Stopped())
			return 0, true
		}
		return e.PairResult(h)
	}
}

// LastOfCall returns the newest record of the event's call, or nil.
func (e Draft) LastOfCall(h host.History) *record.Envelope {
	return host.Latest(h, e.Call, func(r *record.Envelope) bool {
		return r.Call == e.Call && r.Session == e.Session && r.Run == e.Run
	})
}

// OpenCalls returns the calls that have no result, newest first, among the records that match,
// back to the start of their turn. It looks at no more than limit records.
func OpenCalls(h host.History, hint string, limit int, match func(*record.Envelope) bool) (open []*record.Envelope) {
	answered := map[int64]bool{}
	host.Latest(h, hint, func(r *record.Envelope) (done bool) {
		if !match(r) {
			return false
		}
		switch limit--; {
		case r.Event == record.ToolResult:
			answered[r.Parent] = true
		case r.Event == record.ToolCall && !answered[r.Seq]:
			open = append(open, r)
		case r.Event == record.RunStart:
			done = !strings.Contains(r.Session, subagentMark)
		}
		return done || limit == 0
	})
	return open
}

// readSubagent reads a subagent's start or end, which belongs to the session above it.
func (e Draft) readSubagent(action string) {
	e.Event, e.Action = record.Subagent, action
	e.ChildSession, e.ChildRun = e.Session, e.Run
	e.Session, e.Run = e.In.Str("session_id"), ""
	e.Resolver = func(h host.History) (int64, bool) {
		if spawn := host.SpawnOf(h, e.ChildRun); spawn != nil {
			e.descendFrom(spawn, spawn.Parent)
		} else if action != host.Ended {
			e.findSpawningCall(h)
		}
		if e.Run == "" {
			e.Doubt()
		}
		return 0, true
	}
}

func (e Draft) descendFrom(cause *record.Envelope, parent int64) {
	e.Parent, e.Session, e.Run = parent, cause.Session, cause.Run
	e.Inherit(cause)
}

// findSpawningCall takes the one spawn that is under way as the cause. With several at once only their run is certain.
func (e Draft) findSpawningCall(h host.History) {
	taken := map[int64]bool{}
	var open []*record.Envelope
	calls := OpenCalls(h, e.Session, math.MaxInt, func(r *record.Envelope) bool {
		if r.Event == record.Subagent {
			taken[r.Parent] = true
		}
		return strings.HasPrefix(r.Session, e.Session)
	})
	for _, call := range calls {
		if spawns(TableName(call.Tool)) && !taken[call.Seq] && call.Decision != record.Deny {
			open = append(open, call)
		}
	}
	if parent, certain := host.CommonCause(open); certain {
		e.descendFrom(open[0], parent)
	}
}

// Drafted returns the event that the draft is.
func (e Draft) Drafted() *host.Event { return e.base }
