package recorder

import (
	"bytes"
	"errors"
	"strconv"

	"audit-logger/internal/action"
	"audit-logger/internal/config"
	"audit-logger/internal/host"
	"audit-logger/internal/log/record"
)

// Redactor redacts events that are shown and not stored, just as recording them would have.
type Redactor struct {
	settings *settings
	tags     map[string]string
}

// NewRedactor fails if the config is broken, since it may have been meant to hide something.
func NewRedactor(paths config.Paths, model *action.Model) (*Redactor, error) {
	draft := func(e record.Envelope, params any) *action.Action { return model.Draft(&e, params) }
	s := loadSettings(paths.Config(), draft)
	if s.broken {
		_, err := config.Load(paths.Config())
		return nil, errors.Join(errors.New("nothing can be redacted until "+paths.Config()+" is mended"), err)
	}
	return &Redactor{settings: s, tags: map[string]string{}}, nil
}

// Redact redacts an event's envelope, and returns its content as members of a JSON object.
func (r *Redactor) Redact(e *host.Event) (content []byte, err error) {
	e.MapStrings(func(value string) string { return r.settings.tagged(r.tag, value) })
	salted, err := r.settings.redacted(e, e.Content, nil)
	_, content, _ = bytes.Cut(salted, []byte(",")) // a salt is for a digest
	return content, err
}

// tag numbers what was redacted. There may be no key to hash it with.
func (r *Redactor) tag(value string) string {
	if r.tags[value] == "" {
		r.tags[value] = strconv.Itoa(len(r.tags) + 1)
	}
	return r.tags[value]
}
