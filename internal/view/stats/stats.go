// Package stats totals a log: calls, failures, latency, tokens and cost, in
// one pass and in any number of groupings.
package stats

import (
	"cmp"
	"context"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"
	"time"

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
	Day     Dimension = "day"  // keys such as 2027-01-02
	Hour    Dimension = "hour" // keys such as 2027-01-02T14:00
)

// Dimensions lists them all.
func Dimensions() []Dimension {
	return []Dimension{Tool, Sender, Agent, Channel, Session, Model, Day, Hour}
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

	// Calls counts each call once, whether its call, its result or both were recorded.
	// A wrapper counts only if nothing ran inside it.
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
	// Records counts every record read. First and Last are the earliest and latest "ts".
	Records int64  `json:"records"`
	First   string `json:"first,omitempty"`
	Last    string `json:"last,omitempty"`
	Total   Row    `json:"total"`
	// Groups has the rows of each dimension: days and hours in order, others with the most calls first.
	Groups map[Dimension][]Row `json:"groups"`
}

// Compute reads the source once. Days and hours are those of loc.
func Compute(ctx context.Context, s store.Source, loc *time.Location, by ...Dimension) (*Report, error) {
	by = slices.Compact(slices.Sorted(slices.Values(by)))
	t, seed := newTally(by), maphash.MakeSeed()
	spare := make(chan *batch, 32)
	err := store.Scan(ctx, s, func(c *store.Chunk) (b *batch) {
		select {
		case b = <-spare:
		default:
			b = &batch{by: by, loc: loc, seed: seed, index: map[string]int32{}}
		}
		b.read(c)
		return b
	}, func(_ *store.Chunk, b *batch) error {
		t.add(b)
		select {
		case spare <- b:
		default:
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	t.finish()
	report := &t.report
	report.Total, report.Groups = t.total.row(), map[Dimension][]Row{}
	for i, d := range by {
		rows := []Row{}
		for key, g := range t.groups[i] {
			if row := g.row(); row != (Row{}) && (d != Tool || row.Calls > 0) {
				row.Key = key
				rows = append(rows, row)
			}
		}
		slices.SortFunc(rows, func(a, b Row) int {
			if d == Day || d == Hour {
				return cmp.Compare(a.Key, b.Key)
			}
			return cmp.Or(cmp.Compare(b.Calls, a.Calls), cmp.Compare(b.OutputTokens, a.OutputTokens), cmp.Compare(a.Key, b.Key))
		})
		report.Groups[d] = rows
	}
	return report, nil
}
