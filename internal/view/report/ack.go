package report

import (
	"fmt"
	"strings"

	"audit-logger/internal/action/describe"
	"audit-logger/internal/judge/review"
	"audit-logger/internal/plain"
)

// acknowledged returns the lines that say who has looked at a finding, if anyone has.
func acknowledged(f *review.Finding, style describe.Style) []string {
	if f.Ack == nil {
		return nil
	}
	return []string{indent + style.Paint(describe.Green, style.Fit("✓ "+signature(f.Ack, style), len(indent)))}
}

func signature(a *review.Ack, style describe.Style) string {
	verb := "acknowledged"
	if a.Always {
		verb = "quieted for good"
	}
	text := fmt.Sprintf("%s by %s on %s (#%d)", verb, a.By, style.Time(a.TS, "Jan 2 15:04"), a.Seq)
	return strings.TrimSuffix(text+": "+a.Note, ": ")
}

// Ack returns a line of a list of acknowledgements.
func Ack(a *review.Ack, style describe.Style) string {
	return plain.Line(fmt.Sprintf("#%d %s, %s", a.Of, a.Rule, signature(a, style))) + "\n"
}

// closedLines returns the end of a review's page: the findings that have been acknowledged.
func closedLines(r *review.Report, style describe.Style) []string {
	if len(r.Acknowledged) == 0 {
		return nil
	}
	lines := []string{"", style.Paint(describe.Bold, "Acknowledged")}
	for _, s := range sectionsOf(r.Acknowledged) {
		s.shown = len(s.findings)
		lines = append(lines, s.lines(style)...)
	}
	return lines
}
