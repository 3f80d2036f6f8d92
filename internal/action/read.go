package action

import (
	"context"
	"errors"
	"slices"
	"time"

	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

const (
	// maxQueued and maxQueuedBytes bound what waits behind a call that has no result yet.
	maxQueued      = 4096
	maxQueuedBytes = 8 << 20
	// patience is how long a follower waits for a result before it lets later entries pass.
	patience = time.Second
)

// Entry is an action, or a record that is no part of one.
type Entry struct {
	// Action is nil for a record.
	Action *Action
	// Record is the record, or the action's first.
	Record *record.Record
	// Late marks an action that an eager reading has already given without its result.
	Late bool
	// Provisional marks an entry of a Rest, which the reading will give again.
	Provisional bool
	// Brief, if set, is what the query's Brief made of the entry. There is then no more of it than an envelope.
	Brief any
}

// Detach copies the entry out of the reader's buffer.
func (e Entry) Detach() Entry {
	if e.Action != nil {
		e.Record = e.Action.Detach().First
	} else {
		e.Record = e.Record.Clone()
	}
	return e
}

// Query says which entries to read.
type Query struct {
	Filter Filter
	// Records, if set, picks the other records to give between the actions. Without it there are only actions.
	Records func(*record.Record) bool
	// Sift, if set, leaves out the entries all of whose records lack the same thing, mostly without decoding
	// them. An action may then lack its Workspace, and so the filter's Target rules a sift out.
	Sift Sift
	// Accept, if set, picks among the entries that the filter passes.
	Accept func(Entry) bool
	// Last, if set, starts at that many entries from the end. The source must not be a pipe.
	Last record.Opt[int]
	// Eager has a follower give a slow call at once, and again as Late with its result.
	Eager bool
	// Prepare is as in a Visitor, for each action as its call shows it.
	Prepare func(*Action)
	// Brief, if set, shortens those of the Last entries that are too long to hold.
	Brief func(Entry) any
	// Pause is as in a Visitor. Under Last, all entries are in its Rest.
	Pause func(Rest) error
	// Settling, if set, is called under Last before each round of provisional entries goes to Accept.
	Settling func()
	// Anew, if set, is called under Last whenever the reading starts again, further back.
	Anew func()
}

// Read gives each whole action once, in the order of their first records. Only
// a call that outlasts thousands of others comes where it ends. An entry points
// into the reader's buffer.
func (m *Model) Read(ctx context.Context, source store.Source, q Query, visit func(Entry) error) error {
	if q.Last.Set {
		return m.readLast(ctx, source, q, visit)
	}
	r := m.newReading(source, q, visit)
	finish := r.finish
	if q.Pause != nil {
		finish = func() error { return r.goOn(ctx, func() error { return q.Pause(r.rest) }) }
	}
	return unlessStopped(r.scan(ctx, r.source), finish)
}

// reading puts a walk's actions and records back in order.
type reading struct {
	*walk
	Query
	visit func(Entry) error

	queue       []queued
	queuedBytes int
	copied      int                   // how many at the front of the queue are out of the reader's buffer
	passed      map[*Action]time.Time // open calls that later entries have passed, and since when they wait
	given       map[*Action]bool      // those of them that an eager reading has given
	provisional bool                  // it only rehearses its end
}

type queued struct {
	Entry
	size  int
	since time.Time // when it was first seen to wait
}

func (m *Model) newReading(source store.Source, q Query, visit func(Entry) error) *reading {
	r := &reading{Query: q, visit: visit, passed: map[*Action]time.Time{}, given: map[*Action]bool{}}
	visitor := Visitor{Ended: r.onEnd, Record: r.onRecord}
	if q.Prepare != nil {
		visitor.Prepare = func(_ *record.Record, a *Action) any {
			if a != nil {
				q.Prepare(a)
			}
			return nil
		}
	}
	r.walk = m.newWalk(source, visitor)
	r.only, r.pauses = &r.Filter, q.Pause != nil
	if q.Filter.Target == "" {
		r.sift = q.Sift
	}
	r.held, r.afterChunk = r.onCall, r.detachQueue
	r.source.CaughtUp = func() error {
		if err := r.stopWaiting(time.Now()); err != nil || source.CaughtUp == nil {
			return err
		}
		return source.CaughtUp()
	}
	return r
}

func (r *reading) onCall(a *Action) {
	if r.holdsAction(a) {
		r.queue = append(r.queue, queued{Entry: Entry{Action: a}})
	}
}

func (r *reading) onRecord(rec *record.Record, a *Action, _ any) error {
	if a == nil && r.Records != nil && partOf(rec) != start && partOf(rec) != result && r.Records(rec) {
		r.queue = append(r.queue, queued{Entry: Entry{Record: rec}})
	}
	return r.flush()
}

func (r *reading) onEnd(a *Action) error {
	if _, passed := r.passed[a]; !passed {
		err := r.flush()
		if r.copied > 0 {
			a.Detach() // it may wait in the part of the queue that is not copied again
		}
		return err
	}
	late := r.given[a]
	delete(r.passed, a)
	delete(r.given, a)
	if late && (a.Result == nil || a.First.Decision == record.Deny) {
		return nil // there is nothing new to say
	}
	_, err := r.give(Entry{Action: a, Late: late})
	return err
}

// flush gives the entries at the front of the queue that are whole.
func (r *reading) flush() error {
	for len(r.queue) > 0 {
		head := r.queue[0]
		open := head.Action != nil && head.Action.state != ended && head.Action.state != superseded
		if open && len(r.queue) <= maxQueued && r.queuedBytes <= maxQueuedBytes {
			return nil
		}
		if err := r.advance(); err != nil {
			return err
		}
	}
	return nil
}

// advance takes the first entry off the queue, whole or not.
func (r *reading) advance() error {
	head := r.queue[0]
	r.queue[0], r.queue = queued{}, r.queue[1:]
	r.queuedBytes, r.copied = r.queuedBytes-head.size, max(0, r.copied-1)
	a := head.Action
	switch {
	case a == nil || a.state == ended:
		_, err := r.give(head.Entry)
		return err
	case a.state == superseded:
		return nil
	}
	r.passed[a] = head.since
	if !r.source.Follow && !a.awaited() {
		return r.giveUp(a)
	}
	if r.source.Follow && r.Eager && a.state == begun {
		given, err := r.give(head.Entry)
		r.given[a] = given
		return err
	}
	return nil
}

// stopWaiting is for a follower, to which no further record may come for a long time.
func (r *reading) stopWaiting(now time.Time) error {
	for len(r.queue) > 0 && now.Sub(r.queue[0].since) >= patience {
		if err := errors.Join(r.advance(), r.flush()); err != nil {
			return err
		}
	}
	for _, a := range slices.Clone(r.open) {
		since, passed := r.passed[a]
		if passed && !r.given[a] && !a.awaited() && now.Sub(since) >= 10*patience {
			if err := r.giveUp(a); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *reading) give(e Entry) (given bool, err error) {
	if e.Action != nil && e.Action.lacks != 0 {
		return false, nil
	}
	if e.Action != nil {
		e.Record = e.Action.First
	}
	e.Provisional = r.provisional
	if !r.Filter.Entry(e) || r.Accept != nil && !r.Accept(e) {
		return false, nil
	}
	return true, r.visit(e)
}

// detachQueue copies what still waits out of the reader's buffer.
func (r *reading) detachQueue() {
	now := time.Now()
	for i := r.copied; i < len(r.queue); i++ {
		q := &r.queue[i]
		q.Entry, q.since = q.Detach(), now
		if q.size = len(q.Record.Line); q.Action != nil {
			q.size = q.Action.size()
		}
		r.queuedBytes += q.size
	}
	r.copied = len(r.queue)
}

func (r *reading) finish() error {
	if err := r.pairer.finish(); err != nil {
		return err
	}
	return r.flush()
}
