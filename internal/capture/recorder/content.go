package recorder

import (
	"errors"
	"fmt"
	"maps"
	"unicode/utf8"

	"filippo.io/age"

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
	redactor   *redact.Redactor
	recipients []age.Recipient
	warning    string // set when the config is broken
}

// loadSettings never fails. A broken config may have been meant to hide
// something, so only envelopes are recorded until it is mended.
func loadSettings(path string) *settings {
	s := &settings{}
	var err error
	if s.config, err = config.Load(path); err == nil {
		s.redactor, err = redact.New(s.config.Patterns())
	}
	if err != nil {
		s.config = &config.Config{Content: config.None}
		s.redactor, _ = redact.New(nil) // only the user's patterns can fail
		s.warning = "recording envelopes only, because the config is broken: " + s.redactor.Text(err.Error())
	}
	s.recipients = s.config.Recipients()
	return s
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
	c.Params, c.Output = s.redactor.Value(c.Params), s.redactor.Output(c.Output, c.Params)
	c.Error = s.redactor.Text(c.Error)
	if e.Event == record.Command && e.Action == record.Bash {
		// Read as a shell would, like the whole command in params.
		c.Text = s.redactor.Command(c.Text)
	}
	c.Text = s.redactor.Text(c.Text)

	stored, err := c.Encode(s.recipients)
	if !errors.Is(err, record.ErrContentSize) {
		return stored, err
	}
	// However much surrounds a command, the command is what stays.
	code, rest := splitCode(c.Params)
	encoded, err := record.Marshal(rest)
	if err != nil {
		return nil, err
	}
	params := map[string]any{"cut": s.redactor.Text(string(encoded))}
	c.Params = params
	for keep := 2 << 20; ; keep = keep * 3 / 4 {
		for name, text := range code {
			params[name] = keepEnds(text, keep)
		}
		if stored, err = c.Encode(s.recipients); !errors.Is(err, record.ErrContentSize) || keep == 0 {
			return stored, err
		}
	}
}

// splitCode parts params into its commands and the rest.
func splitCode(params any) (code map[string]string, rest any) {
	m, ok := params.(map[string]any)
	if !ok {
		return nil, params
	}
	code, others := map[string]string{}, maps.Clone(m)
	for name, value := range m {
		if text, ok := value.(string); ok && record.HoldsCode(name) {
			code[name] = text
			delete(others, name)
		}
	}
	return code, others
}

// keepEnds shortens s to about n bytes by cutting out its middle.
func keepEnds(s string, n int) string {
	if len(s) <= n {
		return s
	}
	end := s[len(plain.Prefix(s, len(s)-n/2)):]
	return fmt.Sprintf("%s\n%s…[cut: %d characters]", plain.Prefix(s, n/2), end, utf8.RuneCountInString(s))
}
