package recorder

import (
	"errors"

	"filippo.io/age"

	"audit-logger/internal/action"
	"audit-logger/internal/config"
	"audit-logger/internal/host"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
	"audit-logger/internal/plain"
)

// draft returns the action of an event that is yet to be stored, in the vocabulary of the recorder's host.
func (r *Recorder) draft(e record.Envelope, params any) *action.Action {
	e.Add("app", r.app)
	return r.model.Draft(&e, params)
}

// label returns an envelope string as it is stored. The tag keeps two redacted senders or sessions apart.
func (s *settings) label(tx *store.Tx, value string) string { return s.tagged(tx.Tag, value) }

func (s *settings) tagged(tag func(string) string, value string) string {
	// Text past the stored part is dropped, but a secret may straddle the cut.
	start := plain.Prefix(value, 16*record.MaxString)
	if redacted := s.redactor.Label(start); redacted != start {
		return record.Shorten(redacted + "#" + tag(value))
	}
	return record.Shorten(value)
}

// content returns an event's stored content: what the setting keeps, redacted and cut to fit.
func (s *settings) content(e *host.Event, level config.Content) ([]byte, error) {
	c := e.Content
	switch level {
	case config.None:
		if s.broken && !c.IsEmpty() {
			e.Add("withheld", "config")
		}
		return nil, nil
	case config.Tools:
		c.Text = ""
		if e.Personal {
			c.Params = nil
		}
	}
	return s.redacted(e, c, s.recipients)
}

// inClear returns a record as a log that keeps all content, unencrypted, would hold it. It is never stored.
func (s *settings) inClear(en *entry, e *record.Envelope) *record.Record {
	content := en.content
	if en.level != config.Full || len(s.recipients) > 0 {
		content, _ = s.redacted(en.event, en.event.Content, nil) // without it, the judge has the envelope
	}
	return record.Unsealed(e, content)
}

func (s *settings) redacted(e *host.Event, c record.Content, recipients []age.Recipient) ([]byte, error) {
	call := s.draft(e.Envelope, c.Params)
	stored := record.Content{Params: s.redactor.Arguments(c.Params, call)}
	// Escapes can make text six times as long.
	for limit := record.MaxText; ; limit /= 2 {
		stored.Output = s.redactor.Output(c.Output, limit, call)
		stored.Error = s.redactor.Output(c.Error, limit, call)
		if e.Event == record.Command && e.Action == record.Bash {
			stored.Text = s.redactor.Command(c.Text, limit) // as a shell would read it, like the command in params
		} else {
			stored.Text = s.redactor.Text(c.Text, limit)
		}
		encoded, err := stored.Encode(recipients)
		if !errors.Is(err, record.ErrContentSize) || limit == 0 {
			return encoded, err
		}
	}
}
