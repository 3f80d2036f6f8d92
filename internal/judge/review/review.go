// Package review reads a stretch of the log and says what deserves a look.
//
// One pass does it all. Workers decode records and judge calls (scan.go), and
// the checks that need the log's order then see each record in turn: calls.go,
// senders.go, rhythm.go and blind.go. What they find is silenced and grouped in
// findings.go.
package review

import (
	"cmp"
	"context"
	"strings"
	"time"

	"audit-logger/internal/action"
	"audit-logger/internal/config"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

// Options says what to review.
type Options struct {
	Model *action.Model
	// Source is the log. Its Since and Until bound what is reported: earlier
	// records are read too, as the baseline.
	Source store.Source
	// State has the keys that check the chain. Only its own log is checked.
	State  config.Paths
	Config config.Review
	// After, if set, takes the place of Source.Since.
	After *Mark
	// Live, if set, hears of findings as they are made. It hears of the same one
	// again only if it gets worse, or recurs after a pause.
	Live func(*Finding) error
}

// Report is the result of a review.
type Report struct {
	// Findings are ranked, the most urgent first.
	Findings []*Finding `json:"findings"`
	Records  int64      `json:"records"`
	Calls    int64      `json:"calls"`
	Silenced int64      `json:"silenced"`
	// Verified reports whether the chain was checked. Damage is a finding.
	Verified bool `json:"verified"`
	// End is where the next review of new records starts.
	End Mark `json:"-"`
}

// reviewer is the state of one pass.
type reviewer struct {
	Options
	ctx    context.Context
	report Report
	err    error // from Live

	since, lead string // as "ts": where the window starts, and the context before it
	zone        *time.Location
	rules       []userRule
	silences    []silence

	reasons struct{ burst, hours string } // formatted once

	groups map[groupKey]*Finding
	seqs   int

	calls    [callMemory]call
	runs     recent[run]
	sessions recent[session]
	people   recent[person]
	baseline bool     // there are records from before the window
	off      *entry   // the record that switched recording off, if it lies before the window
	held     []*entry // see checkReload
}

// Run reviews a log, in memory that does not grow with it.
func Run(ctx context.Context, o Options) (*Report, error) {
	v := &reviewer{Options: o, ctx: ctx, zone: cmp.Or(o.Config.Timezone.Location, time.Local), groups: map[groupKey]*Finding{}}
	v.runs.limit, v.sessions.limit, v.people.limit = 2048, 2048, 100_000
	if err := v.compile(); err != nil {
		return nil, err
	}
	if o.After != nil {
		v.Source.Since, v.report.End = o.After.Time, *o.After
		v.report.End.Standing = nil
	}
	if since := v.Source.Since; !since.IsZero() {
		v.since, v.lead = record.Timestamp(since), record.Timestamp(since.Add(-leadTime))
	}
	if err := v.checkChain(); err != nil {
		return nil, err
	}
	v.Source.CaughtUp = func() error {
		if v.releaseOverdue(); v.err != nil || o.Source.CaughtUp == nil {
			return v.err
		}
		return o.Source.CaughtUp()
	}
	if err := v.scan(); err != nil {
		return nil, err
	}
	v.releaseHeld()
	v.stillOff()
	v.report.Findings = v.ranked()
	return &v.report, v.err
}

// see passes one record to each check.
func (v *reviewer) see(e *entry) {
	if e.zone == inWindow {
		v.report.Records++
	} else {
		v.baseline = true
	}
	v.checkSenders(e)
	v.checkRecording(e)
	if e.zone == inBaseline {
		return
	}
	v.checkReload(e)
	v.checkBlindSpots(e)
	v.checkActions(e)
	v.checkUserRules(e)
	if e.isCall() {
		if e.zone == inWindow {
			v.report.Calls++
		}
		v.checkLoops(e)
	}
	v.checkHours(e)
}

// recent is a map that forgets the entries that have gone longest unused.
type recent[V any] struct {
	now, before map[string]*V
	limit       int
}

func (m *recent[V]) find(key string) *V {
	if v := m.now[key]; v != nil {
		return v
	}
	return m.before[key]
}

// use returns the entry for key, making one if need be.
func (m *recent[V]) use(key string) *V {
	v := m.now[key]
	if v != nil {
		return v
	}
	if v = m.before[key]; v == nil {
		v = new(V)
	}
	if m.now == nil || len(m.now) >= m.limit {
		m.before, m.now = m.now, map[string]*V{}
	}
	m.now[strings.Clone(key)] = v // a copy, so as not to keep the whole envelope
	return v
}
