package trace

import (
	"context"
	"time"

	"audit-logger/internal/judge"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

// findSteering asks the judge which outside content steered the action that a record is part of.
// The judge sees every session, so this is not for a tree that hides some.
func (b *builder) findSteering(ctx context.Context, s store.Source, target *record.Record) error {
	a := b.model.Alone(target)
	if target.Seq == 0 || a == nil {
		return nil
	}
	s.Since = target.Time()
	s.Until = s.Since.Add(time.Millisecond)
	pass := func(*judge.Case) error { return nil }
	return judge.Walk(ctx, b.model, judge.Scope{Source: s, Brief: judge.Examine(a).IsSlight()}, judge.Visitor{
		Began: pass,
		Ended: pass,
		Record: func(r *record.Record, _ judge.Zone, c *judge.Case, _ any) error {
			if r.Seq == target.Seq && c != nil {
				b.tree.Steering = c.SteeredBy()
			}
			return stopIf(r.Seq == target.Seq)
		},
	})
}
