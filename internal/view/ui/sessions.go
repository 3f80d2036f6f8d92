package ui

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"audit-logger/internal/action"
	"audit-logger/internal/action/describe"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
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
	all, err := s.kept(r, "sessions", s.allSessions)
	if err != nil {
		return nil, err
	}
	list := all.(sessionList)
	list.Part = r.partOf(len(list.Sessions))
	list.Sessions = append([]*session{}, list.Sessions[list.Part.From:list.Part.To]...)
	return list, nil
}

func (s *Server) allSessions(r *request) (any, error) {
	all := map[string]*session{}
	newestFirst := func() []*session {
		return slices.SortedFunc(maps.Values(all), func(a, b *session) int {
			return cmp.Or(cmp.Compare(b.Last, a.Last), cmp.Compare(b.seq, a.seq), cmp.Compare(a.Key, b.Key))
		})
	}
	cut := false
	var names describe.Names
	err := s.readSessions(r, func(e *record.Record) error {
		names.Hear(e)
		if e.Session == "" {
			return nil
		}
		if all[e.Session] == nil {
			if len(all) == maxSessions {
				for _, old := range newestFirst()[len(all)/2:] {
					delete(all, old.Key)
				}
				cut = true
			}
			all[e.Session] = newSession(s.Model, e)
		}
		all[e.Session].add(s.Model, e)
		return nil
	})
	for _, each := range all {
		for i, id := range each.People {
			each.People[i] = describe.Named(id, names.Of(each.Channel, id))
		}
	}
	return sessionList{Sessions: newestFirst(), Cut: cut}, err
}

// readSessions visits the records that put a session on the list. With a filter, anything that passes does.
func (s *Server) readSessions(r *request, visit func(*record.Record) error) error {
	if r.filter.IsZero() {
		return store.Select(r.ctx, r.source, startsTurn, visit)
	}
	query := action.Query{Filter: r.filter, Records: everyRecord}
	return s.Model.Read(r.ctx, r.source, query, func(e action.Entry) error { return visit(e.Record) })
}

func newSession(m *action.Model, first *record.Record) *session {
	s := &session{Key: first.Session, People: []string{}}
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
	s.seq, s.Last, s.Channel = e.Seq, max(s.Last, e.TS), cmp.Or(e.Channel, s.Channel)
	if at, known := slices.BinarySearch(s.People, e.Sender); !known && e.Sender != "" {
		s.People = slices.Insert(s.People, at, e.Sender)
	}
	if e.Event == record.RunStart || e.Run != "" && e.Run != s.run {
		s.Turns, s.run = s.Turns+1, e.Run
	}
	hasOtherWords := e.Event == record.RunStart && s.Preview != "" &&
		(e.Parent > 0 || m.Host(&e.Envelope).Occasion(&e.Envelope) != action.Occasion{})
	if !hasOtherWords {
		s.Preview = cmp.Or(describe.OneLine(describe.Whole(m, e)), s.Preview)
	}
}
