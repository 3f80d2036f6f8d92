package openclaw

import (
	"cmp"
	"slices"
	"strings"

	"audit-logger/internal/host"
	"audit-logger/internal/log/record"
)

func isSubagent(session string) bool { return strings.Contains(session, ":subagent:") }

func (e draft) readSubagent(action string, event, ctx host.Object) {
	e.Event, e.Action, e.Reason = record.Subagent, action, event.Str("reason")
	e.Session, e.Agent, e.ChildRun, e.Run = ctx.Str("requesterSessionKey"), "", e.Run, ""
	e.ChildSession = cmp.Or(event.Str("childSessionKey"), event.Str("targetSessionKey"), ctx.Str("childSessionKey"))
	e.Content.Error = event.Text("error")
	if outcome := event.Str("outcome"); outcome == "ok" {
		e.Result = record.Success
	} else if outcome != "" {
		e.Result = record.Error
	}
	e.Resolver = func(h host.History) (int64, bool) {
		if spawn := host.SpawnOf(h, e.ChildRun); spawn != nil {
			e.Parent, e.Run = spawn.Parent, spawn.Run
			e.Inherit(spawn)
			return 0, true
		}
		if action != host.Ended {
			e.findSpawningCall(h)
		}
		if e.Run == "" {
			e.Doubt()
		}
		return 0, true
	}
}

// findSpawningCall takes the session's one open spawn as the cause. With several at once only their run is certain.
func (e draft) findSpawningCall(h host.History) {
	var open []*record.Envelope
	var answered []int64
	host.Latest(h, e.Session, func(r *record.Envelope) bool {
		switch {
		case r.Session != e.Session:
			return false
		case r.Event == record.ToolResult:
			answered = append(answered, r.Parent)
		case r.Event == record.ToolCall && r.Tool == spawnTool && r.Run != "" && !slices.Contains(answered, r.Seq):
			open = append(open, r)
		}
		return r.Event == record.RunStart || r.Event == record.LLMEnd
	})
	if len(open) == 0 || open[0].Run != open[len(open)-1].Run {
		return
	}
	e.Run = open[0].Run
	e.JoinRun(h)
	if len(open) == 1 {
		e.Parent = open[0].Seq
	}
}
