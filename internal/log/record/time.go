package record

import (
	"strconv"
	"time"
)

// TimeLayout is the form of "ts". Such times sort as text.
const TimeLayout = "2006-01-02T15:04:05.000Z"

// Timestamp formats t as a "ts".
func Timestamp(t time.Time) string { return t.UTC().Format(TimeLayout) }

// Time returns "ts" as a time, or the zero time when an older logger's line has none that we can read.
func (e *Envelope) Time() time.Time {
	if t, err := time.ParseInLocation(time.RFC3339, e.TS, time.UTC); err == nil {
		return t
	}
	if n, err := strconv.ParseFloat(e.TS, 64); err == nil {
		if n < 1e11 { // as milliseconds that would be before 1974
			n *= 1000
		}
		return time.UnixMilli(int64(n))
	}
	t, _ := ParseTime(e.TS, time.UTC)
	return t
}

// ParseTime reads an ISO 8601 date or time, with or without the "T", seconds
// and zone. One without a zone is in loc.
func ParseTime(s string, loc *time.Location) (t time.Time, err error) {
	if len(s) > 10 && s[10] == ' ' {
		s = s[:10] + "T" + s[11:]
	}
	for _, layout := range [...]string{
		time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05 Z0700",
		"2006-01-02T15:04Z07:00", "2006-01-02T15:04", time.DateOnly,
	} {
		if t, err = time.ParseInLocation(layout, s, loc); err == nil {
			break
		}
	}
	return t, err
}
