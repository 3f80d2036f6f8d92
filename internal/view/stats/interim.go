package stats

import (
	"context"
	"maps"
	"slices"

	"audit-logger/internal/action"
	"audit-logger/internal/log/store"
)

// Touched gives pause the rows of Target, and after them the BlockedTargets. When that returns nil, it reads
// what the log has gained and gives them again. See [action.Pause] for what the caller must see to.
func Touched(ctx context.Context, m *action.Model, s store.Source, f action.Filter, pause func([]Row) error) error {
	t := newTally(m, Options{By: []Dimension{Target}, Filter: f})
	visitor := t.visitor()
	visitor.Pause = func(p action.Pause) error {
		rehearsal := newTally(m, t.Options)
		rehearsal.targets = t.targets.clone()
		if err := p.Rehearse(nil, rehearsal.addAction); err != nil {
			return err
		}
		return pause(slices.Concat(rehearsal.targets.sorted(false), rehearsal.targets.sorted(true)))
	}
	return m.Walk(ctx, s, visitor)
}

func (t *targets) clone() *targets {
	c := &targets{rows: make(map[target]*Row, len(t.rows)), ofKind: maps.Clone(t.ofKind)}
	for key, row := range t.rows {
		c.rows[key] = new(*row)
	}
	return c
}
