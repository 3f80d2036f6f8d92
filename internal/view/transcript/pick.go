package transcript

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"audit-logger/internal/action"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

// pickMemory outlasts the time for which a file's passages are held back.
const pickMemory = 72 * time.Hour

// picker finds the turns in which some message, reply or action passes a filter.
// That may show only after a part of the turn has been composed.
type picker struct {
	model  *action.Model
	filter action.Filter
	picked map[turnID]time.Time
}

// read calls see with at least the talk of a source. It looks at actions only if a turn may pass by them alone.
func (p *picker) read(ctx context.Context, source store.Source, see func(*record.Record) error) error {
	if p.filter.Tool == "" && p.filter.Target == "" && p.filter.Grep == "" {
		return store.Select(ctx, source, mayBeTalk, see)
	}
	return p.model.Walk(ctx, source, action.Visitor{
		Began:  p.seeAction, // one without a result may end long after its turn
		Ended:  p.seeAction,
		Record: func(r *record.Record, _ *action.Action, _ any) error { return see(r) },
	})
}

func (p *picker) seeAction(a *action.Action) error {
	if a.First.Run != "" && p.filter.Action(a) {
		p.picked[turnID{run: strings.Clone(a.First.Run)}] = a.First.Time()
	}
	return nil
}

func (p *picker) seeTurn(t *turn, at time.Time) {
	if p.filter.IsZero() {
		return
	}
	passes := func(r *record.Record) bool { return p.filter.Record(p.model, r) }
	if slices.ContainsFunc(t.records, passes) || slices.ContainsFunc(slices.Collect(maps.Values(t.messages)), passes) {
		p.picked[t.id] = at
	}
}

// narrow takes the other turns out of a file's passages.
func (p *picker) narrow(a *addition) {
	if p.filter.IsZero() {
		return
	}
	a.passages = slices.DeleteFunc(a.passages, func(each passage) bool {
		_, picked := p.picked[each.turn]
		return !picked
	})
}

func (p *picker) forgetOld(now time.Time) {
	maps.DeleteFunc(p.picked, func(_ turnID, at time.Time) bool { return now.Sub(at) > pickMemory })
}
