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

func (c counter) clone() counter {
	copies := make(counter, len(c))
	for key, each := range c {
		copies[key] = new(*each)
	}
	return copies
}

// ranked returns the counts, the greatest first.
func (c counter) ranked() []*count {
	all := slices.AppendSeq([]*count{}, maps.Values(c))
	slices.SortFunc(all, func(a, b *count) int { return cmp.Or(cmp.Compare(b.N, a.N), cmp.Compare(a.Key, b.Key)) })
	return all
}

type summary struct {
	Rows     int64     `json:"rows"`
	Total    figures   `json:"total"`
	Quarters []figures `json:"quarters"`
	// Tools and People count actions. One that several people had a part in counts for each.
	Tools  []*count `json:"tools"`
	People []*count `json:"people"`
}

func (s *Server) overview(r *request) (any, error) { return s.kept(r, "overview", s.readOverview) }

func (s *Server) readOverview(r *request) (any, error) {
	settled := &tally{quarterAt: map[int64]int{}, tools: counter{}, people: counter{}, channels: map[string]string{}}
	settled.names = &describe.Names{}
	query := action.Query{Filter: r.filter, Records: everyRecord, Pause: func(rest action.Rest) error {
		all := settled.clone()
		if err := rest(all.add); err != nil {
			return err
		}
		return r.pause(all.summary())
	}}
	return nil, s.Model.Read(r.ctx, r.source, query, settled.add)
}

// tally is a summary while it is being added up.
type tally struct {
	rows          int64
	total         figures
	quarters      []figures
	quarterAt     map[int64]int // by From
	tools, people counter
	channels      map[string]string // in which each person last acted
	names         *describe.Names   // shared with a clone, which hears nothing that this will not
}

func (t *tally) add(e action.Entry) error {
	t.names.Hear(e.Record)
	t.rows++
	t.total.add(e)
	if at := e.Record.Time(); !at.IsZero() {
		t.quarterOf(at).add(e)
	}
	if e.Action == nil {
		return nil
	}
	t.tools.add(toolOf(e.Action))
	ids := peopleOf(&e.Record.Envelope)
	if len(ids) == 0 {
		t.people.add("")
	}
	for _, id := range ids {
		t.people.add(id)
		if channel := e.Record.Channel; channel != "" && channel != t.channels[id] {
			t.channels[strings.Clone(id)] = strings.Clone(channel)
		}
	}
	return nil
}

func (t *tally) quarterOf(at time.Time) *figures {
	from := at.Truncate(quarter).UnixMilli()
	i, known := t.quarterAt[from]
	if !known {
		i = len(t.quarters)
		t.quarters, t.quarterAt[from] = append(t.quarters, figures{From: from}), i
	}
	return &t.quarters[i]
}

func (t *tally) clone() *tally {
	c := new(*t)
	c.quarters, c.quarterAt = append([]figures{}, t.quarters...), maps.Clone(t.quarterAt)
	c.tools, c.people, c.channels = t.tools.clone(), t.people.clone(), maps.Clone(t.channels)
	return c
}

func (t *tally) summary() summary {
	people := t.people.ranked()
	for _, person := range people {
		person.Label = describe.Named(person.Key, t.names.Of(t.channels[person.Key], person.Key))
	}
	return summary{Rows: t.rows, Total: t.total, Quarters: t.quarters, Tools: t.tools.ranked(), People: people}
}
