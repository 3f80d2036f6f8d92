package review

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"audit-logger/internal/action/describe"
	"audit-logger/internal/judge/rules"
	"audit-logger/internal/plain"
)

const (
	// screenLines is what the findings may take of a 24-line terminal.
	screenLines = 18
	maxExamples = 3
	indent      = "        "
)

// section is the findings of one rule.
type section []*Finding

// Text returns the report for people. period says what was reviewed. Unless all
// is set it fits one screen: low findings, and those that do not fit, are named
// but not shown.
func (r *Report) Text(style describe.Style, period string, all bool) string {
	sections := r.sections()
	shown := make([]int, len(sections)) // examples of each
	room := screenLines
	for round := range maxExamples {
		for i, s := range sections {
			if all {
				shown[i] = len(s)
			} else if s[0].Severity >= rules.Medium && round < len(s) && shown[i] == round {
				need := 1 + min(len(s[round].Untrusted), 1)
				if round == 0 {
					need++
				}
				if need <= room {
					room, shown[i] = room-need, shown[i]+1
				} else if round == 0 {
					room = 0 // nothing lesser may take its place
				}
			}
		}
	}
	lines := []string{r.summary(style, period)}
	var rest [rules.High + 1][]string
	for i, s := range sections {
		if shown[i] == 0 {
			rest[s[0].Severity] = append(rest[s[0].Severity], s[0].Rule+times(s.count()))
			continue
		}
		if i == 0 {
			lines = append(lines, "")
		}
		lines = append(lines, s.heading(style, len(s)-shown[i]))
		for _, f := range s[:shown[i]] {
			lines = append(lines, f.example(style, len(s) > 1)...)
		}
	}
	for severity := rules.High; severity >= rules.Low; severity-- {
		if names := rest[severity]; len(names) > 0 {
			lines = append(lines, label(style, severity)+style.Fit(strings.Join(names, ", "), len(indent)))
		}
	}
	if len(sections) > 0 && !all {
		lines = append(lines, style.Paint(describe.Dim, "`audit-logger why SEQ` tells a record's story; `review --all` shows everything."))
	}
	return strings.Join(lines, "\n") + "\n"
}

// Text returns one finding for people.
func (f *Finding) Text(style describe.Style) string {
	return section{f}.heading(style, 0) + "\n" + strings.Join(f.example(style, false), "\n") + "\n"
}

func (r *Report) sections() (sections []section) {
	at := map[groupKey]int{}
	for _, f := range r.Findings {
		key := groupKey{kind: f.Kind, rule: f.Rule, severity: f.Severity}
		i, ok := at[key]
		if !ok {
			i, at[key], sections = len(sections), len(sections), append(sections, nil)
		}
		sections[i] = append(sections[i], f)
	}
	return sections
}

func (r *Report) summary(style describe.Style, period string) string {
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
	if len(found) == 0 {
		found = []string{"Nothing to look at"}
	}
	scope := []string{period, plain.Count(r.Calls, "call") + " in " + plain.Count(r.Records, "record")}
	if r.Silenced > 0 {
		scope = append(scope, plain.Number(r.Silenced)+" silenced")
	}
	if !r.Verified && r.Records > 0 {
		scope = append(scope, "chain not checked")
	}
	return style.Paint(describe.Bold, strings.Join(found, ", ")) + " (" + plain.Line(strings.Join(scope, "; ")) + ")"
}

func label(style describe.Style, severity rules.Severity) string {
	ink := [...]describe.Ink{rules.Low: describe.Dim, rules.Medium: describe.Yellow, rules.High: describe.Red}[severity]
	return style.Paint(ink, describe.Pad(strings.ToUpper(severity.String()), len(indent)))
}

func times(n int64) string {
	if n == 1 {
		return ""
	}
	return " ×" + plain.Number(n)
}

func (s section) count() (n int64) {
	for _, f := range s {
		n += f.Count
	}
	return n
}

func (s section) heading(style describe.Style, more int) string {
	f := s[0]
	name := plain.Clip(f.Rule, 40) + times(s.count())
	if f.Kind == Injection {
		name = "likely injection: " + name
	}
	if more > 0 {
		name += fmt.Sprintf(" (%s not shown)", plain.Number(more))
	}
	return label(style, f.Severity) + style.Paint(describe.Bold, name) + "  " + style.Fit(f.Reason, len(indent)+describe.Columns(name)+2)
}

// example returns the lines that show one finding. None starts with logged
// text, which a chat client or a pager might take for its own markup.
func (f *Finding) example(style describe.Style, counted bool) []string {
	var head []string
	if f.seq > 0 {
		head = append(head, fmt.Sprintf("#%d", f.seq))
	}
	if f.First != "" {
		head = append(head, style.Time(f.First, "Jan 2 15:04"))
	}
	if len(f.Who) > 0 {
		head = append(head, plain.Clip(strings.Join(f.Who, ", "), 32))
	}
	if counted && f.Count > 1 {
		head = append(head, times(f.Count)[1:])
	}
	if f.Blocked == f.Count {
		head = append(head, "[blocked]")
	} else if f.Blocked > 0 {
		head = append(head, fmt.Sprintf("[%s blocked]", plain.Number(f.Blocked)))
	}
	prefix := indent + cmp.Or(strings.Join(head, "  "), "-") + "  "
	detail := f.Detail
	if room := cmp.Or(style.Width, 120) - describe.Columns(prefix); f.Evidence != "" && (describe.Columns(detail) > room || f.Tool == "exec" && !strings.Contains(detail, f.Evidence)) {
		if detail = f.Evidence; !strings.HasPrefix(f.Detail, f.Evidence) {
			detail = "… " + detail
		} else {
			detail += " …"
		}
	}
	if !slices.Contains([]string{"", "exec"}, f.Tool) && !strings.HasPrefix(detail, "… ") {
		detail = f.Tool + " " + detail
	}
	lines := []string{strings.TrimRight(style.Paint(describe.Dim, prefix)+style.Fit(plain.Clip(detail, 200), describe.Columns(prefix)), " ")}
	if len(f.Untrusted) > 0 {
		latest := f.Untrusted[0]
		text := fmt.Sprintf("after reading #%d", latest.Seq)
		for _, c := range f.Untrusted[1:] {
			text += fmt.Sprintf(", #%d", c.Seq)
		}
		lines = append(lines, indent+style.Fit(plain.Clip(text+"  "+latest.Tool+" "+latest.Detail, 200), len(indent)))
	}
	return lines
}
