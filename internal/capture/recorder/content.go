package recorder

import (
	"errors"

	"filippo.io/age"

	"audit-logger/internal/action"
	"audit-logger/internal/capture/redact"
	"audit-logger/internal/config"
	"audit-logger/internal/host"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
	"audit-logger/internal/plain"
)

// settings is the config, ready for use. It does not change.
type settings struct {
	config     *config.Config
	draft      func(record.Envelope, any) *action.Action
	redactor   *redact.Redactor
	recipients []age.Recipient
	warning    string // set when the config is broken
}

// loadSettings never fails. A broken config may have been meant to hide
// something, so only envelopes are recorded until it is mended.
func loadSettings(path string, draft func(record.Envelope, any) *action.Action) *settings {
	s := &settings{draft: draft}
	var err error
	if s.config, err = config.Load(path); err == nil {
		s.redactor, err = redact.New(s.config.Patterns())
	}
	if err != nil {
		s.config = &config.Config{Content: config.None}
		s.redactor, _ = redact.New(nil) // only the user's patterns can fail
		s.warning = "recording envelopes only, because the config is broken: " + s.redactor.Label(err.Error())
	}
	s.recipients = s.config.Recipients()
	return s
}

// draft returns the action of an event that is yet to be stored, in the vocabulary of the recorder's host.
func (r *Recorder) draft(e record.Envelope, params any) *action.Action {
	e.Add("app", r.app)
	return r.model.Draft(&e, params)
}

// label returns an envelope string as it is stored. The tag keeps two redacted senders or sessions apart.
func (s *settings) label(tx *store.Tx, value string) string {
	// Text past the stored part is dropped, but a secret may straddle the cut.
	start := plain.Prefix(value, 16*record.MaxString)
	if redacted := s.redactor.Label(start); redacted != start {
		return record.Shorten(redacted + "#" + tx.Tag(value))
	}
	return record.Shorten(value)
}

// content returns an event's stored content: what the setting keeps, redacted and cut to fit.
func (s *settings) content(e *host.Event, level config.Content) ([]byte, error) {
	c := e.Content
	switch level {
	case config.None:
		if s.warning != "" && !c.IsEmpty() {
			e.Add("withheld", "config")
		}
		return nil, nil
	case config.Tools:
		c.Text = ""
	}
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
		encoded, err := stored.Encode(s.recipients)
		if !errors.Is(err, record.ErrContentSize) || limit == 0 {
			return encoded, err
		}
	}
}
