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

const (
	maxSessions = 200
	maxPeople   = 6
)

type session struct {
	Key     string   `json:"key"`
	Channel string   `json:"channel,omitempty"`
	People  []string `json:"people"`
	Turns   int      `json:"turns"`
	Last    string   `json:"last"`
	Preview string   `json:"preview,omitempty"`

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

// sessions lists the sessions that were active last.
func (s *Server) sessions(r *request) (any, error) {
	all := map[string]*session{}
	newestFirst := func() []*session {
		return slices.SortedFunc(maps.Values(all), func(a, b *session) int {
			return cmp.Or(cmp.Compare(b.Last, a.Last), cmp.Compare(b.seq, a.seq), cmp.Compare(a.Key, b.Key))
		})
	}
	more := false
	err := s.readSessions(r, func(e *record.Record) error {
		if e.Session == "" {
			return nil
		}
		if all[e.Session] == nil {
			if len(all) == 100*maxSessions { // every cron run is a session
				for _, old := range newestFirst()[len(all)/2:] {
					delete(all, old.Key)
				}
				more = true
			}
			all[e.Session] = &session{Key: e.Session, People: []string{}}
		}
		all[e.Session].add(s.Model, e)
		return nil
	})
	list := newestFirst()
	return map[string]any{"sessions": list[:min(len(list), maxSessions)], "more": more || len(list) > maxSessions}, err
}

// readSessions visits the records that put a session on the list. With a filter, anything that passes does.
func (s *Server) readSessions(r *request, visit func(*record.Record) error) error {
	if r.filter.IsZero() {
		return store.Select(r.ctx, r.source, startsTurn, visit)
	}
	query := action.Query{Filter: r.filter, Records: func(*record.Record) bool { return true }}
	return s.Model.Read(r.ctx, r.source, query, func(e action.Entry) error { return visit(e.Record) })
}

func (s *session) add(m *action.Model, e *record.Record) {
	s.seq, s.Last, s.Channel = e.Seq, max(s.Last, e.TS), cmp.Or(e.Channel, s.Channel)
	who := describe.Who(&record.Envelope{Sender: e.Sender, Trigger: e.Trigger})
	if who != "" && len(s.People) < maxPeople && !slices.Contains(s.People, who) {
		s.People = append(s.People, who)
	}
	if e.Event == record.RunStart || e.Run != "" && e.Run != s.run {
		s.Turns, s.run = s.Turns+1, e.Run
	}
	if e.Event != record.RunStart || e.MessageID == "" {
		s.Preview = describe.OneLine(describe.Whole(m, e))
	}
}
