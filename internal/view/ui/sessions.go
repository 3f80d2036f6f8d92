package ui

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"

	"audit-logger/internal/action"
	"audit-logger/internal/action/describe"
	"audit-logger/internal/log/record"
)

// maxSessions bounds memory: every run of a schedule is a session.
const maxSessions = 20_000

type session struct {
	Key     string   `json:"key"`
	Channel string   `json:"channel,omitempty"`
	People  []string `json:"people"`
	// Kind is "internal" or "scheduled" for a session that no person talks in.
	Kind    string `json:"kind,omitempty"`
	Turns   int    `json:"turns"`
	Last    string `json:"last"`
	Preview string `json:"preview,omitempty"`

	seq int64
	run string // the last that was counted
}

// startsTurn passes the lines that can name a session first: messages, runs, and calls outside a run.
func startsTurn(line []byte) bool {
	l, err := record.Split(line)
	switch string(l.Event) {
	case record.UserMessage, record.Command, record.RunStart:
		return true
	case record.ToolCall:
		return !bytes.Contains(l.Fields(), []byte(`,"run":"`))
	}
	return err != nil
}

type sessionList struct {
	Sessions []*session `json:"sessions"`
	Part     part       `json:"part"`
	// Cut says that there were too many to list them all.
	Cut bool `json:"cut,omitempty"`
}

// sessions lists the sessions, those that were active last first.
func (s *Server) sessions(r *request) (any, error) {
	all, err := s.kept(r, "sessions", s.readSessions)
	if err != nil {
		return nil, err
	}
	list := all.(sessionList)
	list.Part = r.partOf(len(list.Sessions))
	list.Sessions = append([]*session{}, list.Sessions[list.Part.From:list.Part.To]...)
	return list, nil
}

// readSessions goes through the records that put a session on the list. With a filter, anything that passes does.
func (s *Server) readSessions(r *request) (any, error) {
	settled := &roster{model: s.Model, sessions: map[string]*session{}, names: &describe.Names{}}
	if r.filter.IsZero() {
		return nil, s.Model.Walk(r.ctx, r.source, action.Visitor{
			Keep: startsTurn,
			Pair: func(*record.Record) bool { return false },
			Record: func(each *record.Record, _ *action.Action, _ any) error {
				return settled.add(action.Entry{Record: each})
			},
			Pause: func(action.Pause) error { return r.pause(settled.clone().list()) },
		})
	}
	query := action.Query{Filter: r.filter, Records: everyRecord, Pause: func(rest action.Rest) error {
		all := settled.clone()
		if err := rest(all.add); err != nil {
			return err
		}
		return r.pause(all.list())
	}}
	return nil, s.Model.Read(r.ctx, r.source, query, settled.add)
}

// roster is the list of sessions while it is being made.
type roster struct {
	model    *action.Model
	sessions map[string]*session
	cut      bool
	names    *describe.Names // shared with a clone, which hears nothing that this will not
}

func (r *roster) add(e action.Entry) error {
	r.names.Hear(e.Record)
	if e.Record.Session == "" {
		return nil
	}
	known := r.sessions[e.Record.Session]
	if known == nil {
		r.makeRoom()
		known = newSession(r.model, e.Record)
		r.sessions[known.Key] = known
	}
	known.add(r.model, e.Record)
	return nil
}

func (r *roster) makeRoom() {
	if len(r.sessions) < maxSessions {
		return
	}
	for _, old := range r.newestFirst()[maxSessions/2:] {
		delete(r.sessions, old.Key)
	}
	r.cut = true
}

func (r *roster) newestFirst() []*session {
	return slices.SortedFunc(maps.Values(r.sessions), func(a, b *session) int {
		return cmp.Or(cmp.Compare(b.Last, a.Last), cmp.Compare(b.seq, a.seq), cmp.Compare(a.Key, b.Key))
	})
}

func (r *roster) clone() *roster {
	c := new(*r)
	c.sessions = make(map[string]*session, len(r.sessions))
	for key, each := range r.sessions {
		c.sessions[key] = new(*each)
		c.sessions[key].People = slices.Clone(each.People)
	}
	return c
}

// list puts names after the ids, and so is for a clone.
func (r *roster) list() sessionList {
	for _, each := range r.sessions {
		for i, id := range each.People {
			each.People[i] = describe.Named(id, r.names.Of(each.Channel, id))
		}
	}
	return sessionList{Sessions: r.newestFirst(), Cut: r.cut}
}

func newSession(m *action.Model, first *record.Record) *session {
	s := &session{Key: strings.Clone(first.Session), People: []string{}}
	// A conversation may have scheduled turns, so only its key says what it is.
	switch occasion := m.Host(&first.Envelope).Occasion(&record.Envelope{Session: first.Session}); {
	case occasion.Internal:
		s.Kind = "internal"
	case occasion.Scheduled:
		s.Kind = "scheduled"
	}
	return s
}

func (s *session) add(m *action.Model, e *record.Record) {
	// A record's strings are copied, or each would keep its whole envelope.
	s.seq, s.Last, s.Channel = e.Seq, strings.Clone(max(s.Last, e.TS)), strings.Clone(cmp.Or(e.Channel, s.Channel))
	if at, known := slices.BinarySearch(s.People, e.Sender); !known && e.Sender != "" {
		s.People = slices.Insert(s.People, at, strings.Clone(e.Sender))
	}
	if e.Event == record.RunStart || e.Run != "" && e.Run != s.run {
		s.Turns, s.run = s.Turns+1, strings.Clone(e.Run)
	}
	hasOtherWords := e.Event == record.RunStart && s.Preview != "" &&
		(e.Parent > 0 || m.Host(&e.Envelope).Occasion(&e.Envelope) != action.Occasion{})
	if !hasOtherWords {
		s.Preview = cmp.Or(describe.OneLine(describe.Whole(m, e)), s.Preview)
	}
}
