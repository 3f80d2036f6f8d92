package coding

import (
	"strings"

	"audit-logger/internal/host"
	"audit-logger/internal/log/record"
)

// RuntimeVariable is in the environment of a Claude Code that is OpenClaw's runtime, and of all that it starts.
const RuntimeVariable = "OPENCLAW_MCP_CLI_CAPTURE_KEY"

// leaveToGateway drops the events of an agent that is OpenClaw's runtime, since the gateway reports them with their
// sender, and asks the policy. Of a call that the gateway turns out not to have reported, the result is kept.
func (e Draft) leaveToGateway() {
	resolve, earlier := e.Resolver, e.Earlier
	e.Earlier = func(h host.History) []*host.Event {
		if earlier == nil || e.gatewayReports(h) {
			return nil
		}
		return earlier(h)
	}
	e.Resolver = func(h host.History) (int64, bool) {
		switch {
		case e.gatewayReports(h) && !e.isUnreported(h):
			return 0, false
		case resolve == nil:
			return 0, true
		}
		return resolve(h)
	}
}

// gatewayReports reports whether the gateway is recording, and was when the session began.
func (e Draft) gatewayReports(h host.History) bool {
	session := e.In.Str("session_id")
	ownRun := host.Latest(h, session, func(r *record.Envelope) bool {
		return r.Session == session && (r.Event == record.RunStart || r.Event == record.ToolCall)
	})
	if ownRun != nil {
		return false
	}
	for r := range h.Recent("") {
		switch {
		case !isGateways(r):
		case r.Event == record.Gateway, r.Event == record.Recording:
			return r.Action == "start" || r.Action == "on"
		case r.Session != "":
			return true
		}
	}
	return false
}

// isUnreported reports whether the event is the result of a call that the log lacks.
func (e Draft) isUnreported(h host.History) bool {
	// The gateway runs its own tools itself, under ids of its own.
	if e.Event != record.ToolResult || strings.HasPrefix(e.Tool, "mcp__openclaw__") {
		return false
	}
	return host.Latest(h, e.Call, func(r *record.Envelope) bool { return r.Call == e.Call }) == nil
}
