package ui

import (
	"slices"
	"strings"

	"audit-logger/internal/action"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

const (
	// linesAround is how many lines a conversation shows on either side of where it opens.
	linesAround = 300
	// maxGaps is how many holes in the log are shown between two lines.
	maxGaps = 5
)

// chat is a stretch of one session, with the work of its subagents.
type chat struct {
	Lines []*line `json:"lines"` // oldest first
	// Earlier and Later say that it goes on.
	Earlier bool `json:"earlier,omitempty"`
	Later   bool `json:"later,omitempty"`

	key     string
	family  map[string]bool // the session and its subagents'
	at      int64           // the "seq" at which it opens, or 0 for its end
	after   int             // how many lines lie past that
	gaps    []*line         // since the last line
	speaker speaker
}

// conversation returns the session "key" around the record "at".
func (s *Server) conversation(r *request) (any, error) {
	c := &chat{Lines: []*line{}, key: r.Get("key"), at: r.number("at")}
	c.speaker = newSpeaker(s.Model)
	err := c.findFamily(r)
	if err != nil {
		return nil, err
	}
	err = s.Model.Walk(r.ctx, r.source, action.Visitor{
		Keep: c.mayHold(),
		Began: func(a *action.Action) error {
			if c.family[a.First.Session] {
				step := &line{row: c.speaker.row(a.First, a)}
				a.Note = step
				c.add(step)
			}
			return nil
		},
		Ended: func(a *action.Action) error {
			if step, ours := a.Note.(*line); ours && r.filter.Action(a) {
				step.row, step.Role = c.speaker.row(a.First, a), byTool
			}
			if messages.holds(action.Entry{Record: a.First}) {
				c.speaker.heard(a.First)
			}
			return nil
		},
		Record: func(each *record.Record, a *action.Action, _ any) error {
			if a == nil && !s.Model.IsWrapper(&each.Envelope) {
				c.addRecord(each, &r.filter)
			}
			return nil
		},
	})
	if !c.Later {
		c.Lines = append(c.Lines, c.gaps...)
	}
	c.Lines = withoutEchoes(c.Lines)
	return c, err
}

// findFamily notes the sessions that were spawned from this one, and from those.
func (c *chat) findFamily(r *request) error {
	c.family = map[string]bool{c.key: c.key != ""}
	isSpawn := func(line []byte) bool {
		l, err := record.Split(line)
		return err == nil && string(l.Event) == record.Subagent
	}
	return store.Select(r.ctx, r.source, isSpawn, func(spawn *record.Record) error {
		if c.family[spawn.Session] && spawn.ChildSession != "" {
			c.family[strings.Clone(spawn.ChildSession)] = true
		}
		return nil
	})
}

var gapEvents = []string{record.Gap, record.Recording, record.Recovery}

// mayHold returns a quick test for the lines that the conversation is made of.
func (c *chat) mayHold() func(line []byte) bool {
	const mostSearched = 8
	if len(c.family) > mostSearched {
		return nil
	}
	var tests []func([]byte) bool
	for key := range c.family {
		tests = append(tests, action.Mentions(key))
	}
	return func(line []byte) bool {
		l, err := record.Split(line)
		if err != nil || slices.Contains(gapEvents, string(l.Event)) {
			return true
		}
		return slices.ContainsFunc(tests, func(mentions func([]byte) bool) bool { return mentions(l.Envelope) })
	}
}

func (c *chat) addRecord(r *record.Record, filter *action.Filter) {
	switch {
	case slices.Contains(gapEvents, r.Event):
		if len(c.Lines) > 0 && len(c.gaps) < maxGaps {
			c.gaps = append(c.gaps, &line{row: c.speaker.row(r, nil), Role: byGap})
		}
	case c.family[r.Session]:
		said := c.speaker.line(r)
		if said == nil || !filter.Entry(action.Entry{Record: r}) {
			return
		}
		c.add(said)
	}
}

// add keeps a line if it is near enough to where the conversation opens.
func (c *chat) add(l *line) {
	l.Subagent = l.Session != c.key
	if c.at > 0 && l.Seq > c.at {
		c.after++
	}
	if c.after > linesAround {
		c.Later = true
		return
	}
	c.Lines, c.gaps = append(append(c.Lines, c.gaps...), l), nil
	if extra := len(c.Lines) - c.after - linesAround; extra > 0 {
		c.Lines, c.Earlier = slices.Delete(c.Lines, 0, extra), true
	}
}
