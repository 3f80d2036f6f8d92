package review

import (
	"maps"
	"slices"
	"time"

	"audit-logger/internal/judge"
)

func (v *reviewer) pauser() func(judge.Pause) error {
	if v.Interim == nil {
		return nil
	}
	return func(p judge.Pause) error {
		report, err := v.interim(p)
		if err != nil {
			return err
		}
		return v.Interim(report)
	}
}

// interim returns the report that there would be if the log ended here, and leaves the review able to go on.
func (v *reviewer) interim(p judge.Pause) (*Report, error) {
	if v.ownLog() {
		if err := v.checkCount(); err != nil {
			return nil, err
		}
	}
	for _, c := range p.Open() {
		if e, known := c.Note.(*entry); known {
			c.Note = e.clone()
			defer func() { c.Note = e }()
		}
	}
	rehearsal := v.clone()
	if !v.Now.IsZero() {
		rehearsal.Now = time.Now()
	}
	if err := p.Rehearse(rehearsal.began, rehearsal.ended); err != nil {
		return nil, err
	}
	// What one report has had to read, the next would too.
	if rehearsal.deeds.loaded {
		v.load(&v.deeds)
	}
	if rehearsal.destinations.loaded {
		v.load(&v.destinations)
	}
	report, err := rehearsal.finish()
	if err != nil {
		return nil, err
	}
	return new(*report), nil // a copy, which does not keep the whole reviewer
}

// clone copies all that ending the open actions, and finish, may change.
func (v *reviewer) clone() *reviewer {
	c := new(*v)
	c.report.End.Standing = slices.Clone(v.report.End.Standing)
	c.groups = make(map[groupKey]*Finding, len(v.groups))
	for key, g := range v.groups {
		c.groups[key] = g.clone()
	}
	c.acks = acks{byGroup: maps.Clone(v.acks.byGroup), byDeed: maps.Clone(v.acks.byDeed), byOf: maps.Clone(v.acks.byOf)}
	for of, list := range c.acks.byOf {
		c.acks.byOf[of] = slices.Clone(list)
	}
	c.deeds.seen, c.destinations.seen = maps.Clone(v.deeds.seen), maps.Clone(v.destinations.seen)
	c.sessions = v.sessions.Clone(func(s *session) { s.minute, s.streak = slices.Clone(s.minute), slices.Clone(s.streak) })
	c.people = v.people.Clone(func(p *person) { p.accounts = slices.Clone(p.accounts) })
	return c
}

func (f *Finding) clone() *Finding {
	c := new(*f)
	c.Seqs, c.Who, c.Also = slices.Clone(f.Seqs), slices.Clone(f.Who), slices.Clone(f.Also)
	return c
}

func (e *entry) clone() *entry {
	c := new(*e)
	c.waiting = slices.Clone(e.waiting)
	for i := range c.waiting {
		findings := slices.Clone(c.waiting[i].findings)
		for j := range findings {
			findings[j] = *findings[j].clone()
		}
		c.waiting[i].findings = findings
	}
	return c
}
