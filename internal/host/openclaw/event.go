// Package openclaw turns the host's events into records. Parse takes from an
// event what it says itself; Resolve adds what only the log knows: its cause,
// its sender, and whether it repeats a record.
package openclaw

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"audit-logger/internal/log/record"
	"audit-logger/internal/plain"
)

// MaxEvent is the most bytes in an event.
const MaxEvent = 64 << 20

// Event is a host event, as the draft of a record.
type Event struct {
	record.Envelope
	Content record.Content
	// Repair says what had to be changed to make the event storable.
	Repair string
	// Echo says that Content is best encoded after Resolve, as for the second hook of a pair, which seldom gives a record.
	Echo bool

	wide []byte // the event, if it had to be narrowed

	// resolve completes the draft. It returns false if no record is due, with the one that stands for the event, if any.
	resolve func(History) (existing int64, write bool)
}

// Parse reads one event. It may keep raw.
func Parse(raw []byte) (*Event, error) {
	raw = bytes.TrimSpace(bytes.TrimPrefix(raw, []byte("\ufeff")))
	if len(raw) == 0 {
		return nil, errors.New("the event is empty: send one JSON object")
	}
	e := &Event{}
	if bytes.IndexByte(raw[:min(len(raw), 4)], 0) >= 0 {
		return nil, errors.New("the event is in UTF-16: send it as UTF-8")
	}
	value, err := record.Unmarshal(e.repair(raw))
	if err != nil {
		// The library's message quotes the input, which may hold a secret.
		return nil, errors.New("the event is not valid JSON: send one JSON object")
	}
	top, ok := value.(map[string]any)
	if !ok {
		return nil, fmt.Errorf("the event is %s, not a JSON object", kindOf(value))
	}
	in := object(top)
	err = cmp.Or(
		in.expect(aString, "id", "hook", "type", "action", "sessionKey"),
		in.expect(anObject, "event", "ctx", "context"),
		in.obj("event").expect(aString, "toolName"),
		e.setID(in.str("id")),
		e.setTime(in),
	)
	switch {
	case err != nil:
		return nil, err
	case in.str("hook") != "":
		e.readHook(in.str("hook"), in.obj("event"), in.obj("ctx"))
	case in.str("type") != "":
		e.readInternal(in)
	default:
		return nil, errors.New(`the event has neither "hook" nor "type"`)
	}
	if rest, ok := strings.CutPrefix(e.Session, "agent:"); ok && e.Agent == "" {
		e.Agent, _, _ = strings.Cut(rest, ":")
	}
	return e, nil
}

func (e *Event) setID(id string) error {
	if len(id) > 128 || strings.ContainsFunc(id, func(r rune) bool { return r < ' ' || r > '~' }) {
		return errors.New(`"id" must be at most 128 printable ASCII characters`)
	}
	e.ID = id
	return nil
}

func (e *Event) setTime(in object) error {
	for _, name := range [...]string{"ts", "timestamp"} {
		if in[name] == nil {
			continue
		}
		given := record.Envelope{TS: in.str(name)}
		t := given.Time()
		if t.Year() < 1970 || t.UTC().Year() > 9999 {
			return fmt.Errorf("%q is not a time such as %s", name, record.Timestamp(time.Now()))
		}
		e.TS = record.Timestamp(t)
		break
	}
	return nil
}

// Oversized returns the record of an event over MaxEvent, from what its start reveals.
func Oversized(start []byte, size int64) *Event {
	sniff := func(name string) string {
		mark := []byte(`"` + name + `":`)
		_, rest, _ := bytes.Cut(start, mark)
		rest = bytes.TrimLeft(rest, " ")
		return record.String(rest[:max(0, record.ValueEnd(rest, 0))])
	}
	e := &Event{Envelope: record.Envelope{Event: record.Gap, Action: "oversized", Tool: strings.ToValidUTF8(sniff("toolName"), "")}}
	e.Add("hook", plain.Line(sniff("hook")))
	e.Add("bytes", size)
	record.Walk(start, func(name, value []byte) bool {
		if string(name) == "id" {
			_ = e.setID(record.String(value)) // without an id it is still recorded
		}
		return true
	})
	return e
}

// Resolve completes the draft from the log. If write is false no record is
// due, and existing is the one that already stands for the event, or 0.
func (e *Event) Resolve(h History) (existing int64, write bool) {
	if e.resolve == nil {
		return 0, true
	}
	return e.resolve(h)
}

func (e *Event) skip() {
	e.Echo, e.resolve = true, func(History) (int64, bool) { return 0, false }
}

func (e *Event) readHook(hook string, event, ctx object) {
	e.Session = cmp.Or(ctx.str("sessionKey"), event.str("sessionKey"))
	e.Agent = cmp.Or(ctx.str("agentId"), event.str("agentId"))
	e.Run = cmp.Or(event.str("runId"), ctx.str("runId"))
	switch hook {
	case "before_tool_call":
		e.readCall(event, ctx)
	case "after_tool_call":
		e.readResult(event, ctx)
	case "tool_result_persist":
		e.readPersisted(event, ctx)
	case "audit_approval":
		e.readApproval(event, ctx)
	case "message_received":
		e.readMessage(event, ctx)
	case "before_message_write":
		e.readInput(event.obj("message"))
	case "reply_payload_sending":
		e.readPayload(event, ctx)
	case "message_sent":
		e.readSent(event, ctx)
	case "before_agent_run":
		e.readRunStart(event, ctx)
	case "llm_output":
		e.readOutput(event, ctx)
	case "agent_end":
		e.readRunEnd(event, ctx)
	case "subagent_spawned", "subagent_ended":
		e.readSubagent(strings.TrimPrefix(hook, "subagent_"), event, ctx)
	case "cron_changed":
		e.readCron(event)
	case "session_start", "session_end":
		e.Event, e.Action = record.Session, strings.TrimPrefix(hook, "session_")
		e.SessionID, e.Reason = event.str("sessionId"), event.str("reason")
	case "gateway_start", "gateway_stop":
		e.readGateway(strings.TrimPrefix(hook, "gateway_"), event)
	case "audit_recording":
		e.readSwitch(event)
	case "audit_gap":
		e.readGap(event)
	default:
		e.Event, e.Action = record.Unknown, hook
	}
}

// readInternal reads a HOOK.md event.
func (e *Event) readInternal(in object) {
	context := in.obj("context")
	e.Session, e.Agent = in.str("sessionKey"), context.str("agentId")
	if in.str("type") != "command" {
		e.Event, e.Action = record.Unknown, strings.TrimSuffix(in.str("type")+":"+in.str("action"), ":")
		return
	}
	e.Event, e.Action, e.Source = record.Command, in.str("action"), fromHost
	e.Sender, e.Channel = context.str("senderId"), context.str("commandSource")
	e.resolve = e.foldCommand
}
