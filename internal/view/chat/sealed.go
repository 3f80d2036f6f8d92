package chat

import (
	"bytes"
	"slices"

	"audit-logger/internal/log/keys"
	"audit-logger/internal/log/record"
)

// sealed is a record that decides something here, and so counts only with its signature.
type sealed struct {
	*record.Record
	line record.Line
}

// eventField is what a line holds if it may be of an event.
func eventField(event string) []byte { return []byte(`,"event":"` + event + `"`) }

// parseSealed returns nil unless the line is a sealed record of the event.
func parseSealed(line []byte, event string) *sealed {
	s := &sealed{Record: &record.Record{}}
	line = bytes.Clone(line)
	var err error
	s.line, err = record.Split(line)
	if err != nil || s.Decode(line) != nil || s.Event != event {
		return nil
	}
	return s
}

// signed reports whether one of the state's own keys signed a record, as it is.
func (l *Log) signed(s *sealed) bool {
	publics, _ := keys.Dir{Path: l.Paths.Keys()}.Publics() // a key that cannot be read vouches for nothing
	signedIt := func(p keys.Public) bool { return s.line.SignedBy(p.Key) }
	return s.line.ContentMatches() && slices.ContainsFunc(publics, signedIt)
}
