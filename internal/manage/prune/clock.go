package prune

import (
	"slices"
	"time"

	"audit-logger/internal/config"
	"audit-logger/internal/log/store"
	"audit-logger/internal/log/verify"
)

// maxProbation is the most days of recording that a leap of the clock needs before it is believed.
const maxProbation = 7

// believedTime returns the latest time, up to now, that the log's own days bear out.
//
// A clock that leaps ahead looks like a machine that was off. Only what comes
// next tells them apart: a wrong clock is set back. So a leap over n days
// counts once the log has gone on from there for n more, or maxProbation.
func believedTime(files []*store.File, now time.Time) time.Time {
	days := []time.Time{now.UTC().Truncate(config.Day)} // newest first
	for _, f := range slices.Backward(files) {
		day, err := time.Parse(time.DateOnly, f.FirstDay)
		// A day that an earlier one follows was a wrong reading.
		if err == nil && day.Before(days[len(days)-1]) {
			days = append(days, day)
		}
	}
	for since := len(days) - 2; since >= 0; since-- {
		skipped := int(days[since].Sub(days[since+1])/config.Day) - 1
		if since < min(skipped, maxProbation) {
			return days[since+1]
		}
	}
	return now
}

// redate gives each span that is dated in the future the day on which the log
// went on. It would otherwise hold back every later one.
func redate(spans []verify.Span, now time.Time) []verify.Span {
	spans = slices.Clone(spans)
	today := now.UTC().Format(time.DateOnly)
	resumed := today
	for i, span := range slices.Backward(spans) {
		if span.Day > today {
			spans[i].Day = resumed
		} else if span.Day != "" {
			resumed = span.Day
		}
	}
	return spans
}
