package action

import (
	"context"
	"slices"
	"time"

	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

// maxSuffix and maxSuffixBytes bound the end of the log that is tried before all of it is read.
const (
	maxSuffix      = 16_384
	maxSuffixBytes = 24 << 20
)

// backlog is a reading that keeps only its last entries.
type backlog struct {
	*reading
	entries []Entry
	newest  record.Envelope
}

// readLast reads ever longer ends of the log, until one holds enough entries.
// So its cost does not grow with the log, and there is still one way to pair.
func (m *Model) readLast(ctx context.Context, source store.Source, q Query, visit func(Entry) error) error {
	b, err := m.fromSuffix(source, q)
	if b == nil && err == nil {
		b, err = m.fromWhole(ctx, source, q)
	}
	if err != nil {
		return err
	}
	return unlessStopped(b.deliver(ctx, visit), b.finish)
}

func (m *Model) newBacklog(source store.Source, q Query) *backlog {
	b := &backlog{}
	b.reading = m.newReading(source, q, func(e Entry) error {
		b.entries = append(b.entries, e.Detach())
		b.entries = b.entries[max(0, len(b.entries)-q.Last.Value):]
		return nil
	})
	return b
}

// settle takes in what is still open at the end of what has been read.
func (b *backlog) settle() error {
	if b.source.Follow {
		return b.stopWaiting(time.Now().Add(patience))
	}
	return b.finish()
}

// fromSuffix returns nil if no end of the log of a fair size will do.
func (m *Model) fromSuffix(source store.Source, q Query) (found *backlog, err error) {
	var suffix []step // newest first
	var damage []func()
	size, tryAt, whole := 0, 8*q.Last.Value+32, true
	back := m.newWalk(source, Visitor{}).source
	if source.Damaged != nil {
		back.Damaged = func(place store.Place, err error) { damage = append(damage, func() { source.Damaged(place, err) }) }
	}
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
		for _, report := range damage {
			report()
		}
	}
	return found, err
}

func (m *Model) fromSteps(source store.Source, q Query, newestFirst []step) (*backlog, error) {
	b, steps := m.newBacklog(source, q), slices.Clone(newestFirst)
	if len(steps) > 0 {
		b.newest = steps[0].Envelope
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
	if len(b.entries) < b.Last.Value || b.guessed {
		return false
	}
	return !slices.ContainsFunc(b.entries, func(e Entry) bool {
		a := e.Action
		unseenCause := a != nil && a.First.Sealed && a.First.Parent < b.firstSeq
		return unseenCause && (a.ResultOnly() || a.Workspace == "" && b.Filter.Target != "")
	})
}

func (m *Model) fromWhole(ctx context.Context, source store.Source, q Query) (*backlog, error) {
	b := m.newBacklog(source, q)
	saw := b.saw
	b.saw = func(s *step) error {
		b.newest.Seq, b.newest.TS = s.Seq, s.TS
		return saw(s)
	}
	past := b.source
	past.Follow = false
	if err := b.scan(ctx, past); err != nil {
		return nil, err
	}
	return b, b.settle()
}

// deliver gives the entries, and for a follower those that come after them.
func (b *backlog) deliver(ctx context.Context, visit func(Entry) error) error {
	b.visit = visit
	for _, e := range b.entries {
		if err := visit(e); err != nil {
			return err
		}
	}
	if !b.source.Follow {
		return nil
	}
	b.Keep = func(line []byte) bool {
		seq, _ := record.Peek(line)
		return seq > 0 // a line without one has been read already
	}
	return b.scan(ctx, b.source.Onward(b.newest.Seq, b.newest.Time()))
}
