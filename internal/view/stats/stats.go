// Package stats totals a log: calls, failures, latency, tokens and cost, in
// one pass and in any number of groupings.
package stats

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sort"
	"strings"
	"time"

	"audit-logger/internal/action"
	"audit-logger/internal/log/store"
)

// Dimension is what rows are grouped by.
type Dimension string

// The dimensions. A call's Model is that of its run.
const (
	Tool    Dimension = "tool"
	Sender  Dimension = "sender"
	Agent   Dimension = "agent"
	Channel Dimension = "channel"
	Session Dimension = "session"
	Model   Dimension = "model"
	Day     Dimension = "day"    // keys such as 2027-01-02
	Hour    Dimension = "hour"   // keys such as 2027-01-02T14:00
	Target  Dimension = "target" // an action counts in a row for each thing that it touched
)

// Dimensions lists them all.
func Dimensions() []Dimension {
	return []Dimension{Tool, Sender, Agent, Channel, Session, Model, Day, Hour, Target}
}

// ParseDimension reads a dimension's name.
func ParseDimension(name string) (Dimension, error) {
	if d := Dimension(strings.ToLower(name)); slices.Contains(Dimensions(), d) {
		return d, nil
	}
	return "", fmt.Errorf("cannot group by %q: choose one of %s", name, strings.Trim(fmt.Sprint(Dimensions()), "[]"))
}

// Row is the totals of one group. Its Key is empty for the records that lack the field.
type Row struct {
	Key string `json:"key"`
	// Name is what a sender last called themselves.
	Name string `json:"name,omitempty"`
	// Effect is what was done to a Target. There an empty Key stands for all those past the limit.
	Effect action.Kind `json:"effect,omitempty"`

	// Calls counts actions.
	Calls   int64 `json:"calls"`
	Errors  int64 `json:"errors"`
	Blocked int64 `json:"blocked"`
	// NoResult counts the calls whose result is not among the records read.
	NoResult int64 `json:"no_result"`
	// ErrorRate is Errors divided by Calls.
	ErrorRate float64 `json:"error_rate"`
	// Latency is nil if no result had a duration.
	Latency *Latency `json:"latency_ms,omitempty"`

	// Messages counts people's messages and commands.
	Messages int64 `json:"messages"`
	Runs     int64 `json:"runs"`

	InputTokens      int64   `json:"input_tokens"`
	OutputTokens     int64   `json:"output_tokens"`
	CacheReadTokens  int64   `json:"cache_read_tokens"`
	CacheWriteTokens int64   `json:"cache_write_tokens"`
	Cost             float64 `json:"cost"`
}

// Latency holds exact nearest-rank percentiles, in milliseconds.
type Latency struct {
	P50 int64 `json:"p50"`
	P95 int64 `json:"p95"`
	P99 int64 `json:"p99"`
	Max int64 `json:"max"`
}

// Report is a log's totals.
type Report struct {
	// Records counts every record that passed. First and Last are the earliest and latest "ts".
	Records int64  `json:"records"`
	First   string `json:"first,omitempty"`
	Last    string `json:"last,omitempty"`
	Total   Row    `json:"total"`
	// Groups has the rows of each dimension: days and hours in order, others with the most calls first.
	Groups map[Dimension][]Row `json:"groups"`
	// BlockedTargets are what blocked actions would have touched. Those are in no row of Groups[Target].
	BlockedTargets []Row `json:"blocked_targets,omitempty"`
}

// Options say what to total.
type Options struct {
	By     []Dimension
	Filter action.Filter
	// Location is the zone of days and hours. Nil is the local one.
	Location *time.Location
}

// NeedsContent reports whether the totals depend on more than envelopes.
func (o *Options) NeedsContent() bool {
	return o.Filter.Grep != "" || o.Filter.Target != "" || slices.Contains(o.By, Target)
}

// Compute reads the source once.
func Compute(ctx context.Context, m *action.Model, s store.Source, o Options) (*Report, error) {
	t := newTally(m, o)
	if err := m.Walk(ctx, s, t.visitor()); err != nil {
		return nil, err
	}
	t.abandonRuns()
	report := &t.report
	report.Total, report.Groups = t.total.row(), map[Dimension][]Row{}
	for i, d := range t.by {
		report.Groups[d] = sortedRows(d, t.groups[i])
	}
	if t.targets != nil {
		report.Groups[Target], report.BlockedTargets = t.targets.sorted(false), t.targets.sorted(true)
	}
	return report, nil
}

func sortedRows(d Dimension, groups map[string]*group) []Row {
	rows := []Row{}
	for key, g := range groups {
		if row := g.row(); row != (Row{}) && (d != Tool || row.Calls > 0) {
			row.Key, row.Name = key, g.name
			rows = append(rows, row)
		}
	}
	sort.Slice(rows, func(i, j int) bool {
		a, b := &rows[i], &rows[j]
		if d == Day || d == Hour {
			return a.Key < b.Key
		}
		return cmp.Or(cmp.Compare(b.Calls, a.Calls), cmp.Compare(b.OutputTokens, a.OutputTokens), cmp.Compare(a.Key, b.Key)) < 0
	})
	return rows
}
