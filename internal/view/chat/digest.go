package chat

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"audit-logger/internal/judge/review"
	"audit-logger/internal/judge/rules"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/verify"
	"audit-logger/internal/plain"
)

const (
	// horizon is how far back a digest verifies and reads, so that its cost does not grow with the log.
	horizon = 30 * day
	// maxNamed is how many rules a digest names, each with its worst finding.
	maxNamed = 5
)

func (w *watcher) checkDigest(ctx context.Context) {
	now := w.Now()
	if now.Sub(w.Digest).Abs() < day || w.isQueued("digest") {
		return
	}
	since := now.Add(-day)
	if w.Digest.Before(since) && w.Digest.After(now.Add(-horizon)) {
		since = w.Digest
	}
	checked := w.verify(ctx, now.Add(-horizon))
	lines := slices.Concat([]string{checked.summary}, w.warnings(), w.summarise(ctx, since))
	heading, footer := "Audit digest", "There is no head to keep."
	if checked.damage != "" {
		heading += ": verify FAILED"
	}
	if checked.head != nil {
		footer = "Keep this message for `audit-logger verify --head`:\n`" + verify.HeadOf(checked.head).String() + "`"
	}
	if ctx.Err() != nil {
		return
	}
	w.restate()
	text := message(heading, strings.Join(lines, "\n"), footer)
	w.notices = append(w.notices, notice{"digest", text, func() { w.Digest = now }})
}

// restate keeps the route near the log's end. A log that nothing else writes to stays silent, for review to find.
func (w *watcher) restate() {
	if w.seen.Seq == w.route.Seq || w.Now().Sub(w.route.Time()) < day/2 {
		return
	}
	current, err := w.currentRoute()
	if err == nil && current.on() {
		err = w.writeRoute(record.AlertsUnchanged, "", current.chat())
	}
	if err != nil {
		w.Warn("the alerts' route could not be recorded again: %v", err)
	}
}

// warnings say why no news may not be good news.
func (w *watcher) warnings() (lines []string) {
	if _, err := w.settings(); err != nil {
		lines = append(lines, "the config is broken, so its rules and silences are not applied")
	}
	if len(w.config.EncryptTo) > 0 {
		lines = append(lines, "content is encrypted, so commands cannot be judged for alerts")
	}
	if w.Behind != nil {
		line, err := w.Behind(w.config)
		if err != nil {
			line = err.Error()
		}
		lines = append(lines, line)
	}
	return slices.DeleteFunc(lines, func(line string) bool { return line == "" })
}

// summarise counts the calls and the open findings, and names the worst.
func (w *watcher) summarise(ctx context.Context, since time.Time) []string {
	o, err := w.options(ctx, w.Now().Add(-horizon))
	var result *review.Report
	if err == nil {
		o.Source.Since, o.Now = since, w.Now()
		result, err = review.Run(ctx, o)
	}
	if err != nil {
		return []string{"the review failed: " + err.Error()}
	}
	var counts [rules.High + 1]int
	var named []string
	isNamed := map[string]bool{}
	for _, f := range result.Findings {
		counts[f.Severity]++
		if f.Severity >= rules.Medium && len(named) < maxNamed && !isNamed[f.Rule] {
			isNamed[f.Rule] = true
			name := fmt.Sprintf("%s %s #%d", f.Severity, plain.Clip(f.Rule, 40), f.Seq)
			named = append(named, strings.TrimSuffix(name, " #0"))
		}
	}
	total := fmt.Sprintf("since %s: %s, %s high and %s medium open",
		styleOf(w.config).Time(record.Timestamp(since), "Jan 2 15:04"), plain.Count(result.Calls, "call"),
		plain.Number(counts[rules.High]), plain.Number(counts[rules.Medium]))
	return append([]string{total}, named...)
}
