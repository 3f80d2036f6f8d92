package review

import (
	"slices"

	"audit-logger/internal/action/describe"
	"audit-logger/internal/judge"
	"audit-logger/internal/judge/rules"
	"audit-logger/internal/log/record"
)

// check is a rule of review's own.
type check struct {
	kind     Kind
	id       string
	severity rules.Severity
	reason   string
}

// finding starts a finding of this rule.
func (c *check) finding() Finding {
	return Finding{Kind: c.kind, Rule: c.id, Severity: c.severity, Reason: c.reason}
}

// recordCheck is a check that one record meets by itself. To add one, write it
// in a list like blindSpotChecks, name that list in recordChecks, and give the
// rule a row in docs/reference/review.md.
type recordCheck struct {
	check
	event string
	// when, if set, picks among the records of that event.
	when func(*record.Record) bool
	// detail, if set, takes the place of the record's own description.
	detail func(*record.Record) string
}

// recordChecks are tried in order, and a record meets only the first that fits it.
var recordChecks = [...][]recordCheck{
	blindSpotChecks,
	changeChecks,
	alertChecks,
}

// otherChecks are those that need more than one record, and have code of their own.
var otherChecks = [...]*check{
	&changedCommand, &changedArguments, &chatShell, &newSender, &unlistedSender, &guestShell, &burst, &repeat,
	&nightCalls, &nightJobs, &recordingOff, &reloaded, &unexamined, &noAccess, &silentLog, &brokenRule, &denied,
}

// checkRecord applies recordChecks. Records that differ only in their details are one finding.
func (v *reviewer) checkRecord(e *entry) {
	for _, checks := range recordChecks {
		for i := range checks {
			c := &checks[i]
			if c.event != e.Event || c.when != nil && !c.when(e.Record) {
				continue
			}
			f := c.finding()
			if c.detail != nil {
				f.Detail = describe.OneLine(c.detail(e.Record))
			}
			v.flag(e, f, e.Event+" "+e.Action+" "+e.Reason)
			return
		}
	}
}

// Rule describes a rule for people.
type Rule struct {
	Kind      Kind           `json:"kind"`
	ID        string         `json:"rule"`
	Severity  rules.Severity `json:"severity"`
	Reason    string         `json:"reason"`
	Technique string         `json:"technique,omitempty"`
	Match     []string       `json:"match,omitempty"`
	Ignore    []string       `json:"ignore,omitempty"`
}

// Rules lists the built-in rules.
func Rules() (all []Rule) {
	for _, r := range rules.Rules() {
		all = append(all, Rule{Command, r.ID, r.Severity, r.Reason, r.Technique, r.Match, r.Ignore})
	}
	addFound := func(kind Kind, f rules.Finding) {
		all = append(all, Rule{Kind: kind, ID: f.Rule, Severity: f.Severity, Reason: f.Reason, Technique: f.Technique})
	}
	addFound(Injection, judge.Steered)
	for _, f := range judge.Rules() {
		addFound(Command, f)
	}
	add := func(c *check) {
		if !slices.ContainsFunc(all, func(r Rule) bool { return r.ID == c.id }) {
			all = append(all, Rule{Kind: c.kind, ID: c.id, Severity: c.severity, Reason: c.reason})
		}
	}
	for _, c := range otherChecks {
		add(c)
	}
	for _, checks := range recordChecks {
		for i := range checks {
			add(&checks[i].check)
		}
	}
	return all
}
