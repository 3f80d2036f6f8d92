package chat

import (
	"bytes"
	"context"
	"time"

	"audit-logger/internal/judge/review"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

// options returns a review that reads the log only from the file of a day on, so that it costs
// the same however old the log is. What was acknowledged for good before that day still holds.
func (w *watcher) options(ctx context.Context, from time.Time) (review.Options, error) {
	o := review.Options{Model: w.Model, Source: w.source(), Config: w.config.Review}
	files, err := store.List(o.Source.Dir)
	if err != nil {
		return o, err
	}
	if at := firstFrom(files, from); at >= 0 {
		o.Source.After = min(files[at].First-1, w.Mark.Seq)
	}
	err = w.collectAcks(ctx, o.Source.After)
	for _, line := range w.Acks {
		if ack := parseSealed([]byte(line), record.Ack); ack != nil && ack.Seq <= o.Source.After && w.signed(ack) {
			o.EarlierAcks = append(o.EarlierAcks, ack.Record)
		}
	}
	return o, err
}

// collectAcks keeps the lasting acknowledgements up to a "seq". No record is read for that twice.
func (w *watcher) collectAcks(ctx context.Context, upTo int64) error {
	if upTo <= w.AcksRead {
		return nil
	}
	source := w.source()
	source.After = w.AcksRead
	isAck := func(line []byte) bool { return bytes.Contains(line, eventField(record.Ack)) }
	var found []string
	err := store.Select(ctx, source, isAck, func(r *record.Record) error {
		if r.Seq <= upTo && review.OutlastsItsFinding(r) {
			found = append(found, string(r.Line))
		}
		return nil
	})
	if err == nil {
		w.Acks, w.AcksRead = append(w.Acks, found...), upTo
		w.save()
	}
	return err
}
