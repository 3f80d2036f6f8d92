package action

import (
	"context"
	"errors"
	"slices"
	"time"

	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

// maxSuffix and maxSuffixBytes bound the end of the log that is held in memory. Longer ends are streamed.
const (
	maxSuffix      = 4096
	maxSuffixBytes = 8 << 20
)

// backlog is a reading that keeps only its last entries.
type backlog struct {
	*reading
	settled latest
	final   latest // with what is still open
	newest  record.Envelope
}

// readLast reads ever longer ends of the log, until one holds enough entries.
// So its cost does not grow with the log, and there is still one way to pair.
func (m *Model) readLast(ctx context.Context, source store.Source, q Query, visit func(Entry) error) error {
	b, err := m.fromSuffix(source, q)
	if b == nil && err == nil {
		b, err = m.fromStream(ctx, source, q)
	}
	if err != nil {
		return err
	}
	if q.Pause == nil {
		return unlessStopped(b.deliver(ctx, visit), b.finish)
	}
	err = b.keepPausing(ctx)
	if errors.Is(err, errUnsure) {
		return m.readLast(ctx, source, q, visit)
	}
	return unlessStopped(err, b.finish)
}

func (m *Model) newBacklog(source store.Source, q Query) *backlog {
	if q.Anew != nil {
		q.Anew()
	}
	b := &backlog{}
	b.reading = m.newReading(source, q, func(e Entry) error {
		b.hold(&b.settled, e)
		return nil
	})
	return b
}

// settle takes in what is still open at the end of what has been read.
func (b *backlog) settle() error {
	if b.Pause != nil {
		return b.settleForNow()
	}
	defer func() { b.final = b.settled }()
	if b.source.Follow {
		return b.stopWaiting(time.Now().Add(patience))
	}
	return b.finish()
}

// fromSuffix returns nil if no end of the log of a fair size will do.
func (m *Model) fromSuffix(source store.Source, q Query) (found *backlog, err error) {
	var suffix []step // newest first
	size, tryAt, whole := 0, 8*q.Last.Value+32, true
	back := m.newWalk(source, Visitor{}).source
	reportDamage := holdDamage(&back)
	err = back.Backward(nil, func(r *record.Record) error {
		suffix, size = append(suffix, step{Record: *r.Clone()}), size+len(r.Line)
		full := len(suffix) >= maxSuffix || size >= maxSuffixBytes
		if len(suffix) < tryAt && !full {
			return nil
		}
		tryAt *= 8
		b, err := m.fromSteps(source, q, suffix)
		if err == nil && b.sure() {
			found = b
		}
		if whole = found == nil && !full; err == nil && !whole {
			return store.ErrStop
		}
		return err
	})
	if err == nil && whole {
		found, err = m.fromSteps(source, q, suffix)
	}
	if found != nil {
		reportDamage()
	}
	return found, err
}

// holdDamage keeps a source's damaged lines back until report is called, as the same lines may be read again.
func holdDamage(source *store.Source) (report func()) {
	var held []func()
	if damaged := source.Damaged; damaged != nil {
		source.Damaged = func(place store.Place, err error) { held = append(held, func() { damaged(place, err) }) }
	}
	return func() {
		for _, report := range held {
			report()
		}
	}
}

func (m *Model) fromSteps(source store.Source, q Query, newestFirst []step) (*backlog, error) {
	b, steps := m.newBacklog(source, q), slices.Clone(newestFirst)
	if len(steps) > 0 {
		b.newest = steps[0].Envelope
	}
	if at := slices.IndexFunc(steps, func(s step) bool { return s.Sealed }); at >= 0 {
		b.last = bookmarkOf(steps[at].Line)
	}
	slices.Reverse(steps)
	b.prepare(steps)
	if err := b.addAll(steps); err != nil {
		return nil, err
	}
	return b, b.settle()
}

// sure reports whether earlier records could not change the entries.
func (b *backlog) sure() bool {
	if len(b.final.entries) < b.Last.Value || b.guessed {
		return false
	}
	return !slices.ContainsFunc(b.final.entries, func(h held) bool { return h.unsure })
}

// fromStream tries the ends of the log that are a small part of it, and then all of it.
func (m *Model) fromStream(ctx context.Context, source store.Source, q Query) (*backlog, error) {
	last, err := source.Last()
	if err != nil {
		return nil, err
	}
	inOrder := last != nil && len(source.Paths) == 0 // files that the user named need not be
	for reach := int64(4 * maxSuffix); inOrder && reach <= last.Seq/8; reach *= 4 {
		b := m.newBacklog(source, q)
		end := b.source
		end.After, end.Progress = max(end.After, last.Seq-reach), nil
		reportDamage := holdDamage(&end)
		if err := b.read(ctx, end); err != nil {
			return nil, err
		}
		if b.sure() {
			reportDamage()
			return b, nil
		}
	}
	b := m.newBacklog(source, q)
	return b, b.read(ctx, b.source)
}

// read takes in what a source holds now.
func (b *backlog) read(ctx context.Context, past store.Source) error {
	saw := b.saw
	b.saw = func(s *step) error {
		b.newest.Seq, b.newest.TS = s.Seq, s.TS
		return saw(s)
	}
	past.Follow = false
	if err := b.scan(ctx, past); err != nil {
		return err
	}
	return b.settle()
}

// deliver gives the entries, and for a follower those that come after them.
func (b *backlog) deliver(ctx context.Context, visit func(Entry) error) error {
	b.visit = visit
	if err := b.rest(visit); err != nil || !b.source.Follow {
		return err
	}
	b.Keep = func(line []byte) bool {
		seq, _ := record.Peek(line)
		return seq > 0 // a line without one has been read already
	}
	return b.scan(ctx, b.source.Onward(b.newest.Seq, b.newest.Time()))
}
