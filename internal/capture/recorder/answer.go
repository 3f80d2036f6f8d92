package recorder

import (
	"cmp"
	"strings"

	"audit-logger/internal/host"
	"audit-logger/internal/log/record"
)

// answer completes an event's reply from its record.
func (b *batch) answer(en *entry, e *record.Envelope) {
	en.reply.Seq = e.Seq
	if e.Decision == record.Deny || e.Decision == record.Ask {
		en.reply.Decision, en.reply.Reason = e.Decision, e.Reason
	}
	if e.Decision == record.Ask {
		en.reply.Asker, en.reply.Subject = asker(e), b.subject(en.event)
	}
}

// asker says who is behind a call.
func asker(e *record.Envelope) string {
	var people []string
	switch {
	case e.Sender != "" && e.Channel != "":
		people = append(people, e.Sender+" on "+e.Channel)
	case e.Sender != "":
		people = append(people, e.Sender)
	case e.Trigger != "":
		people = append(people, e.Trigger)
	}
	for _, other := range e.Others() {
		if other == record.Unnamed {
			other = "someone unnamed"
		}
		people = append(people, other)
	}
	return cmp.Or(strings.Join(people, " and "), "no named sender")
}

// subject returns a call's command, or else all of its arguments. The question
// goes to a chat, so they are redacted, whatever is stored of them.
func (b *batch) subject(e *host.Event) string {
	params := b.redactor.Arguments(e.Content.Params, b.draft(e.Envelope, e.Content.Params))
	named, _ := params.(map[string]any)
	if command, isText := named["command"].(string); isText {
		return command
	}
	return host.AsText(params)
}
