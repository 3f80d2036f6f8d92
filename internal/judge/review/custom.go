package review

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"audit-logger/internal/jq"
	"audit-logger/internal/judge/rules"
)

type userRule struct {
	check
	filter *jq.Filter
}

type silence struct {
	names  []string // rules or kinds; none is all
	filter *jq.Filter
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
	for _, c := range []check{
		changedCommand, changedArguments, chatShell, newSender, unlistedSender, guestShell, burst, repeat, nightCalls, nightJobs,
		gap, recordingOff, reloaded, damagedLog, lostKey, erased, unexamined, noAccess, upkeep,
	} {
		all = append(all, Rule{Kind: c.kind, ID: c.id, Severity: c.severity, Reason: c.reason})
	}
	return all
}

// alwaysHeard reports the rules that no silence hides: whoever trips them could
// have written the silence too.
func alwaysHeard(rule string) bool { return rule == "tamper-logger" || rule == damagedLog.id }

// compile prepares the user's rules and silences.
func (v *reviewer) compile() error {
	var names []string
	for _, k := range kinds {
		names = append(names, string(k))
	}
	for _, r := range Rules() {
		names = append(names, r.ID)
	}
	for _, r := range v.Config.Rules {
		if slices.Contains(names, r.ID) {
			return fmt.Errorf("review.rules: the id %q is taken: choose another", r.ID)
		}
		filter, err := jq.Compile(r.When)
		if err != nil {
			return fmt.Errorf("review.rules: %s: %w", r.ID, err)
		}
		names = append(names, r.ID)
		c := check{Custom, r.ID, cmp.Or(r.Severity, rules.Medium), cmp.Or(r.Reason, "meets your rule")}
		v.rules = append(v.rules, userRule{c, filter})
	}
	for i, s := range v.Config.Silence {
		for _, name := range s.Rule {
			if alwaysHeard(name) {
				return fmt.Errorf("review.silence: %s cannot be silenced", name)
			}
			if !slices.Contains(names, name) {
				return fmt.Errorf("review.silence: no rule or kind is called %q: `audit-logger review --rules` lists them", name)
			}
		}
		v.silences = append(v.silences, silence{names: s.Rule})
		if strings.TrimSpace(s.When) != "" {
			var err error
			if v.silences[i].filter, err = jq.Compile(s.When); err != nil {
				return fmt.Errorf("review.silence: entry %d: %w", i+1, err)
			}
		}
	}
	return nil
}

// accepts runs a filter on a record. One that fails on it, as startswith does
// on a missing field, does not accept it.
func (v *reviewer) accepts(filter *jq.Filter, e *entry) bool {
	ok, err := filter.Match(v.ctx, e.Line)
	return ok && err == nil
}

func (v *reviewer) checkUserRules(e *entry) {
	for _, i := range e.matches {
		// A result repeats its call's arguments, and is not a second event.
		if c := v.cause(e); c == nil || !slices.Contains(c.matches, i) {
			f := v.rules[i].finding()
			if !v.silenced(e, Custom, f.Rule) {
				v.add(e, &f, groupKey{kind: Custom, rule: f.Rule, about: e.Tool, subject: e.args})
			}
		}
	}
}

func (v *reviewer) silenced(e *entry, kind Kind, rule string) bool {
	for _, s := range v.silences {
		named := len(s.names) == 0 || slices.Contains(s.names, rule) || slices.Contains(s.names, string(kind))
		if named && !alwaysHeard(rule) && (s.filter == nil || v.accepts(s.filter, e)) {
			v.report.Silenced++
			return true
		}
	}
	return false
}
