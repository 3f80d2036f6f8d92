package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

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
	filters   []*filter // of both

	hours          config.Hours
	callsPerMinute int
	repeats        int
	// These checks name a setting in their reasons.
	burst, nightCalls, nightJobs check
}

type userRule struct {
	check
	filter *filter
}

type silence struct {
	names  []string // rules or kinds; none is all
	filter *filter
}

var brokenRule = check{
	BlindSpot, "broken-rule", rules.High, "a rule or silence in config.yaml does not end, and was left out",
}

// filter is the "when" of a rule or a silence. It is safe for concurrent use.
type filter struct {
	name string // where it stands in the settings
	code *jq.Filter
	// fault is why it was stopped. It is then tried on no more records, each of which could take as long.
	fault atomic.Pointer[error]
}

// accepts runs the filter on a record. One that fails on it, as startswith does
// on a missing field, does not accept it.
func (f *filter) accepts(ctx context.Context, line []byte) bool {
	if f.fault.Load() != nil {
		return false
	}
	ok, err := f.code.Match(ctx, line)
	if errors.Is(err, jq.ErrRunaway) {
		f.fault.Store(new(fmt.Errorf("%s: %w", f.name, err)))
	}
	return ok && err == nil
}

func (s *settings) newFilter(name, text string) (*filter, error) {
	code, err := jq.Compile(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	f := &filter{name: name, code: code}
	s.filters = append(s.filters, f)
	return f, nil
}

// checkFilters reports the filters that had to be stopped.
func (v *reviewer) checkFilters() {
	for _, f := range v.filters {
		if fault := f.fault.Load(); fault != nil {
			v.flagStanding(&brokenRule, 0, (*fault).Error(), f.name)
		}
	}
}

// CheckSettings compiles the whole "review" section, tries its filters on a call, and returns the first fault.
func CheckSettings(section config.Review) error {
	s, err := compile(section)
	if err != nil {
		return err
	}
	const sample = `{"seq":1,"event":"tool_call","tool":"exec","sender":"1","params":{"command":"ls"}}`
	for _, f := range s.filters {
		f.accepts(context.Background(), []byte(sample))
		if fault := f.fault.Load(); fault != nil {
			return *fault
		}
	}
	return nil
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
		filter, err := s.newFilter("review.rules: "+r.ID, r.When)
		if err != nil {
			return nil, err
		}
		names = append(names, r.ID)
		c := check{Custom, r.ID, cmp.Or(r.Severity, rules.Medium), cmp.Or(r.Reason, "meets your rule")}
		s.userRules = append(s.userRules, userRule{c, filter})
	}
	for i, entry := range section.Silence {
		if err := s.addSilence(fmt.Sprintf("review.silence: entry %d", i+1), entry, names); err != nil {
			return nil, err
		}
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

func (s *settings) addSilence(place string, entry config.Silence, known []string) (err error) {
	for _, name := range entry.Rule {
		if alwaysHeard(name) {
			return fmt.Errorf("%s: %s cannot be silenced", place, name)
		}
		if !slices.Contains(known, name) {
			return fmt.Errorf("%s: no rule or kind is called %q: `audit-logger review --rules` lists them", place, name)
		}
	}
	added := silence{names: entry.Rule}
	if strings.TrimSpace(entry.When) != "" {
		added.filter, err = s.newFilter(place, entry.When)
	}
	s.silences = append(s.silences, added)
	return err
}

// alwaysHeard reports the rules that no silence hides: whoever trips them could
// have written the silence too.
func alwaysHeard(rule string) bool {
	return rule == tamperRule || rule == damagedLog.id || rule == brokenRule.id || isChangeRule(rule)
}

// tamperRule is met by an action against this logger.
const tamperRule = "tamper-logger"

// matchUserRules returns the places of the user's rules that a record meets. It runs on several goroutines.
func (v *reviewer) matchUserRules(r *record.Record) any {
	var matches []int
	for i, rule := range v.userRules {
		if rule.filter.accepts(v.ctx, r.Line) {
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
		if named && (s.filter == nil || s.filter.accepts(v.ctx, e.arguments().Line)) {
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
