package ui

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"audit-logger/internal/action"
	"audit-logger/internal/action/describe"
)

// quarter is the step of the overview's times. Every zone's hours and days are made of whole ones,
// so the browser can add them up in its own.
const quarter = 15 * time.Minute

// figures count the rows of each kind.
type figures struct {
	// From is where a quarter starts, in milliseconds since 1970.
	From     int64   `json:"from,omitempty"`
	Calls    int64   `json:"calls,omitempty"`
	Errors   int64   `json:"errors,omitempty"`
	Blocked  int64   `json:"blocked,omitempty"`
	Messages int64   `json:"messages,omitempty"`
	Runs     int64   `json:"runs,omitempty"`
	Tokens   int64   `json:"tokens,omitempty"`
	Cost     float64 `json:"cost,omitempty"`
}

func (f *figures) add(e action.Entry) {
	count := func(n *int64, k kind) {
		if k.holds(e) {
			*n++
		}
	}
	count(&f.Calls, actions)
	count(&f.Errors, failed)
	count(&f.Blocked, blocked)
	count(&f.Messages, messages)
	count(&f.Runs, turns)
	if r := e.Record; answers.holds(e) {
		f.Tokens += max(0, r.InputTokens) + max(0, r.OutputTokens)
		f.Cost += r.Cost.Value
	}
}

// count is how many rows have a key.
type count struct {
	Key string `json:"key"`
	N   int    `json:"n"`
	// Label is a person's id with their name.
	Label string `json:"label,omitempty"`
}

// counter counts rows by a key.
type counter map[string]*count

func (c counter) add(key string) {
	if c[key] == nil {
		key = strings.Clone(key) // it may point into a reader's buffer
		c[key] = &count{Key: key}
	}
	c[key].N++
}

// ranked returns the counts, the greatest first.
func (c counter) ranked() []*count {
	all := slices.AppendSeq([]*count{}, maps.Values(c))
	slices.SortFunc(all, func(a, b *count) int { return cmp.Or(cmp.Compare(b.N, a.N), cmp.Compare(a.Key, b.Key)) })
	return all
}

type summary struct {
	Rows     int64      `json:"rows"`
	Total    figures    `json:"total"`
	Quarters []*figures `json:"quarters"`
	// Tools and People count actions. One that several people had a part in counts for each.
	Tools  []*count `json:"tools"`
	People []*count `json:"people"`
}

func (s *Server) overview(r *request) (any, error) {
	sum := summary{Quarters: []*figures{}}
	quarters, tools, people := map[int64]*figures{}, counter{}, counter{}
	var names describe.Names
	query := action.Query{Filter: r.filter, Records: everyRecord}
	err := s.Model.Read(r.ctx, r.source, query, func(e action.Entry) error {
		names.Hear(e.Record)
		sum.Rows++
		sum.Total.add(e)
		if at := e.Record.Time(); !at.IsZero() {
			from := at.Truncate(quarter).UnixMilli()
			if quarters[from] == nil {
				quarters[from] = &figures{From: from}
				sum.Quarters = append(sum.Quarters, quarters[from])
			}
			quarters[from].add(e)
		}
		if e.Action == nil {
			return nil
		}
		tools.add(toolOf(e.Action))
		ids := peopleOf(&e.Record.Envelope)
		if len(ids) == 0 {
			people.add("")
		}
		for _, id := range ids {
			people.add(id)
			if person := people[id]; person.Label == "" || person.Label == id {
				person.Label = describe.Named(person.Key, names.Of(e.Record.Channel, id))
			}
		}
		return nil
	})
	sum.Tools, sum.People = tools.ranked(), people.ranked()
	return sum, err
}
