package trace

import (
	"cmp"
	"context"

	"audit-logger/internal/action"
	"audit-logger/internal/action/describe"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

// Entry is a message, an action, or something that befell the recording.
type Entry struct {
	describe.Description
	// Late marks an action that has already been shown without its result.
	Late bool `json:"late,omitempty"`
}

// All is the count that asks Tail for every entry.
const All = -1

// Selection says which entries Tail shows.
type Selection struct {
	Filter action.Filter
	// Errors picks only what failed or was blocked.
	Errors bool
	// Count is how many of the last entries to start with. Unless it is All, standard input must have been spooled.
	Count int
}

// Tail emits the last entries, oldest first, and then new ones if the source follows.
func Tail(ctx context.Context, m *action.Model, s store.Source, pick Selection, emit func(*Entry) error) error {
	var names describe.Names
	query := action.Query{Filter: pick.Filter, Eager: true, Records: func(r *record.Record) bool {
		names.Hear(r)
		return worthALine(r)
	}}
	if pick.Errors {
		query.Accept = describe.Bad
	}
	if pick.Count != All {
		query.Last = record.Some(pick.Count)
		query.Brief = func(e action.Entry) any { return describe.Entry(e) }
	}
	return m.Read(ctx, s, query, func(e action.Entry) error {
		d := describe.Entry(e)
		name := names.Of(d.Channel, d.Sender)
		if pick.Count != All {
			var err error
			if name, err = names.Seek(s, d.Channel, d.Sender); err != nil {
				return err
			}
		}
		d.Name = cmp.Or(d.Name, name)
		return emit(&Entry{Description: d, Late: e.Late})
	})
}

// worthALine leaves out the records that only tie others together.
func worthALine(r *record.Record) bool {
	switch r.Event {
	case record.RunStart, record.RunInput, record.Session, record.Subagent, record.Unknown:
		return false
	case record.LLMEnd:
		return r.Result == record.Error
	}
	return true
}
