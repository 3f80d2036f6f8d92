package openclaw

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"audit-logger/internal/host"
	"audit-logger/internal/log/record"
)

// draft is an event of OpenClaw's on its way to being a record.
type draft struct{ *base }

// base is embedded under another name, because a record has a field Event.
type base = host.Event

// Read implements host.Host. An event is a plugin's hook, or one of a HOOK.md handler.
func (Host) Read(event *host.Event, in host.Object) error {
	e := draft{event}
	err := cmp.Or(
		in.Expect(host.AString, "id", "hook", "type", "action", "sessionKey"),
		in.Expect(host.AnObject, "event", "ctx", "context"),
		in.Obj("event").Expect(host.AString, "toolName"),
		e.SetID(in.Str("id")),
		e.setTime(in),
	)
	switch {
	case err != nil:
		return err
	case in.Str("hook") != "":
		e.readHook(in.Str("hook"), in.Obj("event"), in.Obj("ctx"))
		e.Span = cmp.Or(e.Span, in.Str("mark")) // what the plugin has put in a shell's environment
	case in.Str("type") != "":
		e.readInternal(in)
	default:
		return errors.New(`the event has neither "hook" nor "type"`)
	}
	if rest, ok := strings.CutPrefix(e.Session, "agent:"); ok && e.Agent == "" {
		e.Agent, _, _ = strings.Cut(rest, ":")
	}
	return nil
}

// Identify implements host.Host.
func (Host) Identify(start []byte) (hook, tool, id string) {
	record.Walk(start, func(name, value []byte) bool {
		if string(name) == "id" {
			id = record.String(value)
		}
		return true
	})
	return host.FindString(start, "hook"), host.FindString(start, "toolName"), id
}

func (e draft) setTime(in host.Object) error {
	for _, name := range [...]string{"ts", "timestamp"} {
		if in[name] == nil {
			continue
		}
		given := record.Envelope{TS: in.Str(name)}
		t := given.Time()
		if t.Year() < 1970 || t.UTC().Year() > 9999 {
			return fmt.Errorf("%q is not a time such as %s", name, record.Timestamp(time.Now()))
		}
		e.TS = record.Timestamp(t)
		break
	}
	return nil
}

func (e draft) readHook(hook string, event, ctx host.Object) {
	e.Session = cmp.Or(ctx.Str("sessionKey"), event.Str("sessionKey"))
	e.Agent = cmp.Or(ctx.Str("agentId"), event.Str("agentId"))
	e.Run = cmp.Or(event.Str("runId"), ctx.Str("runId"))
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
		e.readInput(event.Obj("message"))
	case "reply_payload_sending":
		e.readPayload(event, ctx)
	case "message_sent":
		e.readSent(event, ctx)
	case "before_agent_run":
		e.readRunStart(event, ctx)
	case "llm_input":
		e.readPrompt(event, ctx)
	case "llm_output":
		e.readOutput(event, ctx)
	case "agent_end":
		e.readRunEnd(event, ctx)
	case "subagent_spawned", "subagent_ended":
		e.readSubagent(strings.TrimPrefix(hook, "subagent_"), event, ctx)
	case "acp_turn":
		e.readACPTurn(event)
	case "acp_tool_call":
		e.readACPCall(event)
	case "acp_tool_result":
		e.readACPResult(event)
	case "acp_turn_end":
		e.readACPEnd(event)
	case "cron_changed":
		e.readCron(event)
	case "session_start", "session_end":
		e.Event, e.Action = record.Session, strings.TrimPrefix(hook, "session_")
		e.SessionID, e.Reason = event.Str("sessionId"), event.Str("reason")
	case "after_compaction":
		e.readCompaction(event)
	case "skill_changed":
		e.readSkill(event)
	case "channel_pairing_requested":
		e.readPairing(event)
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
func (e draft) readInternal(in host.Object) {
	context := in.Obj("context")
	e.Session, e.Agent = in.Str("sessionKey"), context.Str("agentId")
	if in.Str("type") != "command" {
		e.Event, e.Action = record.Unknown, strings.TrimSuffix(in.Str("type")+":"+in.Str("action"), ":")
		return
	}
	e.Event, e.Action, e.Source = record.Command, in.Str("action"), host.FromHost
	e.Sender, e.Channel = context.Str("senderId"), context.Str("commandSource")
	e.Resolver = e.foldCommand
}
