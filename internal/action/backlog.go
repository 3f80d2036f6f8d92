package action

import (
	"context"
	"errors"
	"slices"

	"audit-logger/internal/log/record"
)

// maxHeldBytes bounds the last entries that are held whole, where a query says how to shorten them.
const maxHeldBytes = 8 << 20

// latest holds the last entries of a reading.
type latest struct {
	entries []held
	whole   int // how many at the end have not been shortened,
	bytes   int // and their size
}

type held struct {
	Entry
	size int
	// unsure says that earlier records than those read could change it.
	unsure bool
}

// hold adds an entry to the last ones.
func (b *backlog) hold(l *latest, e Entry) {
	h := held{Entry: e.Detach(), size: len(e.Record.Line)}
	if a := e.Action; a != nil {
		unseenCause := a.First.Sealed && a.First.Parent < b.firstSeq
		h.unsure = unseenCause && (a.ResultOnly() || a.Workspace == "" && b.Filter.Target != "")
		h.Action, h.size = new(*a), a.size() // a rehearsal takes back what it has done to an action
	}
	l.entries, l.whole, l.bytes = append(l.entries, h), l.whole+1, l.bytes+h.size
	if len(l.entries) > b.Last.Value {
		l.bytes -= l.entries[0].size
		l.entries[0], l.entries = held{}, l.entries[1:] // or the array would keep its records
		l.whole = min(l.whole, len(l.entries))
	}
	for ; l.bytes > maxHeldBytes && b.Brief != nil; l.whole-- {
		oldest := &l.entries[len(l.entries)-l.whole]
		l.bytes -= oldest.size
		oldest.size = 0
		oldest.Entry = Entry{Record: &record.Record{Envelope: oldest.Record.Envelope}, Brief: b.Brief(oldest.Entry)}
	}
}

// settleForNow takes in what is still open, and leaves the reading able to go on.
func (b *backlog) settleForNow() error {
	b.final = b.settled
	b.final.entries = slices.Clone(b.settled.entries)
	if b.Settling != nil {
		b.Settling()
	}
	return b.reading.rest(func(e Entry) error {
		b.hold(&b.final, e)
		return nil
	})
}

// rest is a backlog's Rest.
func (b *backlog) rest(visit func(Entry) error) error {
	for _, h := range b.final.entries {
		if err := visit(h.Entry); err != nil {
			return err
		}
	}
	return nil
}

// errUnsure ends a reading that began near the end of the log, when a later record refers to what it left out.
var errUnsure = errors.New("the last entries depend on earlier records")

// keepPausing pauses with the last entries, and again after each reading of what the log has gained.
func (b *backlog) keepPausing(ctx context.Context) error {
	wasSure, isSettled := b.sure(), true
	return b.goOn(ctx, func() error {
		if !isSettled {
			if err := b.settleForNow(); err != nil {
				return err
			}
		}
		isSettled = false
		if wasSure && !b.sure() {
			return errUnsure
		}
		return b.Pause(b.rest)
	})
}
