package chat

import (
	"bytes"
	"errors"
	"slices"

	"audit-logger/internal/host"
	"audit-logger/internal/judge/review"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

// routeLife is how far before the log's end a route is looked for. Each digest states it again.
const routeLife = 3 * day

// route is a signed record of where alerts go.
type route struct{ *sealed }

func (r *route) on() bool { return r != nil && r.Action != record.AlertsOff }

// chat returns where alerts go, which is zero if they are off.
func (r *route) chat() host.Chat {
	if !r.on() {
		return host.Chat{}
	}
	return host.Chat{Channel: r.Channel, Account: r.Account, To: r.Str("to")}
}

func (r *route) mark() review.Mark {
	return review.Mark{Log: string(r.line.Log), Seq: r.Seq, Time: r.Time()}
}

// follows tells a later record from a copy of an old one. Either the clock or, after a cut, "seq" may have gone back.
func (r *route) follows(old *route) bool {
	return old == nil || r.TS > old.TS || bytes.Equal(r.line.Log, old.line.Log) && r.Seq > old.Seq
}

// parseRoute returns nil for any other line than an alerts record.
func parseRoute(line []byte) *route {
	if s := parseSealed(line, record.Alerts); s != nil {
		return &route{s}
	}
	return nil
}

// routesAfter returns the signed routes near the log's end that lie after a "seq", oldest first.
func (l *Log) routesAfter(after int64) (routes []*route, err error) {
	source := l.source()
	end, err := review.End(source)
	if end == nil {
		return nil, err
	}
	source.Since = end.Time.Add(-routeLife)
	wanted := func(line []byte) bool {
		seq, _ := record.Peek(line)
		return seq > 0 && seq <= after || bytes.Contains(line, eventField(record.Alerts))
	}
	err = source.Backward(wanted, func(r *record.Record) error {
		if r.Sealed && r.Seq <= after {
			return store.ErrStop
		}
		if found := parseRoute(r.Line); found != nil && l.signed(found.sealed) {
			routes = append(routes, found)
		}
		return nil
	})
	slices.Reverse(routes)
	return routes, err
}

// currentRoute returns the route in force, or nil.
func (l *Log) currentRoute() (*route, error) {
	current := parseRoute([]byte(l.loadState().Route))
	if current != nil && !l.signed(current.sealed) {
		current = nil
	}
	routes, err := l.routesAfter(0)
	for _, r := range routes {
		if r.follows(current) {
			current = r
		}
	}
	return current, err
}

// writeRoute signs a statement of where alerts go, or went.
func (l *Log) writeRoute(action, sender string, chat host.Chat) error {
	if len(chat.To) > record.MaxString {
		return errors.New("this chat's address is too long to record")
	}
	e := &record.Envelope{Event: record.Alerts, Action: action, Sender: sender}
	e.Channel, e.Account = chat.Channel, chat.Account
	e.Add("to", chat.To)
	return l.Writer.Update(func(tx *store.Tx) error { return tx.Append(e, nil) })
}
