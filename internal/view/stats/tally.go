package stats

import (
	"cmp"
	"slices"
	"time"

	"audit-logger/internal/action"
	"audit-logger/internal/action/describe"
	"audit-logger/internal/log/record"
)

// maxRuns bounds the runs that await their end, and with it their model.
const maxRuns = 50_000

// tally adds up actions and records, in the log's order.
type tally struct {
	Options
	model    *action.Model
	filtered bool

	report  Report
	total   group
	by      []Dimension         // without Target
	groups  []map[string]*group // for each of those
	names   describe.Names
	targets *targets          // nil unless they are asked for
	runs    map[string]*group // by run, until it is known which model's they are; nil unless that is asked for

	cell              []*group // reused by rowsOf
	minute, localHour string   // the last minute seen, in UTC, and its local hour
}

func newTally(m *action.Model, o Options) *tally {
	t := &tally{Options: o, model: m, filtered: !o.Filter.IsZero()}
	for _, d := range slices.Compact(slices.Sorted(slices.Values(o.By))) {
		if d == Target {
			t.targets = newTargets()
			continue
		}
		if d == Model {
			t.runs = map[string]*group{}
		}
		t.by, t.groups = append(t.by, d), append(t.groups, map[string]*group{})
	}
	return t
}

func (t *tally) visitor() action.Visitor {
	v := action.Visitor{Record: t.addRecord, Ended: t.addAction}
	if t.runs != nil {
		// An action may end after its run has.
		v.Began = func(a *action.Action) error {
			a.Note = t.runOf(&a.First.Envelope)
			return nil
		}
	}
	if t.targets != nil || t.Filter.Target != "" {
		v.Prepare = func(_ *record.Record, a *action.Action) any {
			if a != nil && t.Filter.People(&a.First.Envelope) {
				a.Effects() // the action remembers them
			}
			return nil
		}
	}
	return v
}

func (t *tally) addAction(a *action.Action) error {
	if t.filtered && !t.Filter.Action(a) {
		return nil
	}
	if t.filtered {
		t.countRecordsOf(a)
	}
	counts := Row{Calls: 1}
	switch a.Outcome() {
	case record.Blocked:
		counts.Blocked = 1
	case record.Error:
		counts.Errors = 1
	}
	if a.First.Event == record.Command {
		t.addTo(a.First, t.runOf(&a.First.Envelope), &Row{Messages: 1})
	}
	if a.Result == nil {
		counts.NoResult = 1
	}
	ms, timed := duration(a.Result)
	run, _ := a.Note.(*group)
	for _, g := range t.rowsOf(a.First, a.Tool, run) {
		g.add(&counts)
		if timed && counts.Blocked == 0 {
			g.durations.add(ms, 1)
		}
	}
	if t.targets != nil {
		t.targets.add(a.Effects(), &counts)
	}
	return nil
}

// duration returns how many milliseconds a result took, if it says so.
func duration(result *record.Record) (ms int64, known bool) {
	if result == nil {
		return 0, false
	}
	return result.DurationMS.Value, result.DurationMS.Set && result.DurationMS.Value >= 0
}

func (t *tally) addRecord(r *record.Record, a *action.Action, _ any) error {
	if slices.Contains(t.by, Sender) {
		t.names.Hear(r)
	}
	if r.Event == record.LLMEnd && t.runs != nil {
		t.endRun(r)
	}
	// Whether an action's records pass is known only when it ends.
	if t.filtered && (a != nil || t.model.IsWrapper(&r.Envelope) || !t.Filter.Entry(action.Entry{Record: r})) {
		return nil
	}
	t.countRecord(r)
	if a != nil {
		return nil
	}
	switch r.Event {
	case record.UserMessage, record.Command:
		t.addTo(r, t.runOf(&r.Envelope), &Row{Messages: 1})
	case record.RunStart:
		t.addTo(r, t.runOf(&r.Envelope), &Row{Runs: 1})
	case record.LLMEnd:
		t.addTo(r, t.modelRow(r.Model), &Row{
			InputTokens: max(0, r.InputTokens), OutputTokens: max(0, r.OutputTokens), Cost: r.Cost.Value,
			CacheReadTokens: max(0, r.CacheReadTokens), CacheWriteTokens: max(0, r.CacheWriteTokens),
		})
	}
	return nil
}

func (t *tally) addTo(r *record.Record, model *group, counts *Row) {
	for _, g := range t.rowsOf(r, "", model) {
		g.add(counts)
	}
}

func (t *tally) countRecordsOf(a *action.Action) {
	t.countRecord(a.First)
	if a.Approval != nil {
		t.countRecord(a.Approval)
	}
	if a.Result != nil && !a.ResultOnly() {
		t.countRecord(a.Result)
	}
}

func (t *tally) countRecord(r *record.Record) {
	report := &t.report
	report.Records++
	if ts := timestamp(r); ts != "" {
		report.First, report.Last = min(cmp.Or(report.First, ts), ts), max(report.Last, ts)
	}
}

// timestamp returns a record's time as we write it, or "".
func timestamp(r *record.Record) string {
	if r.Sealed {
		return r.TS
	}
	if at := r.Time(); !at.IsZero() {
		return record.Timestamp(at)
	}
	return ""
}

// rowsOf returns the total, and a record's row in each dimension. The slice is good until the next call.
func (t *tally) rowsOf(r *record.Record, tool string, model *group) []*group {
	t.cell = append(t.cell[:0], &t.total)
	for i, d := range t.by {
		if d == Model {
			t.cell = append(t.cell, model.current())
			continue
		}
		g := find(t.groups[i], t.key(d, r, tool))
		if d == Sender {
			g.name = cmp.Or(t.names.Of(r.Channel, r.Sender), g.name)
		}
		t.cell = append(t.cell, g)
	}
	return t.cell
}

func (t *tally) key(d Dimension, r *record.Record, tool string) string {
	switch d {
	case Sender:
		return r.Sender
	case Agent:
		return r.Agent
	case Channel:
		return r.Channel
	case Session:
		return r.Session
	case Day:
		hour := t.hour(timestamp(r))
		return hour[:min(len(hour), len(time.DateOnly))]
	case Hour:
		return t.hour(timestamp(r))
	default:
		return tool
	}
}

// hour returns a "ts" as the local hour. Zones differ by parts of an hour, so it goes by the minute.
func (t *tally) hour(ts string) string {
	minute := ts[:min(len(ts), len("2006-01-02T15:04"))]
	if minute == t.minute {
		return t.localHour
	}
	t.minute, t.localHour = minute, ""
	if at, err := time.Parse(time.RFC3339, ts); err == nil {
		t.localHour = at.In(cmp.Or(t.Location, time.Local)).Format("2006-01-02T15") + ":00"
	}
	return t.localHour
}

// modelRow returns nil unless rows by model are asked for.
func (t *tally) modelRow(name string) *group {
	if t.runs == nil {
		return nil
	}
	return find(t.groups[slices.Index(t.by, Model)], name)
}

// runOf returns where a record counts until its run ends and names the model.
func (t *tally) runOf(e *record.Envelope) *group {
	if t.runs == nil || e.Run == "" {
		return t.modelRow("")
	}
	if len(t.runs) >= maxRuns {
		t.abandonRuns()
	}
	return find(t.runs, e.Run)
}

// endRun gives the run's counts so far to its model. After a fallback the run goes on, with another.
func (t *tally) endRun(end *record.Record) {
	if run := t.runs[end.Run]; run != nil {
		run.mergeInto(t.modelRow(end.Model))
		delete(t.runs, end.Run)
	}
}

// abandonRuns files the runs that have not ended under no model.
func (t *tally) abandonRuns() {
	for _, run := range t.runs {
		run.mergeInto(t.modelRow(""))
	}
	clear(t.runs)
}
