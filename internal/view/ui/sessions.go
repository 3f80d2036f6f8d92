package ui

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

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
func sessions(r *request) (any, error) {
	all := map[string]*session{}
	newestFirst := func() []*session {
		return slices.SortedFunc(maps.Values(all), func(a, b *session) int {
			return cmp.Or(cmp.Compare(b.Last, a.Last), cmp.Compare(b.seq, a.seq), cmp.Compare(a.Key, b.Key))
		})
	}
	more := false
	err := store.Select(r.ctx, r.source, startsTurn, func(e *record.Record) error {
		if e.Session == "" {
			return nil
		}
		s := all[e.Session]
		if s == nil {
			if len(all) == 100*maxSessions { // every cron run is a session
				for _, old := range newestFirst()[len(all)/2:] {
					delete(all, old.Key)
				}
				more = true
			}
			s = &session{Key: e.Session, People: []string{}}
			all[s.Key] = s
		}
		s.add(e)
		return nil
	})
	list := newestFirst()
	return map[string]any{"sessions": list[:min(len(list), maxSessions)], "more": more || len(list) > maxSessions}, err
}

func (s *session) add(e *record.Record) {
	s.seq, s.Last, s.Channel = e.Seq, max(s.Last, e.TS), cmp.Or(e.Channel, s.Channel)
	if who := describe.Who(&record.Envelope{Sender: e.Sender, Trigger: e.Trigger}); who != "" && len(s.People) < maxPeople && !slices.Contains(s.People, who) {
		s.People = append(s.People, who)
	}
	if e.Event == record.RunStart {
		s.Turns++
	}
	if e.Event != record.RunStart || e.MessageID == "" {
		s.Preview = describe.OneLine(describe.Body(e))
	}
}
