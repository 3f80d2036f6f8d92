package describe

import (
	"cmp"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/width"

	"audit-logger/internal/log/record"
	"audit-logger/internal/plain"
)

// Style prints descriptions for a terminal. Its zero value is plain text in local time, uncut.
type Style struct {
	Colour bool
	// Width is the terminal's columns, or 0 for no limit.
	Width int
	// Location is the zone that times are shown in.
	Location *time.Location
}

// Ink is a way to print text.
type Ink string

// The inks.
const (
	Bold   Ink = "1"
	Dim    Ink = "2"
	Red    Ink = "31"
	Green  Ink = "32"
	Yellow Ink = "33"
	Cyan   Ink = "36"
)

// Paint returns text, which must be safe already, in an ink.
func (s Style) Paint(ink Ink, text string) string {
	if !s.Colour || ink == "" || text == "" {
		return text
	}
	return "\x1b[" + string(ink) + "m" + text + "\x1b[0m"
}

// Time formats a "ts", or returns spaces of the same width if it is not one.
func (s Style) Time(ts, layout string) string {
	t, err := record.ParseTime(ts, time.UTC)
	if err != nil {
		return strings.Repeat(" ", len(layout))
	}
	return t.In(cmp.Or(s.Location, time.Local)).Format(layout)
}

// Line returns the title, detail and outcome as one safe line, for a terminal of which used columns are taken.
func (s Style) Line(d *Description, used int) string {
	title, outcome := plain.Clip(d.Title, 60), plain.Clip(d.Outcome, 60)
	titleInk, outcomeInk := Bold, Dim
	switch d.Event {
	case record.UserMessage, record.Command, record.RunInput:
		titleInk = Cyan
	case record.AssistantResponse:
		titleInk = Green
	}
	switch d.Level {
	case Failed, Blocked:
		outcome, outcomeInk = join(" ", "✗", outcome), Red
	case Waiting:
		outcome, outcomeInk = join(" ", "…", outcome), Yellow
	case OK:
		outcome = join(" ", "✓", strings.TrimPrefix(strings.TrimPrefix(outcome, "ok"), ", "))
	}
	hidden := ""
	if d.Hidden != "" {
		hidden = "[content " + d.Hidden + "]"
	}
	detail := s.Fit(d.Detail, used+Columns(join("  ", title, hidden, outcome))+2)
	return join("  ", s.Paint(titleInk, title), detail, s.Paint(Dim, hidden), s.Paint(outcomeInk, outcome))
}

// Fit returns text as one safe line, cut to what is left of the terminal after used columns.
func (s Style) Fit(text string, used int) string {
	text = plain.Line(text)
	if room := max(s.Width-used, 24); s.Width > 0 && Columns(text) > room {
		for i, r := range text {
			if room -= columns(r); room < 1 {
				return text[:i] + "…"
			}
		}
	}
	return text
}

// Columns returns how wide a terminal shows text.
func Columns(text string) (n int) {
	for _, r := range text {
		n += columns(r)
	}
	return n
}

func columns(r rune) int {
	if r < 0x300 {
		return 1
	}
	if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	}
	if unicode.In(r, unicode.Mn, unicode.Cf) {
		return 0
	}
	return 1
}

// Pad returns text followed by enough spaces to fill n columns.
func Pad(text string, n int) string { return text + strings.Repeat(" ", max(0, n-Columns(text))) }
