// Package summary makes an export's report.html: one page for an auditor, with no script and no links.
//
// It reads the exported files and nothing else, with no identity and none of the owner's
// review settings. So it cannot reveal what the export withholds, not even by a verdict on it.
package summary

import (
	"context"
	"strings"
	"time"

	"audit-logger/internal/action"
	"audit-logger/internal/config"
	"audit-logger/internal/judge/review"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
	"audit-logger/internal/log/verify"
	"audit-logger/internal/plain"
	"audit-logger/internal/view/stats"
)

// Export is a folder to summarise.
type Export struct {
	Dir string
	// Check is the folder's own verification.
	Check *verify.Report
	// Stamped is the same under the owner's time-stamp authority, or nil if that was not checked.
	Stamped *verify.Report
	// Earlier is the folder's statement of the settings from before its first record, or nil.
	Earlier *record.Record
	// Steps say how to verify the folder.
	Steps []Step
}

// Step is an instruction, and what to type or compare.
type Step struct{ Text, Literal string }

// summary is what the export's files show.
type summary struct {
	Export
	page
	totals *stats.Report
	review *review.Report
	acks   []*review.Ack
	tally  tally
}

// HTML returns the page.
func HTML(ctx context.Context, model *action.Model, e Export) ([]byte, error) {
	s := &summary{Export: e}
	if err := s.read(ctx, model); err != nil {
		return nil, err
	}
	s.writeOpening()
	s.writeActivity()
	s.writeFindings()
	s.writeDecisions()
	s.writeSettings()
	s.writeRetention()
	s.writeAbsences()
	s.writeStamps()
	s.writeSteps()
	return s.html.Bytes(), nil
}

func (s *summary) read(ctx context.Context, model *action.Model) (err error) {
	source := store.Source{Paths: []string{s.Dir}}
	by := []stats.Dimension{stats.Sender, stats.Agent, stats.Tool}
	if s.totals, err = stats.Compute(ctx, model, source, stats.Options{By: by, Location: time.UTC}); err != nil {
		return err
	}
	builtIn := config.Review{Timezone: config.Zone{Location: time.UTC}}
	if s.review, err = review.Run(ctx, review.Options{Model: model, Source: source, Config: builtIn}); err != nil {
		return err
	}
	if s.acks, err = review.Acks(ctx, source); err != nil {
		return err
	}
	if s.Earlier != nil {
		s.tally.settings.first = &s.Earlier.Envelope
	}
	return model.Walk(ctx, source, action.Visitor{Record: s.tally.addRecord, Ended: s.tally.addAction})
}

func (s *summary) writeOpening() {
	check := s.Check
	s.open("Agent activity, " + check.Days())
	s.say("This page is a summary, not the evidence. The evidence is the signed records in the same folder, and the " +
		"last section says how to verify them. The page is not signed, and it makes no claim of compliance with " +
		"any law or standard. Times are UTC, #12 means record 12, and text in typewriter letters is from the log.")
	s.warnOfUnjudged()

	var t table
	t.fact("Period", "%s to %s", moment(check.From), moment(check.To))
	t.fact("Records", "%s, from #%d to #%d of log %s",
		plain.Number(check.Records), check.FirstSeq, check.LastSeq, check.Log)
	t.fact("Content", "exported for %s (%s of them encrypted), withheld for %s, erased for %s",
		plain.Count(check.Shown, "record"), plain.Number(check.Encrypted),
		plain.Number(check.Withheld), plain.Number(check.Erased))
	t.fact("Findings", "%s", s.countFindings())
	t.fact("Gaps", "%s lost, by the logger's own account; recording was switched off %s",
		plain.Count(check.LostEvents, "event"), plain.Count(s.tally.switchedOff, "time"))
	t.fact("Owner's check", "%s", check.Summary())
	s.table(&t, "At a glance", "")
}

func (s *summary) writeSteps() {
	s.section("How to verify")
	for _, step := range s.Steps {
		s.say("%s", strings.ReplaceAll(step.Text, "\n", " "))
		s.block(step.Literal)
	}
	s.say("A pass shows that these records are unbroken, and as that key signed them. It does not show that the " +
		"host reported everything, or what came before or after. Whoever holds the key can sign another history: " +
		"only time-stamps, or a head that was kept elsewhere, expose that.")
}
