package stats

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"audit-logger/internal/action/describe"
	"audit-logger/internal/plain"
)

// Table returns one dimension's rows and the total, for a terminal. It leaves out the columns that would be empty.
func (r *Report) Table(by Dimension, style describe.Style) string {
	rows := append(slices.Clone(r.Groups[by]), r.Total)
	count := func(n int64) string {
		if n == 0 {
			return "-"
		}
		return plain.Number(n)
	}
	latency := func(pick func(*Latency) int64) func(*Row) string {
		return func(r *Row) string {
			if r.Latency == nil {
				return "-"
			}
			return describe.Duration(pick(r.Latency))
		}
	}
	columns := []struct {
		title string
		cell  func(*Row) string
	}{
		{"MESSAGES", func(r *Row) string { return count(r.Messages) }},
		{"CALLS", func(r *Row) string { return count(r.Calls) }},
		{"ERRORS", func(r *Row) string { return count(r.Errors) }},
		{"RATE", func(r *Row) string { return orDash(r.Errors > 0, fmt.Sprintf("%.1f%%", 100*r.ErrorRate)) }},
		{"BLOCKED", func(r *Row) string { return count(r.Blocked) }},
		{"P50", latency(func(l *Latency) int64 { return l.P50 })},
		{"P95", latency(func(l *Latency) int64 { return l.P95 })},
		{"P99", latency(func(l *Latency) int64 { return l.P99 })},
		{"TOKENS IN", func(r *Row) string { return count(r.InputTokens) }},
		{"OUT", func(r *Row) string { return count(r.OutputTokens) }},
		{"COST", func(r *Row) string { return orDash(r.Cost > 0, describe.Cost(r.Cost)) }},
	}

	lines, widest := []string{strings.ToUpper(string(by))}, len("total")
	if by == Target {
		lines[0] = describe.Pad("EFFECT", effectWidth) + lines[0]
	}
	for _, row := range rows[:len(rows)-1] {
		lines = append(lines, row.label())
	}
	lines = append(lines, "total")
	for _, line := range lines {
		widest = max(widest, min(describe.Columns(line), 100))
	}
	for i := range lines {
		lines[i] = describe.Pad(lines[i], widest)
	}
	for _, column := range columns {
		cells, width := []string{column.title}, len(column.title)
		for i := range rows {
			cells = append(cells, column.cell(&rows[i]))
			width = max(width, len(cells[i+1]))
		}
		if column.title == "CALLS" || slices.ContainsFunc(cells[1:len(rows)], func(cell string) bool { return cell != "-" }) {
			for i, cell := range cells {
				lines[i] += fmt.Sprintf("  %*s", width, cell)
			}
		}
	}
	lines[0], lines[len(rows)] = style.Paint(describe.Dim, lines[0]), style.Paint(describe.Bold, lines[len(rows)])
	return strings.Join(lines, "\n") + "\n\n" + r.blockedTable(style) + style.Paint(describe.Dim, r.summary(style)) + "\n"
}

const effectWidth = len("delete  ")

func (r *Row) label() string {
	if r.Effect == "" {
		return cmp.Or(plain.Line(describe.Named(r.Key, r.Name)), "(none)")
	}
	name := cmp.Or(plain.Line(r.Key), "(others: narrow the filter to see them)")
	return describe.Pad(string(r.Effect), effectWidth) + name
}

func (r *Report) blockedTable(style describe.Style) string {
	if len(r.BlockedTargets) == 0 {
		return ""
	}
	lines := []string{style.Paint(describe.Bold, "Blocked, and so not touched")}
	for _, row := range r.BlockedTargets {
		lines = append(lines, row.label()+"  "+style.Paint(describe.Dim, plain.Count(row.Calls, "call")))
	}
	return strings.Join(lines, "\n") + "\n\n"
}

func orDash(has bool, text string) string {
	if has {
		return text
	}
	return "-"
}

func (r *Report) summary(style describe.Style) string {
	const layout = "2006-01-02 15:04"
	text, t := plain.Count(r.Records, "record"), &r.Total
	if r.First != "" {
		text += " from " + style.Time(r.First, layout) + " to " + style.Time(r.Last, layout+" MST")
	}
	if t.Runs+t.InputTokens+t.OutputTokens > 0 {
		text += fmt.Sprintf("\n%s, %s tokens in, %s out", plain.Count(t.Runs, "run"), plain.Number(t.InputTokens), plain.Number(t.OutputTokens))
	}
	if cached := t.CacheReadTokens + t.CacheWriteTokens; cached > 0 {
		text += ", " + plain.Number(cached) + " cached"
	}
	if t.Cost > 0 {
		text += ", " + describe.Cost(t.Cost)
	}
	if t.NoResult > 0 {
		text += "\n" + plain.Count(t.NoResult, "call") + " without a recorded result"
	}
	return text
}

// WriteCSV writes one dimension's rows, under a header.
func (r *Report) WriteCSV(w io.Writer, by Dimension) error {
	if by == Target {
		return r.writeTargets(w)
	}
	table := [][]string{{
		string(by), "calls", "errors", "blocked", "no_result", "error_rate", "p50_ms", "p95_ms", "p99_ms", "max_ms",
		"messages", "runs", "input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens", "cost",
	}}
	fraction := func(f float64) []string { return []string{strconv.FormatFloat(f, 'f', -1, 64)} }
	for _, row := range r.Groups[by] {
		latency := make([]string, 4)
		if l := row.Latency; l != nil {
			latency = whole(l.P50, l.P95, l.P99, l.Max)
		}
		table = append(table, slices.Concat([]string{inert(row.Key)},
			whole(row.Calls, row.Errors, row.Blocked, row.NoResult), fraction(row.ErrorRate), latency,
			whole(row.Messages, row.Runs, row.InputTokens, row.OutputTokens, row.CacheReadTokens, row.CacheWriteTokens),
			fraction(row.Cost)))
	}
	return csv.NewWriter(w).WriteAll(table)
}

func (r *Report) writeTargets(w io.Writer) error {
	table := [][]string{{string(Target), "effect", "touched", "calls", "errors", "blocked", "no_result"}}
	for _, row := range slices.Concat(r.Groups[Target], r.BlockedTargets) {
		names := []string{inert(row.Key), string(row.Effect), strconv.FormatBool(row.Blocked == 0)}
		table = append(table, append(names, whole(row.Calls, row.Errors, row.Blocked, row.NoResult)...))
	}
	return csv.NewWriter(w).WriteAll(table)
}

func whole(numbers ...int64) (cells []string) {
	for _, n := range numbers {
		cells = append(cells, strconv.FormatInt(n, 10))
	}
	return cells
}

// inert keeps a spreadsheet from taking text for a formula, also one that splits cells at semicolons.
func inert(key string) string {
	parts := strings.Split(plain.Line(key), ";")
	for i, part := range parts {
		if start := strings.TrimLeft(part, ` "`); strings.IndexAny(start, "=+-@＝＋－＠") == 0 {
			parts[i] = "'" + part
		}
	}
	return strings.Join(parts, ";")
}
