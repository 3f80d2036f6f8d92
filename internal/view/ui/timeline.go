package ui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"audit-logger/internal/action"
	"audit-logger/internal/action/describe"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

// searchTime ends a filter that never would.
const searchTime = 30 * time.Second

type row struct {
	describe.Description
	// Action says that the row is a whole action.
	Action bool `json:"action,omitempty"`
}

// newRow describes an entry. Its Who has the sender's name after their id.
func newRow(e action.Entry, names *describe.Names) row {
	names.Hear(e.Record)
	r := rowOf(e)
	r.Who, r.Name = describe.Named(r.Who, names.Of(r.Channel, r.Sender)), ""
	return r
}

func rowOf(e action.Entry) row {
	if r, shortened := e.Brief.(row); shortened {
		return r
	}
	return row{Description: describe.Entry(e), Action: e.Action != nil}
}

type page struct {
	Rows []row `json:"rows"` // newest first
	// Next is where the older rows start, if there are any.
	Next *cursor `json:"next,omitempty"`
	missed
}

// cursor is a place among the rows that stays put while the log grows. Times would not do: records can be late.
type cursor struct {
	Before int64 `json:"before,omitempty"`
	// Skip passes over rows of an older logger, which have no "seq".
	Skip int `json:"skip,omitempty"`
}

// timeline returns the newest actions and other records that the request picks.
func (s *Server) timeline(r *request) (any, error) {
	name := "timeline?" + r.Encode()
	var occurrences []int64
	if r.Has("finding") {
		var err error
		if occurrences, err = s.occurrences(r); err != nil {
			return nil, err
		}
		name += fmt.Sprint(" ", len(occurrences)) // an earlier row may have become one
	}
	return s.kept(r, name, func(r *request) (any, error) { return s.readTimeline(r, occurrences) })
}

func (s *Server) readTimeline(r *request, occurrences []int64) (final any, err error) {
	ctx, cancel := context.WithCancel(r.ctx)
	defer cancel()
	deadline := time.AfterFunc(searchTime, cancel)
	defer deadline.Stop()
	search, err := newSearch(ctx, r)
	if err != nil {
		return nil, badRequest{err}
	}
	from := cursor{Before: r.number("before"), Skip: int(min(max(r.number("skip"), 0), 1<<30))}
	picks := picker(r, occurrences)
	query := action.Query{
		Filter:  r.filter,
		Records: everyRecord,
		Accept: func(e action.Entry) bool {
			return (from.Before == 0 || e.Record.Seq < from.Before) && picks(e) && search.matches(e)
		},
		Last:     record.Some(from.Skip + r.limit() + 1),
		Brief:    func(e action.Entry) any { return rowOf(e) },
		Settling: search.settling,
		Anew:     search.anew,
	}
	switch {
	case r.Has("effect"): // that needs the workspace
	case occurrences != nil:
		query.Sift = func(_ []byte, parts *record.Line) action.Lacks {
			return lacksUnless(isAmong(occurrences, parts.Seq))
		}
	default:
		query.Sift = search.sift()
	}
	query.Pause = func(rest action.Rest) error {
		p, err := newPage(r, from, rest)
		if !deadline.Stop() || err != nil {
			return cmp.Or(err, context.Canceled) // a filter that was stopped has missed rows
		}
		p.missed = search.missed()
		if search.readsClock {
			final = p
			return store.ErrStop
		}
		defer deadline.Reset(searchTime)
		return r.pause(p)
	}
	err = s.Model.Read(ctx, r.source, query, nil)
	if ctx.Err() != nil {
		return nil, badRequest{errors.New("the search took over 30 seconds: choose a shorter time, or a simpler filter")}
	}
	return final, err
}

// newPage makes a page of the last entries before a cursor.
func newPage(r *request, from cursor, entries action.Rest) (page, error) {
	rows, names := []row{}, &describe.Names{}
	if err := names.Recall(r.source); err != nil {
		return page{}, err
	}
	err := entries(func(e action.Entry) error {
		rows = append(rows, newRow(e, names))
		return nil
	})
	slices.Reverse(rows)
	p := page{Rows: rows[min(from.Skip, len(rows)):]}
	if len(p.Rows) > r.limit() {
		p.Next = from.past(p.Rows)
		p.Rows = p.Rows[:r.limit()]
	}
	return p, err
}

// past returns the cursor at the last of the rows that were read from c.
func (c cursor) past(rows []row) *cursor {
	shown, next := rows[:len(rows)-1], rows[len(rows)-1]
	if next.Seq > 0 {
		// One of the two may be a long call, which comes where it ends.
		return &cursor{Before: max(next.Seq+1, shown[len(shown)-1].Seq)}
	}
	for _, each := range shown {
		if each.Seq == 0 {
			c.Skip++
		}
	}
	return &cursor{Before: 1, Skip: c.Skip}
}

// picker returns the test for the rows behind a number on another page.
// Its parameters match exactly, and hold besides the filter that the number was counted under.
func picker(r *request, occurrences []int64) func(action.Entry) bool {
	show, named, by := kind(r.Get("show")), r.Get("named"), r.Get("by")
	effect, on := action.Kind(r.Get("effect")), r.Get("on")
	isOccurrence := func(each *record.Record) bool { return isAmong(occurrences, each.Seq) }
	return func(e action.Entry) bool {
		return show.holds(e) &&
			(named == "" || e.Action != nil && toolOf(e.Action) == named) &&
			(by == "" || slices.Contains(peopleOf(&e.Record.Envelope), by)) &&
			(effect == "" || touches(e.Action, effect, on)) &&
			(occurrences == nil || slices.ContainsFunc(recordsOf(e), isOccurrence))
	}
}

func isAmong(sorted []int64, seq int64) bool {
	_, found := slices.BinarySearch(sorted, seq)
	return found
}

// recordsOf returns an entry's records, oldest first.
func recordsOf(e action.Entry) []*record.Record {
	if e.Action == nil || e.Action.ResultOnly() {
		return []*record.Record{e.Record}
	}
	all := []*record.Record{e.Action.First, e.Action.Approval, e.Action.Result}
	return slices.DeleteFunc(all, func(r *record.Record) bool { return r == nil })
}
