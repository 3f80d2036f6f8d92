package ui

import (
	"context"
	"errors"
	"slices"
	"time"

	"audit-logger/internal/action"
	"audit-logger/internal/action/describe"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
	"audit-logger/internal/view/trace"
)

const (
	defaultRows = 100
	maxRows     = 2000
	// searchTime ends a filter that never would.
	searchTime = 30 * time.Second
)

type row struct {
	describe.Description
	// Text is the whole of what was said, for a conversation.
	Text      string `json:"text,omitempty"`
	MessageID string `json:"message_id,omitempty"`
	// Action says that the row is a whole action.
	Action bool `json:"action,omitempty"`
}

type page struct {
	Rows []row `json:"rows"` // newest first
	More bool  `json:"more"`
	// Head is the newest "seq" that was looked at. A live view asks for what comes after it.
	Head int64 `json:"head"`
	// Failed counts the records on which the jq filter gave an error.
	Failed  int    `json:"failed,omitempty"`
	Failure string `json:"failure,omitempty"`
}

// timeline returns the newest actions and other records that pass the filter, "q", "jq" and "show".
func (s *Server) timeline(r *request) (any, error) {
	ctx, cancel := context.WithTimeout(r.ctx, searchTime)
	defer cancel()
	search, err := newSearch(ctx, r)
	if err != nil {
		return nil, badRequest{err}
	}
	after, source := r.number("after"), r.source
	p := page{Rows: []row{}, Head: after}
	last, err := source.Last()
	if err != nil {
		return nil, err
	}
	if last != nil {
		p.Head = max(after, last.Seq)
	}
	if after > 0 && p.Head == after {
		return p, nil
	}
	if source, err = shortlyBefore(source, after); err != nil {
		return nil, err
	}
	limit := int(min(max(r.number("limit"), defaultRows), maxRows))
	show := r.Get("show")
	query := action.Query{
		Filter:  r.filter,
		Records: func(*record.Record) bool { return true },
		Accept: func(e action.Entry) bool {
			return (after == 0 || newestSeq(e) > after) && shows(show, r.filter.Session, e) && search.matches(e)
		},
	}
	if after == 0 {
		query.Last = record.Some(limit + 1)
	}
	err = s.Model.Read(ctx, source, query, func(e action.Entry) error {
		p.Rows = append(p.Rows, newRow(e, show == "conversation"))
		if len(p.Rows) > limit {
			p.Rows, p.More = p.Rows[1:], true
		}
		return nil
	})
	if ctx.Err() != nil {
		return nil, badRequest{errors.New("the search took over 30 seconds: choose a shorter time, or a simpler filter")}
	}
	slices.Reverse(p.Rows)
	p.Failed, p.Failure = search.failed, search.failure
	return p, err
}

func newRow(e action.Entry, withText bool) row {
	item := row{Description: describe.Entry(e), MessageID: e.Record.MessageID, Action: e.Action != nil}
	if withText {
		item.Text = e.Record.Text()
	}
	return item
}

// shortlyBefore narrows a source to what follows a "seq", and the calls that may still have been open then.
func shortlyBefore(source store.Source, seq int64) (store.Source, error) {
	from, narrowed := seq-store.WindowSize, source
	if from <= 0 {
		return source, nil
	}
	err := source.Backward(func(line []byte) bool {
		at, _ := record.Peek(line)
		return at <= from
	}, func(r *record.Record) error {
		narrowed = source.Onward(from, r.Time())
		return store.ErrStop
	})
	return narrowed, err
}

// recordsOf returns an entry's records, oldest first.
func recordsOf(e action.Entry) []*record.Record {
	if e.Action == nil || e.Action.ResultOnly() {
		return []*record.Record{e.Record}
	}
	all := []*record.Record{e.Action.First, e.Action.Approval, e.Action.Result}
	return slices.DeleteFunc(all, func(r *record.Record) bool { return r == nil })
}

func newestSeq(e action.Entry) int64 {
	records := recordsOf(e)
	return records[len(records)-1].Seq
}

func shows(show, session string, e action.Entry) bool {
	switch event := e.Record.Event; show {
	case "tools":
		return e.Action != nil
	case "messages":
		return event == record.UserMessage || event == record.Command || event == record.AssistantResponse
	case "problems":
		return describe.Bad(e)
	case "conversation":
		return session == "" || e.Record.Session == session // not those whose keys only hold this one
	}
	return true
}

// detail returns one record and its causal tree.
func (s *Server) detail(r *request) (any, error) {
	if r.number("seq") < 1 {
		return nil, badRequest{errors.New("seq must be a record's number")}
	}
	found, _, err := trace.Find(r.ctx, s.Model, r.source, r.Get("seq"), nil)
	if errors.Is(err, trace.ErrNotFound) {
		return nil, badRequest{err}
	} else if err != nil {
		return nil, err
	}
	tree, err := trace.Why(r.ctx, s.Model, r.source, found[0], trace.Options{})
	return map[string]any{"line": string(found[0].Line), "tree": tree}, err
}
