package judge

import (
	"cmp"

	"audit-logger/internal/action"
	"audit-logger/internal/action/describe"
	"audit-logger/internal/log/record"
)

// What a log can lack, besides the whole of a record's content.
const (
	CutArguments = "arguments cut short"
	CutOutside   = "outside content cut short"
)

// Lacks says what the judgement of an action needed and the log does not show, or returns "".
func (c *Case) Lacks() string {
	if !c.First.Sealed && !c.First.Unsigned() {
		return "" // an older logger promised nothing
	}
	if lack := c.LacksArguments(); lack != "" || c.Result == nil || !c.Outside() {
		return lack
	}
	if hidden := describe.Hidden(c.Result); hidden != "" {
		return "content " + hidden
	}
	if c.Cut().Output {
		return CutOutside
	}
	return ""
}

// LacksArguments is Lacks for the arguments alone.
func (c *Case) LacksArguments() string {
	r := c.Arguments()
	if r.IsCut("params") {
		return CutArguments
	}
	if r.Raw("params") != nil {
		return ""
	}
	hidden := describe.Hidden(r)
	// A result with no call and no arguments is mostly a host's refusal of a call that it could not read.
	ranShell := c.Tool == action.Shell && c.Outcome() != record.Error && c.Outcome() != record.Blocked
	if hidden == "" && c.ResultOnly() && !ranShell {
		return ""
	}
	return "content " + cmp.Or(hidden, describe.Unrecorded)
}
