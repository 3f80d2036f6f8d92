package summary

import (
	"cmp"
	"slices"

	"audit-logger/internal/log/record"
	"audit-logger/internal/plain"
)

// maxPolicies is how many policies are quoted.
const maxPolicies = 10

// settings follows an export's statements of them.
type settings struct {
	first, last *record.Envelope
	changes     table
	policies    []policy
	unquoted    bool // there are more policies than that
}

type policy struct {
	hash, text string
	seq        int64
}

func (s *settings) add(r *record.Record) {
	if r.Action == record.SettingsUninstall {
		s.changes.add(place(r.Seq, r.TS), brief("logger"), words("installed"), words("uninstalled"))
		return
	}
	envelope := r.Envelope
	if s.first == nil {
		s.first = &envelope
	}
	s.last = &envelope
	for _, name := range record.SettingNames[:] {
		if was, changed := r.SettingWas(name); changed {
			s.changes.add(place(r.Seq, r.TS), brief(name), setting(name, was), setting(name, r.Setting(name)))
		}
	}
	s.addPolicy(r)
}

func (s *settings) addPolicy(r *record.Record) {
	text := r.Text()
	switch {
	case text == "" || slices.ContainsFunc(s.policies, func(p policy) bool { return p.hash == r.Policy }):
	case len(s.policies) == maxPolicies:
		s.unquoted = true
	default:
		s.policies = append(s.policies, policy{r.Policy, text, r.Seq})
	}
}

// setting spells out a default.
func setting(name, value string) cell {
	switch name {
	case record.SettingStores:
		return named(value, "full")
	case record.SettingRetention:
		return named(value, "no limit")
	case record.SettingRedaction, record.SettingReview:
		return named(value, "built-in rules only")
	}
	return named(value, "none")
}

func (s *summary) writeSettings() {
	stated := &s.tally.settings
	s.section("Policies and settings")
	switch {
	case stated.first == nil:
		s.say("No record here states the settings. The logger states none while there is no policy and all are at " +
			"their defaults, or on a day without events. Its early versions never did.")
	case s.Earlier != nil:
		s.say("The period opens under the settings of #%d, of %s. That record's envelope is in the folder by itself: "+
			"it is signed, but the export cannot show that nothing changed between it and #%d.",
			s.Earlier.Seq, moment(s.Earlier.TS), s.Check.FirstSeq)
	case stated.first.Seq > s.Check.FirstSeq:
		s.say("The settings are first stated in #%d, of %s.", stated.first.Seq, moment(stated.first.TS))
	}
	if stated.first != nil {
		last := cmp.Or(stated.last, stated.first)
		var t table
		for _, name := range record.SettingNames[:] {
			t.add(brief(name), setting(name, stated.first.Setting(name)), setting(name, last.Setting(name)))
		}
		s.table(&t, "Setting", "As first stated", "At the end")
		s.say("“Stores” is how much content is kept. “Shipping” goes to a log server, and “stamping” to a " +
			"time-stamp authority. “Broken” names settings that could not be read.")
	}
	s.subsection("Changes")
	if stated.changes.isEmpty() {
		s.say("No change is recorded in this period.")
	}
	s.table(&stated.changes, "Record", "Setting", "From", "To")
	s.writePolicies()
}

func (s *summary) writePolicies() {
	stated := &s.tally.settings
	s.subsection("The policies' text")
	s.say("A policy is named by a hash of its file. Its text is here only if the content of a settings record " +
		"was exported with it. For any other, ask the owner for the file.")
	for _, p := range stated.policies {
		s.say("As #%d states it, policy %s:", p.seq, plain.Clip(p.hash, 64))
		s.block(p.text)
	}
	if stated.unquoted {
		s.warn("Only the first %d policies are quoted. The export has more.", maxPolicies)
	}
}

func (s *summary) writeRetention() {
	stated := &s.tally.settings
	s.section("Retention")
	last := cmp.Or(stated.last, stated.first, &record.Envelope{})
	if limit := last.Setting(record.SettingRetention); limit != "" {
		s.say("At the period's end, days were to be deleted after %s.", plain.Clip(limit, 32))
	} else {
		s.say("At the period's end, no limit on the age of records is stated.")
	}
	s.records(&s.tally.prunes, "No deletion of old days is recorded in this period.")
}
