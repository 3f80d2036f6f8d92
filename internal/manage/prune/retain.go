package prune

import (
	"context"
	"errors"
	"slices"
	"time"

	"audit-logger/internal/config"
	"audit-logger/internal/log/keys"
	"audit-logger/internal/log/store"
	"audit-logger/internal/manage/amend"
)

// Retain applies the config's retention, without asking. It needs a writer of
// its own, returns nil at once when nothing is old enough, and may be cut off
// at any point. It refuses a log that does not verify, and keeps what has not been shipped.
//
// A lost key does not stop it, since every record is still as it was signed. The prune admits the change.
func Retain(ctx context.Context, writer *store.Writer, cfg *config.Config) (*Plan, error) {
	if cfg.Retention.Duration == 0 {
		return nil, nil
	}
	files, err := store.List(writer.Home.Logs())
	if err != nil {
		return nil, err
	}
	before := believedTime(files, writer.Now()).Add(-cfg.Retention.Duration)
	keepFrom := before.UTC().Format(time.DateOnly)
	if !slices.ContainsFunc(files, func(f *store.File) bool { return f.FirstDay < keepFrom }) {
		return nil, nil
	}
	editor, err := amend.Open(writer, cfg)
	if errors.Is(err, amend.ErrBusy) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer editor.Close()
	p, err := NewPlan(ctx, editor, before, "retention")
	if damage, refused := errors.AsType[*amend.DamageError](err); refused {
		p, err = planAcrossLostKeys(ctx, editor, before, damage)
	}
	if err != nil {
		return nil, err
	}
	return p, p.Apply(ctx)
}

// planAcrossLostKeys plans with each of the state's own keys named, and counts the days that needed that as damaged.
func planAcrossLostKeys(
	ctx context.Context, editor *amend.Editor, before time.Time, damage *amend.DamageError,
) (*Plan, error) {
	editor.Keys, _ = keys.Dir{Path: editor.Paths.Keys()}.Publics() // the check fails for want of one
	p, err := NewPlan(ctx, editor, before, "retention")
	if err != nil {
		return nil, err
	}
	for _, span := range damage.Report.Spans {
		if span.Damaged && span.LastSeq <= p.LastSeq {
			p.Damaged++
		}
	}
	return p, nil
}
