package recorder

import (
	"filippo.io/age"

	"audit-logger/internal/action"
	"audit-logger/internal/capture/redact"
	"audit-logger/internal/config"
	"audit-logger/internal/log/record"
)

// settings is the config, ready for use. It does not change.
type settings struct {
	config     *config.Config
	draft      func(record.Envelope, any) *action.Action
	redactor   *redact.Redactor
	recipients []age.Recipient
	warning    string // set for any fault in the config
	broken     bool   // the fault is in what decides a record's content
}

// loadSettings never fails. A config that is broken in what decides content
// may have been meant to hide something, so only envelopes are recorded until it is mended.
func loadSettings(path string, draft func(record.Envelope, any) *action.Action) *settings {
	s := &settings{draft: draft}
	var err error
	s.config, err = config.Load(path)
	if err == nil {
		s.redactor, err = redact.New(s.config.Patterns())
	}
	if err != nil {
		s.config, s.broken = &config.Config{Content: config.None}, true
		s.redactor, _ = redact.New(nil) // only the user's patterns can fail
		s.warning = "recording envelopes only, because the config is broken: " + s.redactor.Label(err.Error())
	}
	if faults := s.config.Faults(); faults != nil {
		s.warning = "recorded, but " + s.redactor.Label(faults.Error())
	}
	s.recipients = s.config.Recipients()
	return s
}
