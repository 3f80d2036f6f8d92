package describe

import (
	"cmp"
	"strings"

	"audit-logger/internal/action"
	"audit-logger/internal/log/record"
)

// Entry describes an action, or a record that is no part of one.
func Entry(e action.Entry) Description {
	if d, shortened := e.Brief.(Description); shortened {
		return d
	}
	if e.Action != nil {
		return Action(e.Action)
	}
	return Record(e.Record)
}

// Action describes an action: its tool, what it acted on, and how it ended. Its "seq" is its first record's.
func Action(a *action.Action) Description {
	d := envelope(a.First)
	d.Tool, d.Title = a.Tool, cmp.Or(a.Tool, unnamedTool)
	d.Detail, d.Hidden = OneLine(a.Subject()), Hidden(a.Arguments())
	d.Outcome, d.Level = Ending(a)
	if a.Result == nil {
		return d
	}
	d.ResultSeq = a.Result.Seq
	if d.Level.Bad() && !a.First.Stopped() {
		d.Error = OneLine(withError(a.Result, a.Output()))
	}
	return d
}

// Ending words an action's Outcome from the record that settled it.
func Ending(a *action.Action) (string, Level) {
	blocked := a.Outcome() == record.Blocked
	switch {
	case blocked && a.First.Decision == record.Deny:
		return Outcome(&a.First.Envelope)
	case blocked && a.Approval != nil && !strings.HasPrefix(a.Approval.Action, record.Allow):
		return join(": ", "not approved", a.Approval.Action), Blocked
	case a.Result != nil && a.Approval != nil && strings.HasPrefix(a.Approval.Action, record.Allow):
		text, level := Outcome(&a.Result.Envelope)
		return join(", ", text, "approved"), level
	case a.Result != nil:
		return Outcome(&a.Result.Envelope)
	case a.Approval != nil:
		return "approved", ""
	}
	return Outcome(&a.First.Envelope)
}

// Bad reports whether an entry failed or was blocked. It costs less than describing it.
func Bad(e action.Entry) bool {
	if e.Action != nil {
		outcome := e.Action.Outcome()
		return outcome == record.Error || outcome == record.Blocked
	}
	_, level := Outcome(&e.Record.Envelope)
	return level.Bad()
}

// Part describes one record by itself, also if it is part of an action: a call by
// what it acts on, and a result by what came back. A wrapper keeps its own name.
func Part(m *action.Model, r *record.Record) Description {
	a := m.Alone(r)
	if a == nil {
		return Record(r)
	}
	d := envelope(r)
	d.Detail, d.Hidden = OneLine(Gist(m, r)), Hidden(r)
	d.Outcome, d.Level = Outcome(&r.Envelope)
	if m.IsWrapper(&r.Envelope) {
		if !a.ResultOnly() && a.Tool != r.Tool {
			d.Detail = OneLine(join(" ", a.Tool, d.Detail))
		}
		return d
	}
	d.Tool = a.Tool
	if r.Event == record.ToolCall || r.Event == record.ToolResult {
		d.Title = cmp.Or(a.Tool, unnamedTool)
	}
	return d
}

// Whole is Body, but for a call it is what the call acts on.
func Whole(m *action.Model, r *record.Record) string {
	if r.Event == record.ToolCall {
		return m.Alone(r).Subject()
	}
	return Body(r)
}

// Gist is Whole without the packaging that a host puts around a tool's output.
func Gist(m *action.Model, r *record.Record) string {
	if r.Event == record.ToolResult {
		return withError(r, m.Alone(r).Output())
	}
	return Whole(m, r)
}
