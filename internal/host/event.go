package host

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"audit-logger/internal/log/record"
	"audit-logger/internal/plain"
)

// MaxEvent is the most bytes in an event.
const MaxEvent = 64 << 20

// Event is a host's event, as the draft of a record. Parse takes from an event
// what it says itself. Resolve adds what only the log knows: its cause, its
// sender, and whether it repeats a record.
type Event struct {
	record.Envelope
	Content record.Content
	// Repair says what had to be changed to make the event storable.
	Repair string
	// Echo says that Content is best encoded after Resolve, as for the second hook of a pair,
	// which seldom gives a record.
	Echo bool
	// Retold marks a result in the form in which a host may report it a second time.
	Retold bool
	// Personal says that Content.Params is about a person, and is kept only where conversation text is.
	Personal bool
	// Earlier, if set, returns the other records that the event gives. They are written before its own.
	Earlier func(History) []*Event
	// Resolver, if set, is what Resolve does.
	Resolver func(History) (existing int64, write bool)

	host Host
	wide []byte // the event, if it had to be narrowed
}

// Parse reads one event of a host. If the event is Narrowed, it may keep raw.
func Parse(h Host, raw []byte) (*Event, error) {
	raw = bytes.TrimSpace(bytes.TrimPrefix(raw, []byte("\ufeff")))
	if len(raw) == 0 {
		return nil, errors.New("the event is empty: send one JSON object")
	}
	if bytes.IndexByte(raw[:min(len(raw), 4)], 0) >= 0 {
		return nil, errors.New("the event is in UTF-16: send it as UTF-8")
	}
	e := &Event{host: h}
	if err := e.read(e.repair(raw)); err != nil {
		return nil, err
	}
	return e, nil
}

func (e *Event) read(raw []byte) error {
	value, err := record.Unmarshal(raw)
	if err != nil {
		// The library's message quotes the input, which may hold a secret.
		return errors.New("the event is not valid JSON: send one JSON object")
	}
	top, ok := value.(map[string]any)
	if !ok {
		return fmt.Errorf("the event is %s, not a JSON object", kindOf(value))
	}
	return e.host.Read(e, top)
}

// Oversized returns the record of an event over MaxEvent, from what its start reveals.
func Oversized(h Host, start []byte, size int64) *Event {
	hook, tool, id := h.Identify(start)
	e := &Event{host: h}
	e.Event, e.Action, e.Tool = record.Gap, "oversized", strings.ToValidUTF8(tool, "")
	e.Add("hook", plain.Line(hook))
	e.Add("bytes", size)
	_ = e.SetID(id) // without an id it is still recorded
	return e
}

// MayBeCall reports whether the event is a tool call, or an oversized event of a tool.
func (e *Event) MayBeCall() bool {
	return e.Event == record.ToolCall || e.Event == record.Gap && e.Tool != ""
}

// FindString returns the first string member of a name, at any depth, in JSON that may be cut short.
func FindString(start []byte, name string) string {
	_, rest, _ := bytes.Cut(start, []byte(`"`+name+`":`))
	rest = bytes.TrimLeft(rest, " ")
	return record.String(rest[:max(0, record.ValueEnd(rest, 0))])
}

// SetID gives the event the id by which it is known if it is sent again.
func (e *Event) SetID(id string) error {
	if len(id) > 128 || strings.ContainsFunc(id, func(r rune) bool { return r < ' ' || r > '~' }) {
		return errors.New(`"id" must be at most 128 printable ASCII characters`)
	}
	e.ID = id
	return nil
}

// Resolve completes the draft from the log. If write is false no record is
// due, and existing is the one that already stands for the event, or 0.
func (e *Event) Resolve(h History) (existing int64, write bool) {
	if e.Resolver == nil {
		return 0, true
	}
	return e.Resolver(h)
}

// Skip says that the event needs no record.
func (e *Event) Skip() {
	e.Echo = true
	e.Resolver = func(History) (int64, bool) { return 0, false }
}

// Narrowed reports whether Content.Params may differ from WholeParams.
func (e *Event) Narrowed() bool { return e.wide != nil }

// WholeParams returns a call's arguments with nothing narrowed, or false if they hold over a million values.
func (e *Event) WholeParams() (params any, ok bool) {
	if e.wide == nil {
		return e.Content.Params, true
	}
	if tooWide(e.wide, maxJudged) {
		return nil, false
	}
	whole := &Event{host: e.host}
	err := whole.read(e.wide)
	return whole.Content.Params, err == nil
}
