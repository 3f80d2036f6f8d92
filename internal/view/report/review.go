// Package report prints what review and policy have found, for people.
// All logged text is made safe for a terminal.
package report

import (
	"cmp"
	"fmt"
	"strings"

	"audit-logger/internal/action"
	"audit-logger/internal/action/describe"
	"audit-logger/internal/judge"
	"audit-logger/internal/judge/review"
	"audit-logger/internal/judge/rules"
	"audit-logger/internal/plain"
)

const (
	// screenLines is what the findings may take of a 24-line terminal.
	screenLines = 18
	maxExamples = 3
	indent      = "        "
	// pipeWidth is the width to plan for when there is no terminal.
	pipeWidth = 120
)

// Hint ends a review that fits one screen.
const Hint = "`why SEQ` tells the story, `review ack SEQ` closes it, `--all` shows all."

// section is the findings of one rule.
type section struct {
	findings []*review.Finding
	shown    int
}

// Review returns a review's page. Period says what was reviewed. Unless all is
// set it fits one screen: low findings, and those that do not fit, are named
// but not shown.
func Review(r *review.Report, style describe.Style, period string, all bool) string {
	sections := sectionsOf(r.Findings)
	if all {
		for _, s := range sections {
			s.shown = len(s.findings)
		}
	} else {
		fillScreen(sections)
	}
	lines := []string{summary(r, style, period)}
	if len(sections) > 0 && sections[0].shown > 0 {
		lines = append(lines, "")
	}
	for _, s := range sections {
		lines = append(lines, s.lines(style)...)
	}
	lines = append(lines, unshown(sections, style)...)
	if all {
		lines = append(lines, closedLines(r, style)...)
	}
	if len(sections) > 0 && !all {
		hint := Hint
		if r.Unsigned {
			hint = "`why SEQ FILE...` with the same files tells the story, `--all` shows all."
		}
		lines = append(lines, style.Paint(describe.Dim, hint))
	}
	return strings.Join(lines, "\n") + "\n"
}

// Finding returns one finding by itself.
func Finding(f *review.Finding, style describe.Style) string {
	s := section{findings: []*review.Finding{f}, shown: 1}
	return strings.Join(s.lines(style), "\n") + "\n"
}

// Rule returns a line of the list of rules.
func Rule(r review.Rule) string {
	return fmt.Sprintf("%-11s %-22s %-6s %-9s %s\n", r.Kind, r.ID, r.Severity, r.Technique, r.Reason)
}

func sectionsOf(findings []*review.Finding) (sections []*section) {
	type key struct {
		kind     review.Kind
		rule     string
		severity rules.Severity
	}
	byKey := map[key]*section{}
	for _, f := range findings {
		k := key{f.Kind, f.Rule, f.Severity}
		if byKey[k] == nil {
			byKey[k] = &section{}
			sections = append(sections, byKey[k])
		}
		byKey[k].findings = append(byKey[k].findings, f)
	}
	return sections
}

// fillScreen gives each section one example, in order, then each a second, while there is room.
func fillScreen(sections []*section) {
	room := screenLines
	for round := range maxExamples {
		for _, s := range sections {
			if s.findings[0].Severity < rules.Medium || s.shown != round || round >= len(s.findings) {
				continue
			}
			need := len(example(s.findings[round], describe.Style{}, false))
			if round == 0 {
				need++ // for its heading
			}
			if need > room && round == 0 {
				return // nothing lesser may take its place
			}
			if need <= room {
				room -= need
				s.shown++
			}
		}
	}
}

// unshown names the sections that have no example, on one line for each severity.
func unshown(sections []*section, style describe.Style) (lines []string) {
	for severity := rules.High; severity >= rules.Low; severity-- {
		var names []string
		for _, s := range sections {
			if f := s.findings[0]; s.shown == 0 && f.Severity == severity {
				names = append(names, f.Rule+times(s.count())+usual(f))
			}
		}
		if len(names) > 0 {
			lines = append(lines, label(style, severity)+style.Fit(strings.Join(names, ", "), len(indent)))
		}
	}
	return lines
}

func summary(r *review.Report, style describe.Style, period string) string {
	var counts [rules.High + 1]int
	for _, f := range r.Findings {
		counts[f.Severity]++
	}
	var found []string
	for severity := rules.High; severity >= rules.Low; severity-- {
		if counts[severity] > 0 {
			found = append(found, plain.Number(counts[severity])+" "+severity.String())
		}
	}
	calls := plain.Count(r.Calls, "call")
	if r.Filtered {
		calls += " past the filter"
	}
	scope := []string{period, calls + " in " + plain.Count(r.Records, "record")}
	if r.Records == 0 && r.Latest != "" {
		scope = append(scope, "the last is of "+style.Time(r.Latest, "Jan 2 15:04"))
	}
	if len(r.Acknowledged) > 0 {
		scope = append(scope, plain.Number(len(r.Acknowledged))+" acknowledged")
	}
	if r.Silenced > 0 {
		scope = append(scope, plain.Number(r.Silenced)+" silenced")
	}
	if !r.Verified && r.Records > 0 {
		scope = append(scope, "chain not checked")
	}
	headline := cmp.Or(strings.Join(found, ", "), allClear(r))
	return style.Paint(describe.Bold, headline) + " (" + plain.Line(strings.Join(scope, "; ")) + ")"
}

// allClear tells finding nothing from having had nothing to look in.
func allClear(r *review.Report) string {
	switch {
	case r.Records == 0:
		return "Nothing was recorded"
	case r.Filtered && r.Calls == 0:
		return "No call passes the filter"
	}
	return "Nothing to look at"
}

func label(style describe.Style, severity rules.Severity) string {
	inks := [...]describe.Ink{rules.Low: describe.Dim, rules.Medium: describe.Yellow, rules.High: describe.Red}
	return style.Paint(inks[severity], describe.Pad(strings.ToUpper(severity.String()), len(indent)))
}

func usual(f *review.Finding) string {
	if f.Usual == "" {
		return ""
	}
	return " (as usual)"
}

func times(n int64) string {
	if n == 1 {
		return ""
	}
	return " ×" + plain.Number(n)
}

func (s *section) count() (n int64) {
	for _, f := range s.findings {
		n += f.Count
	}
	return n
}

func (s *section) lines(style describe.Style) []string {
	if s.shown == 0 {
		return nil
	}
	lines := []string{s.heading(style)}
	for _, f := range s.findings[:s.shown] {
		lines = append(lines, example(f, style, len(s.findings) > 1)...)
	}
	return lines
}

func (s *section) heading(style describe.Style) string {
	f := s.findings[0]
	name := plain.Clip(f.Rule, 40) + times(s.count())
	if f.Kind == review.Injection {
		name = "likely injection: " + name
	}
	if more := len(s.findings) - s.shown; more > 0 {
		name += fmt.Sprintf(" (%s not shown)", plain.Number(more))
	}
	reason := style.Fit(f.Reason, len(indent)+describe.Columns(name)+2)
	return label(style, f.Severity) + style.Paint(describe.Bold, name) + "  " + reason
}

// example returns the lines that show one finding. None starts with logged
// text, which a chat client or a pager might take for its own markup.
func example(f *review.Finding, style describe.Style, counted bool) []string {
	prefix := indent + cmp.Or(strings.Join(facts(f, style, counted), "  "), "-") + "  "
	used := describe.Columns(prefix)
	text := plain.Clip(subject(f, cmp.Or(style.Width, pipeWidth)-used), 200)
	lines := []string{strings.TrimRight(style.Paint(describe.Dim, prefix)+style.Fit(text, used), " ")}
	for _, source := range f.Untrusted {
		for _, line := range steering(source) {
			lines = append(lines, indent+style.Fit(plain.Clip(line, 300), len(indent)))
		}
	}
	return append(lines, acknowledged(f, style)...)
}

// facts says which record it is, when, who was behind it and how often.
func facts(f *review.Finding, style describe.Style, counted bool) (facts []string) {
	if f.Seq > 0 {
		facts = append(facts, fmt.Sprintf("#%d", f.Seq))
	}
	if f.TS != "" {
		facts = append(facts, style.Time(f.TS, "Jan 2 15:04"))
	}
	if len(f.Who) > 0 {
		people := append([]string{describe.Named(f.Who[0], f.Name)}, f.Who[1:]...)
		facts = append(facts, plain.Clip(strings.Join(people, ", "), 48))
	}
	if counted && f.Count > 1 {
		facts = append(facts, "×"+plain.Number(f.Count))
	}
	if f.Usual != "" {
		facts = append(facts, "["+f.Usual+"]")
	}
	switch {
	case f.PolicyRule != "":
		facts = append(facts, "[rule "+plain.Clip(f.PolicyRule, 32)+"]")
	case f.Blocked == f.Count:
		facts = append(facts, "[blocked]")
	case f.Blocked > 0:
		facts = append(facts, fmt.Sprintf("[%s blocked]", plain.Number(f.Blocked)))
	}
	return facts
}

// subject says what was done. Where the whole would not show the part that met the rule, it is that part.
func subject(f *review.Finding, room int) string {
	text := f.Detail
	tooLong := describe.Columns(f.Detail) > room
	elsewhere := f.Tool == action.Shell && !strings.Contains(f.Detail, f.Evidence)
	if f.Evidence != "" && (tooLong || elsewhere) {
		if !strings.HasPrefix(f.Detail, f.Evidence) {
			return "… " + f.Evidence
		}
		text = f.Evidence + " …"
	}
	if f.Tool == "" || f.Tool == action.Shell {
		return text
	}
	return f.Tool + " " + text
}

// steering names the outside content behind an injection, and quotes it.
func steering(source judge.Source) []string {
	return []string{
		fmt.Sprintf("steered by #%d  %s %s", source.Seq, source.Tool, source.Detail),
		"  “" + source.Sentence + "”",
	}
}
