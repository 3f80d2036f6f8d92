package review

import (
	"cmp"
	"hash/maphash"
	"sync"

	"audit-logger/internal/action"
	"audit-logger/internal/action/describe"
	"audit-logger/internal/judge"
	"audit-logger/internal/judge/rules"
	"audit-logger/internal/log/record"
)

var (
	changedCommand   = check{Command, "command-changed", rules.Medium, "ran a different command from the one in the call"}
	changedArguments = check{Command, "arguments-changed", rules.Low, "ran with other arguments than those in the call"}
	chatShell        = check{Command, "chat-shell", rules.Low, "asked for a shell in chat, where no policy applies"}
	unexamined       = check{BlindSpot, "not-examined", rules.Medium, "the log lacks what was needed to judge these calls"}
	denied           = check{Policy, "denied", rules.Medium, "was stopped by the policy"}
)

var seed = sync.OnceValue(maphash.MakeSeed)

// hashArguments returns what two actions share if they ask for the same, or 0 if the log does not show that.
func hashArguments(a *action.Action) uint64 {
	raw := a.Arguments().Raw("params")
	switch {
	case raw == nil:
		return 0
	case a.Tool == action.Shell: // the host fills in defaults around a command
		return maphash.String(seed(), a.Subject()) | 1
	}
	return maphash.Bytes(seed(), raw) | 1
}

// checkOutcome looks at an action of which no more is to come.
func (v *reviewer) checkOutcome(e *entry) {
	c := e.action
	callWasReviewed := !e.inWindow && v.endedSinceMark(c)
	if callWasReviewed {
		e.inWindow, e.reported, c.Picked = true, true, v.Filter.Action(c.Action)
	}
	if !e.inWindow {
		return
	}
	if c.Arguments() != c.First {
		e.args, e.reported = hashArguments(c.Action), false
		v.checkRewritten(e)
	}
	v.checkJudgement(e)
	if e.Decision == record.Ask && c.Outcome() == record.Blocked {
		v.flagDenied(e)
	}
	if !callWasReviewed || c.LacksArguments() == "" {
		v.checkExamined(e)
	}
}

// endedSinceMark reports whether the way that an action ended is news, though its call may not be.
func (v *reviewer) endedSinceMark(c *judge.Case) bool {
	last := cmp.Or(c.Result, c.Approval)
	return v.After != nil && last != nil && last.Seq > v.After.Seq
}

func (v *reviewer) checkRewritten(e *entry) {
	c := e.action
	if !c.Rewritten() {
		return
	}
	command := c.Result.Param("command")
	if command != c.First.Param("command") && command != "" {
		v.flag(e, changedCommand.finding(), c.Tool+" "+describe.OneLine(command))
	} else {
		v.flag(e, changedArguments.finding(), c.Tool)
	}
}

// checkJudgement reports what the judge has found in an action, once.
func (v *reviewer) checkJudgement(e *entry) {
	if e.reported {
		return
	}
	e.reported = true
	v.flagWorst(e, e.action.Findings)
	if e.Decision == record.Deny {
		v.flagDenied(e)
	}
	if e.Event == record.Command && len(e.action.Findings) == 0 {
		v.flag(e, chatShell.finding(), e.Sender)
	}
}

// flagDenied reports a call that the policy denied, or held for an approval that did not come.
func (v *reviewer) flagDenied(e *entry) {
	f := denied.finding()
	f.PolicyRule = e.Rule
	if e.ToolKind == record.ACP {
		f.Reason = "is against the policy, which over ACP cannot stop a call and only ends the turn"
	}
	if e.Rule == "" { // the default action, or a broken file
		f.Reason += ": " + describe.OneLine(e.Reason)
	}
	v.flag(e, f, e.Rule+" "+f.Reason+e.Reason)
}

// checkJob judges a scheduled job when it is added or changed. Each of its runs is an action.
func (v *reviewer) checkJob(e *entry) {
	if e.inWindow && e.Event == record.Cron && (e.Action == "added" || e.Action == "updated") {
		job := v.Model.Job(e.Record)
		e.args = hashArguments(job)
		v.flagWorst(e, judge.Examine(job).Findings)
	}
}

// flagWorst reports the worst of the judge's findings that is not silenced, and names the others.
func (v *reviewer) flagWorst(e *entry, findings []judge.Finding) {
	if len(findings) == 0 || !e.inWindow {
		return
	}
	all := make([]Finding, len(findings))
	for i, found := range findings {
		all[i] = Finding{
			Kind: Command, Rule: found.Rule, Severity: found.Severity, Reason: found.Reason,
			Technique: found.Technique, Evidence: found.Evidence, Untrusted: found.Sources,
		}
		if len(found.Sources) > 0 {
			all[i].Kind = Injection
		}
	}
	v.submit(e, flagged{findings: all, subject: e.args})
}

// checkExamined reports an action of which the judge needed more than the log has.
func (v *reviewer) checkExamined(e *entry) {
	lack := e.action.Lacks()
	if lack == "" {
		return
	}
	f := unexamined.finding()
	f.Detail = lack
	if e.Encrypted() {
		f.Detail += ": give --identity FILE"
	}
	v.flag(e, f, lack)
}
