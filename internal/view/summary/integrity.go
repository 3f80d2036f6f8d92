package summary

import (
	"strings"
	"time"

	"audit-logger/internal/log/verify"
	"audit-logger/internal/plain"
)

func (s *summary) writeAbsences() {
	s.section("Gaps, erasures and damage")
	s.subsection("Gaps in recording")
	s.records(&s.tally.gaps, "The logger reports no lost events, and no switching off.")
	s.subsection("Erasures")
	s.records(&s.tally.erasures, "No erasure is recorded in this period.")
	s.say("Content that was erased after #%d counts here as withheld.", s.Check.LastSeq)

	s.subsection("Damage that the owner accepted or mended")
	var accepted table
	for _, a := range s.Check.Accepted {
		accepted.add(place(a.Seq, a.TS), logged(a.Message), logged(a.Reason))
	}
	if accepted.isEmpty() {
		s.say("No repair is recorded in this period.")
	}
	s.table(&accepted, "Record", "Damage", "The owner's reason")
	s.subsection("Damage that the logger noticed")
	s.records(&s.tally.damage, "None is recorded in this period.")
	s.subsection("Changes of the signing key")
	s.records(&s.tally.keyChanges, "None is recorded in this period.")
}

func (s *summary) writeStamps() {
	s.section("Time-stamps")
	if s.Check.Stamps == nil {
		s.say("The export has no time-stamp. Its times rest on the owner's clock and key alone.")
		return
	}
	tokens := plain.Count(s.Check.Stamps.Tokens, "RFC 3161 token")
	if s.Stamped == nil {
		s.say("The export has %s, which were not checked for this page. By their records' own account, "+
			"nothing after #%d is stamped.", tokens, s.tally.stampedThrough)
		return
	}
	s.say("The export has %s, checked for this page against the certificate that the owner chose. "+
		"Check them against one that you trust.", tokens)
	s.writeWaits(s.Stamped.Stamps)
	var faults table
	for _, problem := range s.Stamped.Problems {
		faults.add(logged(problem.Message))
	}
	if !faults.isEmpty() {
		faults.rows += s.Stamped.MoreProblems
		s.warn("The time-stamps do not pass under that certificate.")
		s.table(&faults, "Why")
	}
}

func (s *summary) writeWaits(found *verify.Stamps) {
	seconds := func(n int64) time.Duration { return time.Duration(n) * time.Second }
	var t table
	t.fact("Valid tokens", "%s", plain.Number(found.Valid))
	t.fact("Records with a stamp", "%s", plain.Number(found.Stamped))
	t.fact("Records without one", "%s", plain.Number(found.Unstamped))
	if found.Stamped > 0 {
		t.add(brief("Signed by"), logged(strings.Join(found.Authorities, "; ")))
		t.fact("Last stamped", "#%d, at %s", found.LastSeq, moment(found.LastTime))
		t.fact("Mean wait for a stamp", "%s", seconds(found.MeanWait))
		t.fact("Longest wait", "%s, for #%d", seconds(found.LongestWait), found.LongestWaitSeq)
	}
	s.table(&t, "Stamps", "")
	s.say("A record could have been rewritten unnoticed for as long as it waited. Stamps do not expose a cut end.")
}
