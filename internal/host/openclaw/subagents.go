package openclaw

import (
	"cmp"
	"slices"

	"audit-logger/internal/log/record"
)

const ended = "ended"

func (e *Event) readSubagent(action string, event, ctx object) {
	e.Event, e.Action, e.Reason = record.Subagent, action, event.str("reason")
	e.Session, e.Agent, e.ChildRun, e.Run = ctx.str("requesterSessionKey"), "", e.Run, ""
	e.ChildSession = cmp.Or(event.str("childSessionKey"), event.str("targetSessionKey"), ctx.str("childSessionKey"))
	e.Content.Error = event.text("error")
	if outcome := event.str("outcome"); outcome == "ok" {
		e.Result = record.Success
	} else if outcome != "" {
		e.Result = record.Error
	}
	e.resolve = func(h History) (int64, bool) {
		if spawn := spawnOf(h, e.ChildRun); spawn != nil {
			e.Parent, e.Run = spawn.Parent, spawn.Run
			e.inherit(spawn)
		} else if action != ended {
			e.findSpawningCall(h)
		}
		return 0, true
	}
}

// findSpawningCall takes the session's one open spawn as the cause. With several at once only their run is certain.
func (e *Event) findSpawningCall(h History) {
	var open []*record.Envelope
	var answered []int64
	latest(h, e.Session, func(r *record.Envelope) bool {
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
	if e.joinRun(h); len(open) == 1 {
		e.Parent = open[0].Seq
	}
}
