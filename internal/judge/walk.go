package judge

import (
	"context"
	"sync/atomic"
	"time"

	"audit-logger/internal/action"
	"audit-logger/internal/action/describe"
	"audit-logger/internal/judge/provenance"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

// Actions are judged from before a window's start. A day gives what its conversations have read.
// A month gives what outlives them: demands that were written down, downloads and habits.
const (
	briefLead = provenance.Lifetime
	// FullLead is how much of the log before a window is read for its content.
	FullLead = 31 * 24 * time.Hour
)

// Zone says what a record is read for.
type Zone uint8

// The zones, in the order of time.
const (
	Baseline Zone = iota // only because the visitor asked for it
	Lead                 // for the history
	Window
)

// Scope says which actions a reader is to speak of. Their history does not depend on it.
type Scope struct {
	// Source is the log. Its Since and Until bound the window.
	Source store.Source
	// After, if set, starts the window after this "seq", whatever the times. Since is then about that record's.
	After  record.Opt[int64]
	Filter action.Filter
	// Brief takes only the last day as history, for a reader that cannot wait for a month's.
	Brief bool
}

// Visitor hears of a log's records, and of its actions once they are judged.
// What it is given points into the reader's buffer.
type Visitor struct {
	// Baseline, if set, picks the lines to read from before the lead. It runs on several goroutines.
	Baseline func(line []byte) bool
	// Prepare, if set, works on each record of the window, on several goroutines. The note goes to Record.
	Prepare func(*record.Record) (note any)
	// Unjudged spares the work of finding anything, for a reader that needs only the actions.
	Unjudged bool

	// Began and Ended hear of each action of the lead and the window: at its call, and when no more is to come of it.
	Began, Ended func(*Case) error
	// Record hears of each record, with the action that it is part of, or nil. It comes between those two.
	Record func(r *record.Record, zone Zone, c *Case, note any) error
	// Pause is as in an [action.Visitor].
	Pause func(Pause) error
}

// Walk judges the actions of a log in order. Those that end as Picked are the
// ones that [action.Model.Read] gives under the same filter and times.
func Walk(ctx context.Context, model *action.Model, scope Scope, visitor Visitor) error {
	return New(model).walk(ctx, scope, visitor)
}

func (j *Judge) walk(ctx context.Context, scope Scope, visitor Visitor) error {
	w := &walk{Scope: scope, visitor: visitor, judge: j}
	source := scope.Source
	if !source.Since.IsZero() {
		w.since, _ = source.Bounds()
		w.leadStart = source.Since.Add(-FullLead)
		if scope.Brief || visitor.Unjudged {
			w.leadStart = source.Since.Add(-briefLead)
		}
		w.lead = record.Timestamp(w.leadStart)
	}
	source.Since = w.leadStart
	if visitor.Baseline != nil || scope.After.Set {
		source.Since = time.Time{}
	}
	return j.model.Walk(ctx, source, action.Visitor{
		Keep: w.keep, Pair: w.pair, Prepare: w.prepare, Began: w.began, Record: w.record, Ended: w.ended,
		Pause: w.pauser(),
	})
}

type walk struct {
	Scope
	visitor     Visitor
	judge       *Judge
	since, lead string // as "ts": where the window starts, and the lead before it
	leadStart   time.Time
	firstSeq    int64 // of the records that were paired
	rehearsing  bool  // see Pause
	// workspace is that of the latest run to be prepared, and so most likely that of the next action.
	workspace atomic.Pointer[string]
	// outsideCalls holds the "seq" of the latest calls to be prepared whose results will be outside content.
	outsideCalls [256]atomic.Int64
}

// prepared is the note of a record that was split into words ahead of its turn.
type prepared struct {
	words words
	note  any // the visitor's
}

// words is a record's text as provenance takes it in.
type words struct {
	prompt  *provenance.Utterance
	outside *provenance.Reading
}

func (w *walk) zoneAt(seq int64, ts string) Zone {
	switch {
	case w.After.Set && seq > w.After.Value, !w.After.Set && ts >= w.since:
		return Window
	case ts >= w.lead:
		return Lead
	}
	return Baseline
}

func (w *walk) zoneOf(r *record.Record) Zone { return w.zoneAt(r.Seq, TimeOf(r)) }

// TimeOf returns a record's time in the form of "ts", which an older logger's may not have. It is "" if there is none.
func TimeOf(r *record.Record) string {
	if r.Sealed {
		return r.TS
	}
	if t := r.Time(); !t.IsZero() {
		return record.Timestamp(t)
	}
	return ""
}

func (w *walk) keep(line []byte) bool {
	if w.lead == "" {
		return true
	}
	seq, ts := record.Peek(line)
	if seq == 0 || w.zoneAt(seq, string(ts)) != Baseline {
		return true
	}
	return w.visitor.Baseline != nil && w.visitor.Baseline(line)
}

func (w *walk) pair(r *record.Record) bool { return w.zoneOf(r) != Baseline }

func (w *walk) prepare(r *record.Record, a *action.Action) any {
	if r.Event == record.RunStart {
		w.workspace.Store(new(r.Str("workspace")))
	}
	if a != nil && !w.judge.model.IsWrapper(&r.Envelope) {
		w.examineAhead(a)
	}
	var note any
	if w.visitor.Prepare != nil && w.zoneOf(r) == Window {
		note = w.visitor.Prepare(r)
	}
	if ahead := w.splitAhead(r); ahead != (words{}) {
		return &prepared{ahead, note}
	}
	return note
}

// splitAhead splits the text that the judge is likely to need. What it misses is split in its turn.
func (w *walk) splitAhead(r *record.Record) (ahead words) {
	switch {
	case w.visitor.Unjudged:
	case r.Event == record.RunStart, r.Event == record.RunInput:
		ahead.prompt = provenance.Hear(r.Text())
	case r.Event == record.ToolResult && r.Parent > 0 && w.slotOf(r.Parent).Load() == r.Parent:
		ahead.outside = w.judge.readingOf(r, describe.Body(r))
	}
	return ahead
}

func (w *walk) slotOf(seq int64) *atomic.Int64 {
	return &w.outsideCalls[uint64(seq)%uint64(len(w.outsideCalls))]
}

// examineAhead judges an action before the pairing has found its workspace, by a guess that began checks.
func (w *walk) examineAhead(a *action.Action) {
	stated := a.Workspace
	if guess := w.workspace.Load(); stated == "" && guess != nil && a.First.Run != "" {
		a.Workspace = *guess
	}
	w.open(a)
	if !w.visitor.Unjudged && a.Outside() {
		w.slotOf(a.First.Seq).Store(a.First.Seq)
	}
	a.Workspace = stated
}

// open makes an action's case.
func (w *walk) open(a *action.Action) *Case {
	c := &Case{Action: a, workspace: a.Workspace}
	if !w.visitor.Unjudged {
		c.examine()
	}
	a.Note = c
	return c
}

func (w *walk) began(a *action.Action) error {
	c, _ := a.Note.(*Case)
	if c == nil || c.workspace != a.Workspace {
		c = w.open(a)
	}
	c.InWindow = w.zoneOf(a.First) == Window && !w.calledEarlier(a)
	c.Picked = c.InWindow && w.Filter.Action(a)
	if w.visitor.Unjudged {
		return w.visitor.Began(c)
	}
	w.judge.Weigh(c)
	if !a.First.Stopped() && !w.rehearsing {
		w.judge.Started(c)
	}
	return w.visitor.Began(c)
}

// calledEarlier reports a result that stands alone only because its call lies before the lead.
func (w *walk) calledEarlier(a *action.Action) bool {
	r := a.First
	if !a.ResultOnly() || w.lead == "" || w.firstSeq > 0 && r.Parent >= w.firstSeq {
		return false
	}
	called := r.Time().Add(-time.Duration(r.DurationMS.Value) * time.Millisecond)
	return called.Before(w.leadStart)
}

func (w *walk) record(r *record.Record, a *action.Action, note any) error {
	zone := w.zoneOf(r)
	if zone != Baseline && w.firstSeq == 0 {
		w.firstSeq = r.Seq
	}
	var ahead words
	if p, isPrepared := note.(*prepared); isPrepared {
		ahead, note = p.words, p.note
	}
	if a != nil {
		c := a.Note.(*Case)
		c.reading = ahead.outside
		return w.visitor.Record(r, zone, c, note)
	}
	if zone != Baseline && !w.visitor.Unjudged {
		w.judge.hear(r, ahead.prompt)
	}
	return w.visitor.Record(r, zone, nil, note)
}

func (w *walk) ended(a *action.Action) error {
	c := a.Note.(*Case)
	c.Picked = c.InWindow && w.Filter.Action(a)
	if !w.visitor.Unjudged {
		w.judge.Ended(c)
	}
	return w.visitor.Ended(c)
}
