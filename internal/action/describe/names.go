package describe

import (
	"bytes"
	"cmp"
	"strings"
	"unicode"

	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
	"audit-logger/internal/plain"
)

const (
	maxNames      = 10_000
	maxNameLength = 24
	// recallBytes is how far back Recall looks.
	recallBytes = 2 << 20
)

// Names knows what people last called themselves. Anyone can choose any name, so one is only shown after its id: see Named.
type Names struct {
	of       map[account]string // "" for a person whose messages give none
	recalled bool
}

type account struct{ channel, id string }

// Hear learns the name that a record gives its sender, if it does.
func (n *Names) Hear(r *record.Record) {
	name := nameIn(r)
	known, heard := n.of[account{r.Channel, r.Sender}]
	isFirstMessage := !heard && r.Event == record.UserMessage
	if !isFirstMessage && (name == "" || name == known) {
		return
	}
	if n.of == nil || len(n.of) >= maxNames {
		n.of = map[account]string{}
	}
	n.of[account{strings.Clone(r.Channel), strings.Clone(r.Sender)}] = name
}

// Seek is Of, but turns to Recall the first time that it is asked about someone of whom no message has been heard.
func (n *Names) Seek(s store.Source, channel, id string) (name string, err error) {
	if _, heard := n.of[account{channel, id}]; !heard && id != "" && !n.recalled {
		n.recalled = true
		err = n.Recall(s)
	}
	return n.Of(channel, id), err
}

// Recall learns the names in the latest records of a source, which must not be a pipe.
func (n *Names) Recall(s store.Source) error {
	s.Damaged = nil
	read := 0
	mayName := func(line []byte) bool {
		read += len(line)
		return read > recallBytes || bytes.Contains(line, []byte(`"sender_`))
	}
	return s.Backward(mayName, func(r *record.Record) error {
		if read > recallBytes {
			return store.ErrStop
		}
		if n.Of(r.Channel, r.Sender) == "" {
			n.Hear(r)
		}
		return nil
	})
}

// Of returns a person's name, or "".
func (n *Names) Of(channel, id string) string { return n.of[account{channel, id}] }

// nameIn returns the name that a record gives its sender. It has no quotation marks, so it cannot leave those of Named.
func nameIn(r *record.Record) string {
	if r.Sender == "" || r.Event != record.UserMessage && r.Event != record.Command && r.Event != record.Pairing {
		return ""
	}
	name := strings.Map(func(c rune) rune {
		if c != '\'' && unicode.Is(unicode.Quotation_Mark, c) {
			return -1
		}
		return c
	}, cmp.Or(r.Param("sender_name"), r.Param("sender_username")))
	if name == r.Sender {
		return ""
	}
	return strings.Clone(plain.Clip(strings.TrimSpace(name), maxNameLength))
}

// Named puts a name after the first id of a Who: 1001 “Ada” +1002.
func Named(who, name string) string {
	if who == "" || name == "" {
		return who
	}
	if id, others, joined := strings.Cut(who, " +"); joined {
		return id + " “" + name + "” +" + others
	}
	return who + " “" + name + "”"
}

// Person is Who with the sender's name.
func (d *Description) Person() string { return Named(d.Who, d.Name) }
