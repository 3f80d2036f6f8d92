package config

import (
	"fmt"
	"strings"
	"time"

	"audit-logger/internal/log/record"
)

// ParseWhen reads a time ago, a day, a month or a timestamp, and returns when it
// starts and ends. The two differ only for a day or a month. Without a zone it is in now's.
func ParseWhen(text string, now time.Time) (start, end time.Time, err error) {
	text = strings.TrimSpace(text)
	switch strings.ToLower(text) {
	case "":
		return start, end, nil
	case "today":
		text = now.Format(time.DateOnly)
	case "yesterday":
		text = time.Date(now.Year(), now.Month(), now.Day()-1, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
	}
	if ago, err := ParseDuration(text); err == nil {
		return now.Add(-ago), now.Add(-ago), nil
	}
	if month, err := time.Parse("2006-01", text); err == nil {
		return startOf(month, now.Location()), startOf(month.AddDate(0, 1, 0), now.Location()), nil
	}
	if day, err := time.Parse(time.DateOnly, text); err == nil {
		return startOf(day, now.Location()), startOf(day.AddDate(0, 0, 1), now.Location()), nil
	}
	start, err = record.ParseTime(text, now.Location())
	if err != nil {
		err = fmt.Errorf("%q is not a time: write 24h, 7d, today, 2027-01, 2027-01-31 or 2027-01-31T14:30:00Z", text)
	}
	return start, start, err
}

// startOf returns the first moment of a date in a zone.
func startOf(date time.Time, zone *time.Location) time.Time {
	t := time.Date(date.Year(), date.Month(), date.Day(), 0, 0, 0, 0, zone)
	if t.Day() != date.Day() { // the clocks skip that midnight
		_, t = t.ZoneBounds()
	}
	return t
}
