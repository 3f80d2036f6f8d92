package record

import "strings"

// Strings yields the strings that are set: those of MapStrings, and "ts", "event" and "id".
func (e *Envelope) Strings(yield func(string) bool) {
	more := yield(e.TS) && yield(e.Event) && yield(e.ID)
	for _, name := range fieldOrder {
		if s, ok := e.field(name).(*string); ok && *s != "" && more {
			more = yield(*s)
		}
	}
	for _, fact := range e.Facts {
		if s, ok := fact.Value.(string); ok && more {
			more = yield(s)
		}
	}
}

// Detach moves the strings to one allocation of their own. Those of a
// decoded event are parts of its text, and would keep all of that alive.
func (e *Envelope) Detach() {
	size := 0
	for s := range e.Strings {
		size += len(s)
	}
	var text strings.Builder
	text.Grow(size)
	move := func(s string) string {
		text.WriteString(s)
		return text.String()[text.Len()-len(s):]
	}
	e.TS, e.ID = move(e.TS), move(e.ID)
	e.MapStrings(move)
}
