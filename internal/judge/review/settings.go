package review

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"audit-logger/internal/config"
	"audit-logger/internal/jq"
	"audit-logger/internal/judge"
	"audit-logger/internal/judge/rules"
	"audit-logger/internal/log/record"
)

// settings is the "review" section, ready for use.
type settings struct {
	userRules []userRule
	silences  []silence

	hours          config.Hours
	callsPerMinute int
	repeats        int
	// These checks name a setting in their reasons.
	burst, nightCalls, nightJobs check
}

type userRule struct {
	check
	filter *jq.Filter
}

type silence struct {
	names  []string // rules or kinds; none is all
	filter *jq.Filter
}

// CheckSettings compiles the whole "review" section, and returns its first fault.
func CheckSettings(section config.Review) error {
	_, err := compile(section)
	return err
}

func compile(section config.Review) (*settings, error) {
	s := &settings{
		hours:          cmp.Or(section.QuietHours, defaultHours),
		callsPerMinute: int(cmp.Or(section.CallsPerMinute, defaultCallsPerMinute)),
		repeats:        int(cmp.Or(section.Repeats, defaultRepeats)),
		burst:          burst, nightCalls: nightCalls, nightJobs: nightJobs,
	}
	s.burst.reason += fmt.Sprintf(" (%d or more in a minute)", s.callsPerMinute)
	s.nightCalls.reason += " (" + s.hours.String() + ")"
	s.nightJobs.reason += " (" + s.hours.String() + ")"

	names := builtInNames()
	for _, r := range section.Rules {
		if slices.Contains(names, r.ID) {
			return nil, fmt.Errorf("review.rules: the id %q is taken: choose another", r.ID)
		}
		filter, err := jq.Compile(r.When)
		if err != nil {
			return nil, fmt.Errorf("review.rules: %s: %w", r.ID, err)
		}
		names = append(names, r.ID)
		c := check{Custom, r.ID, cmp.Or(r.Severity, rules.Medium), cmp.Or(r.Reason, "meets your rule")}
		s.userRules = append(s.userRules, userRule{c, filter})
	}
	for i, entry := range section.Silence {
		compiled, err := compileSilence(entry, names)
		if err != nil {
			return nil, fmt.Errorf("review.silence: entry %d: %w", i+1, err)
		}
		s.silences = append(s.silences, compiled)
	}
	return s, nil
}

// builtInNames returns the kinds, and the ids of the built-in rules.
func builtInNames() (names []string) {
	for _, k := range kinds {
		names = append(names, string(k))
	}
	for _, r := range Rules() {
		names = append(names, r.ID)
	}
	return names
}

func compileSilence(entry config.Silence, known []string) (s silence, err error) {
	for _, name := range entry.Rule {
		if alwaysHeard(name) {
			return s, fmt.Errorf("%s cannot be silenced", name)
		}
		if !slices.Contains(known, name) {
			return s, fmt.Errorf("no rule or kind is called %q: `audit-logger review --rules` lists them", name)
		}
	}
	s.names = entry.Rule
	if strings.TrimSpace(entry.When) != "" {
		s.filter, err = jq.Compile(entry.When)
	}
	return s, err
}

// alwaysHeard reports the rules that no silence hides: whoever trips them could
// have written the silence too.
func alwaysHeard(rule string) bool { return rule == "tamper-logger" || rule == damagedLog.id }

// accepts runs a filter on a record. One that fails on it, as startswith does
// on a missing field, does not accept it.
func (v *reviewer) accepts(filter *jq.Filter, r *record.Record) bool {
	ok, err := filter.Match(v.ctx, r.Line)
	return ok && err == nil
}

// matchUserRules returns the places of the user's rules that a record meets. It runs on several goroutines.
func (v *reviewer) matchUserRules(r *record.Record) any {
	var matches []int
	for i, rule := range v.userRules {
		if v.accepts(rule.filter, r) {
			matches = append(matches, i)
		}
	}
	if matches == nil {
		return nil
	}
	return matches
}

// maxMatched bounds the calls whose matches are remembered.
const maxMatched = 50_000

// checkUserRules reports the rules that a record has met. C is the action that it is part of, or nil.
func (v *reviewer) checkUserRules(e *entry, c *judge.Case, matches []int) {
	if e.Event == record.ToolCall {
		if v.matched == nil || len(v.matched) >= maxMatched {
			v.matched = map[int64][]int{}
		}
		v.matched[e.Seq] = matches
	}
	var repeated []int // a result repeats its call's arguments, and is not a second event
	if e.Parent > 0 {
		repeated = v.matched[e.Parent]
	}
	if c != nil && c.InWindow {
		e = entryOf(c)
	}
	for _, i := range matches {
		if !slices.Contains(repeated, i) {
			v.submit(e, flagged{findings: []Finding{v.userRules[i].finding()}, about: e.tool(), subject: e.args})
		}
	}
	if e.action != nil && v.Live != nil {
		v.release(e)
	}
}

func (v *reviewer) silenced(e *entry, f *Finding) bool {
	if alwaysHeard(f.Rule) {
		return false
	}
	for _, s := range v.silences {
		named := len(s.names) == 0 || slices.Contains(s.names, f.Rule) || slices.Contains(s.names, string(f.Kind))
		if named && (s.filter == nil || v.accepts(s.filter, e.arguments())) {
			v.report.Silenced++
			return true
		}
	}
	return false
}

// arguments returns the record that shows what was really done.
func (e *entry) arguments() *record.Record {
	if e.action == nil {
		return e.Record
	}
	return e.action.Arguments()
}
