package ui

import (
	"cmp"
	"errors"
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
	filter  action.Filter
	paused  bool
	copies  map[*line]*line // in a clone, its own line for each of the original's
}

// errNewKin ends the reading of a conversation that has gained a subagent, whose earlier lines it has passed over.
var errNewKin = errors.New("a session was spawned")

// conversation reads the session "key" around the record "at".
func (s *Server) conversation(r *request) (any, error) {
	for {
		c := &chat{key: r.Get("key"), at: r.number("at"), filter: r.filter, speaker: newSpeaker(s.Model)}
		if err := c.findFamily(r); err != nil {
			return nil, err
		}
		err := s.Model.Walk(r.ctx, r.source, action.Visitor{
			Keep: c.mayHold(), Began: c.began, Ended: c.ended, Record: c.record,
			Pause: func(p action.Pause) error {
				shown := c.clone()
				if err := p.Rehearse(shown.began, shown.ended); err != nil {
					return err
				}
				c.paused = true
				return r.pause(shown.finish())
			},
		})
		if !errors.Is(err, errNewKin) {
			return nil, err
		}
	}
}

func (c *chat) began(a *action.Action) error {
	if c.family[a.First.Session] {
		step := &line{row: c.speaker.row(a.First, a)}
		a.Note = step
		c.add(step)
	}
	return nil
}

func (c *chat) ended(a *action.Action) error {
	if step, ours := a.Note.(*line); ours && c.filter.Action(a) {
		step = cmp.Or(c.copies[step], step)
		step.row, step.Role = c.speaker.row(a.First, a), byTool
	}
	if messages.holds(action.Entry{Record: a.First}) {
		c.speaker.heard(a.First)
	}
	return nil
}

func (c *chat) record(r *record.Record, a *action.Action, _ any) error {
	if c.paused && c.isNewKin(r) {
		return errNewKin
	}
	if a == nil && !c.speaker.model.IsWrapper(&r.Envelope) {
		c.addRecord(r)
	}
	return nil
}

// clone returns a chat with lines of its own.
func (c *chat) clone() *chat {
	shown := new(*c)
	shown.Lines, shown.gaps, shown.copies = make([]*line, len(c.Lines)), slices.Clone(c.gaps), map[*line]*line{}
	for i, l := range c.Lines {
		shown.Lines[i] = new(*l)
		shown.copies[l] = shown.Lines[i]
	}
	return shown
}

// finish returns what the page is given, and is for a clone.
func (c *chat) finish() *chat {
	if !c.Later {
		c.Lines = append(c.Lines, c.gaps...)
	}
	return &chat{Lines: withoutEchoes(c.Lines), Earlier: c.Earlier, Later: c.Later}
}

func (c *chat) isNewKin(r *record.Record) bool {
	return r.Event == record.Subagent && c.family[r.Session] && r.ChildSession != "" && !c.family[r.ChildSession]
}

// findFamily notes the sessions that were spawned from this one, and from those.
func (c *chat) findFamily(r *request) error {
	c.family = map[string]bool{c.key: c.key != ""}
	isSpawn := func(line []byte) bool {
		l, err := record.Split(line)
		return err == nil && string(l.Event) == record.Subagent
	}
	return store.Select(r.ctx, r.source, isSpawn, func(spawn *record.Record) error {
		if c.isNewKin(spawn) {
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

func (c *chat) addRecord(r *record.Record) {
	switch {
	case slices.Contains(gapEvents, r.Event):
		if len(c.Lines) > 0 && len(c.gaps) < maxGaps {
			c.gaps = append(c.gaps, &line{row: c.speaker.row(r, nil), Role: byGap})
		}
	case c.family[r.Session]:
		said := c.speaker.line(r)
		if said == nil || !c.filter.Entry(action.Entry{Record: r}) {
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
