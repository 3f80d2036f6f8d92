// Package review reads a stretch of the log and says what deserves a look.
//
// One pass does it all. Package judge gives each action with its findings, and
// review adds what only the log as a whole shows: senders.go, loops.go, hours.go
// and blind.go. checks.go lists those rules, and says how to add one. What is
// found is silenced in settings.go, and grouped in findings.go.
package review

import (
	"cmp"
	"context"
	"time"

	"audit-logger/internal/action"
	"audit-logger/internal/action/describe"
	"audit-logger/internal/config"
	"audit-logger/internal/judge"
	"audit-logger/internal/judge/rules"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

// Options says what to review.
type Options struct {
	Model *action.Model
	// Source is the log. Its Since and Until bound what is reported: earlier
	// records are read too, as the baseline.
	Source store.Source
	// Filter narrows what is reported, and changes no judgement. Holes in the log are reported whatever it says.
	Filter action.Filter
	// State has the keys that check the chain. Only its own log is checked.
	State  config.Paths
	Config config.Review
	// After, if set, takes the place of Source.Since.
	After *Mark
	// EarlierAcks are acknowledgements from a part of the log that Source leaves out.
	EarlierAcks []*record.Record
	// Recap, if set, stands for the start of the log, which is then not read.
	Recap Recap
	// Now, if set, is the time against which a log may have been silent for too long.
	Now time.Time
	// Live, if set, hears of findings as they are made. It hears of the same one
	// again only if it gets worse, or recurs after a pause.
	Live func(*Finding) error
	// Interim, if set, is given the report at the end of the log. When it returns nil, the review reads what
	// the log has gained, and gives it another. See [action.Pause] for what the caller must see to.
	Interim func(*Report) error

	named []int64 // the records whose own occurrences a finding is to keep, for an acknowledgement
}

// Report is the result of a review.
type Report struct {
	// Findings are ranked, the most urgent first.
	Findings []*Finding `json:"findings"`
	// Acknowledged are the findings that someone has closed, in the same order.
	Acknowledged []*Finding `json:"acknowledged,omitempty"`
	// Records are all those of the window, and Calls the actions that pass the filter.
	Records  int64 `json:"records"`
	Calls    int64 `json:"calls"`
	Silenced int64 `json:"silenced"`
	// Filtered reports whether there was a filter.
	Filtered bool `json:"filtered,omitempty"`
	// Latest is the "ts" of the latest record before the window's end, or "" if there is none.
	Latest string `json:"latest,omitempty"`
	// Verified reports whether the chain was checked. Damage is a finding.
	Verified bool `json:"verified"`
	// Unsigned reports whether the records were read from transcripts.
	Unsigned bool `json:"unsigned,omitempty"`
	// End is where the next review of new records starts.
	End Mark `json:"-"`
}

// Worst returns the highest severity found, or zero.
func (r *Report) Worst() rules.Severity {
	if len(r.Findings) == 0 {
		return 0
	}
	return r.Findings[0].Severity
}

const (
	maxSessions = 2048
	maxPeople   = 100_000
)

// reviewer is the state of one pass.
type reviewer struct {
	Options
	*settings
	ctx    context.Context
	report Report
	err    error // the first, from Live or from reading the baseline

	groups map[groupKey]*Finding
	acks   acks
	listed int // the "seq"s in all groups

	census              *census
	sawRecords          bool // in the files that were named
	deeds, destinations memory

	sessions  judge.Recent[session]
	people    judge.Recent[person]
	called    describe.Names
	baseline  bool            // there are records from before the window
	off       *entry          // the record that switched recording off, if it lies before the window
	unsettled []*entry        // see checkReload
	matched   map[int64][]int // the user's rules that the latest calls met, by "seq"
}

// Run reviews a log, in memory that does not grow with it.
func Run(ctx context.Context, o Options) (*Report, error) {
	settings, err := compile(o.Config)
	if err != nil {
		return nil, err
	}
	v := &reviewer{Options: o, settings: settings, ctx: ctx, groups: map[groupKey]*Finding{}, census: &census{}}
	v.sessions.Limit, v.people.Limit = maxSessions, maxPeople
	v.deeds.things, v.destinations.things = v.deedOf, destinationsOf
	v.report.Filtered = !o.Filter.IsZero()
	if o.After != nil {
		v.Source.Since = o.After.Time
	}
	for _, ack := range o.EarlierAcks {
		v.takeAck(ack)
	}
	checkWindow := func() error { return v.checkChain(v.Source.Since) }
	for _, step := range []func() error{v.checkFiles, checkWindow, v.scan} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return v.finish()
}

// finish makes the checks that need the whole window, and the report.
func (v *reviewer) finish() (*Report, error) {
	for _, step := range []func() error{v.takeLaterAcks, v.checkInput, v.checkCoverage} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	v.settleReloads()
	v.checkStillOff()
	v.checkFilters()
	v.report.Findings = []*Finding{}
	for _, f := range v.ranked() {
		if f.Ack == nil {
			v.report.Findings = append(v.report.Findings, f)
		} else {
			v.report.Acknowledged = append(v.report.Acknowledged, f)
		}
	}
	return &v.report, v.err
}

func (v *reviewer) fail(err error) { v.err = cmp.Or(v.err, err) }

// ownLog reports whether the state's own log is under review, and not files given by name.
func (v *reviewer) ownLog() bool { return len(v.Source.Paths) == 0 }

func (v *reviewer) scan() error {
	if v.ownLog() {
		// The scan passes over old records, and the last one may be among them.
		end, err := End(v.Source)
		if err != nil {
			return err
		}
		if end != nil {
			end.Standing = v.report.End.Standing
			v.report.End = *end
		}
	}
	scope := judge.Scope{Source: v.Source, Filter: v.Filter}
	scope.Source.Damaged, scope.Source.CaughtUp = v.damaged, v.caughtUp
	scope.Source.After = max(scope.Source.After, v.Recap.Upto)
	v.census.passedOver.Add(v.Recap.Records - int64(len(v.Recap.Heads)))
	if err := v.Recap.replay(func(r *record.Record) error { return v.record(r, judge.Baseline, nil, nil) }); err != nil {
		return err
	}
	if v.After != nil {
		scope.After = record.Some(v.After.Seq)
	}
	return judge.Walk(v.ctx, v.Model, scope, judge.Visitor{
		Baseline: v.census.pick, Prepare: v.matchUserRules, Began: v.began, Record: v.record, Ended: v.ended,
		Pause: v.pauser(),
	})
}

func (v *reviewer) caughtUp() error {
	v.settleOverdueReloads()
	v.checkFilters()
	if v.err != nil || v.Source.CaughtUp == nil {
		return v.err
	}
	return v.Source.CaughtUp()
}

// entry is what a finding is about: an action, or a record that is no part of one.
type entry struct {
	*record.Record             // an action's first
	action         *judge.Case // nil for a record
	inWindow       bool

	args     uint64    // a hash of the action's arguments, or 0 if they cannot be read
	waiting  []flagged // the action's findings, until it is known how it ended and whether the filter passes it
	weighed  bool      // it has a finding that a habit could lower
	reported bool      // its judgement has been flagged
}

func (v *reviewer) host(e *entry) action.Vocabulary { return v.Model.Host(&e.Envelope) }

// entryOf returns an action's entry.
func entryOf(c *judge.Case) *entry {
	e, known := c.Note.(*entry)
	if !known {
		e = &entry{action: c, inWindow: c.InWindow, args: hashArguments(c.Action)}
		c.Note = e
	}
	e.Record = c.First // which moves when the action leaves the reader's buffer
	return e
}

// began passes an action to the checks that need only its call.
func (v *reviewer) began(c *judge.Case) error {
	e := entryOf(c)
	v.checkSenders(e)
	v.checkPace(e)
	v.checkHours(e)
	if v.Live != nil {
		v.checkJudgement(e)
		v.release(e)
	}
	return v.err
}

// ended passes an action to the checks that need to know how it went.
func (v *reviewer) ended(c *judge.Case) error {
	e := entryOf(c)
	if c.Picked {
		v.report.Calls++
	}
	v.checkProgress(e)
	v.checkOutcome(e)
	v.release(e)
	v.learn(e)
	return v.err
}

// record passes a record to the checks of records. C is the action that it is part of, or nil.
func (v *reviewer) record(r *record.Record, zone judge.Zone, c *judge.Case, note any) error {
	e := &entry{Record: r, inWindow: zone == judge.Window}
	if e.inWindow {
		v.report.Records++
	} else {
		v.baseline = true
	}
	v.takeCensus(r)
	v.takeAck(r)
	v.checkRecording(e)
	if c == nil && (zone == judge.Baseline || !v.Model.IsWrapper(&r.Envelope)) {
		v.checkSenders(e)
	}
	if zone == judge.Baseline {
		return v.err
	}
	v.checkReload(e)
	if c == nil {
		v.checkRecord(e)
		v.checkJob(e)
	}
	if matches, _ := note.([]int); len(matches) > 0 {
		v.checkUserRules(e, c, matches)
	}
	return v.err
}

func (v *reviewer) zone() *time.Location { return cmp.Or(v.Config.Timezone.Location, time.Local) }
