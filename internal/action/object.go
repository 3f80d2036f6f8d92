package action

import (
	"strconv"

	"audit-logger/internal/log/record"
)

// AppendJSON appends the action as the object that filters see: docs/reference/actions.md lists its fields.
// If wanted is not nil, only the fields that it accepts are worked out.
func (a *Action) AppendJSON(b []byte, wanted func(field string) bool) []byte {
	o := object{text: append(b, '{'), wanted: wanted}
	first := a.First
	o.number("seq", positive(first.Seq))
	o.string("ts", first.TS)
	if o.wants("tool") {
		o.text = record.AppendString(o.name("tool"), a.Tool)
	}
	o.string("origin", a.origin())
	o.string("app", first.Str("app"))
	o.boolean(record.UnsignedFact, record.Opt[bool]{Value: true, Set: first.Unsigned()})
	o.string("sender", first.Sender)
	o.boolean("owner", first.Owner)
	o.string("also_from", first.AlsoFrom)
	o.string("session", first.Session)
	o.string("agent", first.Agent)
	o.string("channel", first.Channel)
	o.string("account", first.Account)
	o.string("run", first.Run)
	o.string("call", first.Call)
	o.string("trigger", first.Trigger)
	o.string("job", first.Job)
	o.string("workspace", a.Workspace)
	o.string("decision", first.Decision)
	o.string("rule", first.Rule)
	o.string("reason", first.Reason)
	if a.Approval != nil {
		o.string("approval", a.Approval.Action)
	}
	o.string("result", a.Outcome())
	if a.Result != nil {
		o.number("exit_code", a.Result.ExitCode)
		o.number("duration_ms", a.Result.DurationMS)
		o.number("result_seq", positive(a.Result.Seq))
	}
	a.appendContent(&o)
	return append(o.text, '}')
}

// appendContent adds the fields that take work.
func (a *Action) appendContent(o *object) {
	if o.wants("withheld") && (isUnreadable(a.First) || isUnreadable(a.Result)) {
		o.boolean("withheld", record.Some(true))
	}
	if o.wants("params") {
		o.json("params", a.paramsJSON())
	}
	if o.wants("output") {
		o.string("output", a.Output())
	}
	if o.wants("error") && a.Result != nil {
		o.string("error", a.Result.ErrorText())
	}
	if o.wants("outside") && a.Outside() {
		o.boolean("outside", record.Some(true))
	}
	if o.wants("effects") {
		effects, _ := record.Marshal(append([]Effect{}, a.Effects()...)) // strings always encode
		o.json("effects", effects)
	}
}

// origin names what ran a shell command that is no tool call.
func (a *Action) origin() string {
	switch a.First.Event {
	case record.Command:
		return "chat"
	case record.Cron:
		return "schedule"
	}
	return ""
}

func isUnreadable(r *record.Record) bool { return r != nil && (r.Withheld || r.Encrypted()) }

// paramsJSON returns Params as valid JSON, as stored where it can, or nil.
func (a *Action) paramsJSON() []byte {
	from := a.Arguments()
	stored := from.Raw("params")
	if stored != nil && record.CheckedEnd(stored, 0) != len(stored) {
		return record.AppendString(nil, string(stored)) // damaged: shown as the text that it is
	}
	if stored != nil && !a.host.IsWrapper(from.Tool) {
		return stored
	}
	if a.Params() == nil {
		return nil
	}
	encoded, _ := record.Marshal(a.Params()) // it was decoded from JSON
	return encoded
}

func positive(n int64) record.Opt[int64] { return record.Opt[int64]{Value: n, Set: n > 0} }

// object is a JSON object being written. It leaves out absent and unwanted fields.
type object struct {
	text   []byte
	wanted func(field string) bool
	begun  bool
}

func (o *object) wants(field string) bool { return o.wanted == nil || o.wanted(field) }

// name returns the text, ready for a field's value.
func (o *object) name(field string) []byte {
	if o.begun {
		o.text = append(o.text, ',')
	}
	o.begun = true
	return append(record.AppendString(o.text, field), ':')
}

func (o *object) string(field, value string) {
	if value != "" && o.wants(field) {
		o.text = record.AppendString(o.name(field), value)
	}
}

func (o *object) number(field string, value record.Opt[int64]) {
	if value.Set && o.wants(field) {
		o.text = strconv.AppendInt(o.name(field), value.Value, 10)
	}
}

func (o *object) boolean(field string, value record.Opt[bool]) {
	if value.Set && o.wants(field) {
		o.text = strconv.AppendBool(o.name(field), value.Value)
	}
}

func (o *object) json(field string, value []byte) {
	if value != nil {
		o.text = append(o.name(field), value...)
	}
}
