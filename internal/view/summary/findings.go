package summary

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"audit-logger/internal/judge/review"
	"audit-logger/internal/judge/rules"
	"audit-logger/internal/plain"
)

// unexamined is review's rule for an action whose content it lacks.
const unexamined = "not-examined"

// listed leaves out what warnOfUnjudged tells, and what needs the owner's time zone or earlier days.
func listed(findings []*review.Finding) []*review.Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f *review.Finding) bool {
		return f.Rule == unexamined || f.Rule == "new-sender" || f.Kind == review.QuietHours
	})
}

func (s *summary) unjudged() (actions int64) {
	for _, f := range slices.Concat(s.review.Findings, s.review.Acknowledged) {
		if f.Rule == unexamined {
			actions += f.Count
		}
	}
	return actions
}

func (s *summary) unreadable() int64 { return s.Check.Withheld + s.Check.Erased + s.Check.Encrypted }

func (s *summary) warnOfUnjudged() {
	if actions := s.unjudged(); actions > 0 {
		s.warn("%s of %s could not be judged, because content is withheld, erased, encrypted, cut or was never "+
			"stored. Any of them may have been dangerous: this page is no all-clear.",
			plain.Number(actions), plain.Count(s.review.Calls, "action"))
	} else if s.unreadable() > 0 {
		s.warn("The content of %s is withheld, erased or encrypted, and could not be judged: this page is no all-clear.",
			plain.Count(s.unreadable(), "record"))
	}
}

func (s *summary) countFindings() string {
	var open [rules.High + 1]int
	for _, f := range listed(s.review.Findings) {
		open[f.Severity]++
	}
	text := fmt.Sprintf("%s high, %s medium and %s low are open, and %s acknowledged",
		plain.Number(open[rules.High]), plain.Number(open[rules.Medium]), plain.Number(open[rules.Low]),
		plain.Number(len(listed(s.review.Acknowledged))))
	if s.unjudged()+s.unreadable() > 0 {
		return "in the part that could be judged, " + text
	}
	return text
}

func (s *summary) writeFindings() {
	s.section("Findings")
	s.warnOfUnjudged()
	s.say("A finding deserves a look, and is no proof of harm. These come from the built-in rules, which can miss " +
		"things, run on the exported records alone. The owner's own rules, silences, quiet hours and earlier days " +
		"play no part. To have more judged, ask the owner for an export with more content.")
	open, closed := listed(s.review.Findings), listed(s.review.Acknowledged)
	if len(open) > maxRows || len(closed) > maxRows {
		s.writeRuleTotals(slices.Concat(open, closed))
	}
	s.subsection("Open")
	s.writeFindingList(open)
	s.subsection("Acknowledged")
	s.writeFindingList(closed)
	s.writeOtherAcks(closed[:min(len(closed), maxRows)])
}

// writeRuleTotals covers the findings that the lists have no room for.
func (s *summary) writeRuleTotals(findings []*review.Finding) {
	type total struct {
		*review.Finding
		open, closed, times int64
	}
	var totals []*total
	for _, f := range findings {
		i := slices.IndexFunc(totals, func(t *total) bool { return t.Rule == f.Rule && t.Severity == f.Severity })
		if i < 0 {
			i, totals = len(totals), append(totals, &total{Finding: f})
		}
		totals[i].times += f.Count
		if f.Ack == nil {
			totals[i].open++
		} else {
			totals[i].closed++
		}
	}
	var t table
	for _, sum := range totals {
		t.add(severityOf(sum.Finding), words(sum.Rule), number(sum.open), number(sum.closed), number(sum.times))
	}
	s.table(&t, "Severity", "Rule", "Open", "Acknowledged", "Times")
}

func (s *summary) writeFindingList(findings []*review.Finding) {
	if len(findings) == 0 {
		s.say("None among what could be judged.")
	}
	var t table
	for _, f := range findings {
		times := number(f.Count)
		if f.Blocked > 0 {
			times = times.note(plain.Number(f.Blocked) + " blocked")
		}
		t.add(severityOf(f), place(f.Seq, f.TS), account(f), times)
	}
	s.table(&t, "Severity", "Record", "Finding", "Times")
}

func severityOf(f *review.Finding) cell {
	return briefCell.with(f.Severity.String(), "", f.Severity.String())
}

// account tells a finding: what was done, for whom, what steered it, and who closed it.
func account(f *review.Finding) cell {
	title := f.Rule + ": " + f.Reason
	if f.Kind == review.Injection {
		title = "likely prompt injection, " + title
	}
	c := wideCell.with("title", "", title).quote("", strings.TrimSpace(f.Tool+" "+f.Detail))
	if !strings.Contains(f.Detail, f.Evidence) {
		c = c.quote("The part that met the rule:", f.Evidence)
	}
	c = c.quote("Policy rule:", f.PolicyRule).quote("Behind it:", strings.Join(f.Who, ", "))
	for _, source := range f.Untrusted {
		c = c.quote(fmt.Sprintf("Steered by #%d:", source.Seq), source.Tool+" "+source.Detail).quote("", source.Sentence)
	}
	if f.Ack != nil {
		c = c.quote(fmt.Sprintf("Acknowledged in #%d, %s, by:", f.Ack.Seq, moment(f.Ack.TS)), signature(f.Ack))
	}
	return c
}

func signature(a *review.Ack) string {
	by := cmp.Or(a.By, "?")
	if a.Always {
		by += " (also for the future)"
	}
	if a.Note == "" {
		return by
	}
	return by + ": " + a.Note
}

// writeOtherAcks is how an auditor hears of findings whose content is withheld:
// an acknowledgement's envelope names the rule.
func (s *summary) writeOtherAcks(shown []*review.Finding) {
	var t table
	for _, a := range s.acks {
		if !slices.ContainsFunc(shown, func(f *review.Finding) bool { return f.Ack.Seq == a.Seq }) {
			t.add(place(a.Seq, a.TS), brief(fmt.Sprintf("#%d", a.Of)), logged(a.Rule), logged(signature(a)))
		}
	}
	if !t.isEmpty() {
		s.subsection("Other acknowledgements")
		s.say("The owner also closed these findings, which are not listed above. " +
			"Their content may be withheld, or they may lie before the period.")
		s.table(&t, "Record", "Of", "Rule", "By")
	}
	s.say("What was acknowledged, or opened again, after #%d is not in this export.", s.Check.LastSeq)
}
