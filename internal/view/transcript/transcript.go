// Package transcript keeps conversations as daily Markdown files.
//
// What a record adds to which file depends only on the records before it and
// on the settings. So Live, which appends as records are written, and Render,
// which reads the log, give the same bytes.
//
// A ledger notes each passage that was written, without its text, so that
// Erase and Prune can take it out again and leave the rest of a file alone.
package transcript

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"audit-logger/internal/action"
	"audit-logger/internal/action/describe"
	"audit-logger/internal/config"
	"audit-logger/internal/log/record"
	"audit-logger/internal/plain"
)

const (
	defaultFile     = "{date}-{channel}.md"
	defaultMaxReply = 4000
	noChannel       = "tui"
)

// Settings are all that a transcript depends on, besides the log.
type Settings struct {
	Model  *action.Model
	Paths  config.Paths
	Config *config.Config
	// Location is the zone of dates and times. Nil is the local one.
	Location *time.Location
	// Filter picks the turns that Print and Render give. Live writes them all.
	Filter action.Filter
}

// passage is a heading, what one side said, or the usage line. In a file an empty line precedes it.
type passage struct {
	text    string  // ends in a newline
	speaker string  // empty unless it holds logged text
	seqs    []int64 // the records that it comes from
	turn    turnID
}

// addition is what one answer adds to a file.
type addition struct {
	date, file string
	passages   []passage
	echoes     []echo
}

// echo notes that a record added less than it says, because earlier ones had
// said it. Erasing it must erase their passages.
type echo struct {
	seq    int64
	of     []int64
	erased bool
}

// composer words the additions.
type composer struct {
	Settings
	names map[agentAt]string // of the assistant
}

type agentAt struct{ agent, workspace string }

func newComposer(s Settings) *composer {
	s.Location = cmp.Or(s.Location, time.Local)
	return &composer{s, map[agentAt]string{}}
}

func (c *composer) history(before past, answer *record.Record) history {
	return history{past: before, answer: answer, host: c.Model.Host(&answer.Envelope)}
}

// compose returns what an answer adds to its turn, or nil. The turn may be nil.
func (c *composer) compose(h history, t *turn) *addition {
	if t == nil {
		return nil
	}
	if o := t.occasion(); len(t.messages) == 0 && (o.Internal || o.Scheduled && !c.Config.Transcript.Scheduled) {
		return nil
	}
	var channel, agent string
	for _, r := range t.records {
		channel, agent = cmp.Or(channel, r.Channel), cmp.Or(agent, r.Agent)
	}
	if c.Config.ContentFor(agent) != config.Full {
		return nil
	}
	passages, echoes, previous := c.replay(t, c.assistant(h, t, agent))
	if len(passages)+len(echoes) == 0 {
		return nil
	}
	at := h.answer.Time().In(c.Location)
	date := at.Format(time.DateOnly)
	if len(passages) > 0 && (previous == nil || previous.Time().In(c.Location).Format(time.DateOnly) != date || h.interrupted(t, previous)) {
		passages = slices.Insert(passages, 0, passage{text: at.Format("### 15:04\n"), seqs: []int64{h.answer.Seq}})
	}
	for i := range passages {
		passages[i].turn = t.id
	}
	return &addition{date, c.fileName(date, channel, agent), passages, echoes}
}

// replay goes through a turn. It returns what the last record adds, and the last one before it that added anything.
//
// The model's text and the delivered reply are mostly the same words, and either
// may be missing. So each adds only what the other has not said.
func (c *composer) replay(t *turn, assistant string) (passages []passage, echoes []echo, previous *record.Record) {
	said, sayers := map[string][]string{}, map[string][]int64{} // by kind of record
	opened := false
	for i, r := range t.records {
		switch {
		case isMessage(r.Event) && t.start != nil && t.start.Parent == r.Seq:
			passages = c.ask(passages, r, t.start)
		case isMessage(r.Event), r == t.start && t.prompted():
			passages = c.ask(passages, r)
		case r.Event == record.RunInput && t.messages[r.Parent] != nil:
			passages = c.ask(passages, t.messages[r.Parent], r)
		case r.Event == record.RunInput && r.Source != "host":
			passages = c.ask(passages, r)
		}
		if !isAnswer(r.Event) {
			continue
		}
		other := record.LLMEnd
		if r.Event == other {
			other = record.AssistantResponse
		}
		whole := cmp.Or(hiddenMark(r), t.host.Spoken(r.Text()))
		fresh := unsaid(t.host, whole, said[other])
		markdown := escape(withMedia(c.shorten(fresh), r))
		if hiddenMark(r) != "" && len(said[other]) > 0 {
			fresh, markdown = "", ""
		}
		if markdown != "" {
			passages = append(passages, speech(assistant, markdown, r))
		}
		if echoes = nil; fresh != whole {
			echoes = []echo{{r.Seq, sayers[other], r.Withheld}}
		}
		if whole != "" {
			said[r.Event], sayers[r.Event] = append(said[r.Event], whole), append(sayers[r.Event], r.Seq)
		}
		opened = opened || len(passages) > 0
		if r.Event == record.LLMEnd && opened && c.Config.Transcript.Usage {
			passages = appendUsage(passages, r)
		}
		if i < len(t.records)-1 && len(passages) > 0 {
			passages, previous = nil, r
		}
	}
	return passages, echoes, previous
}

// ask adds a person's words, which the records after the first repeat.
func (c *composer) ask(passages []passage, records ...*record.Record) []passage {
	text := escape(withMedia(strings.TrimSpace(records[0].Text()), records[0]))
	for _, r := range records {
		text = cmp.Or(hiddenMark(r), text)
	}
	if text == "" {
		return passages
	}
	return append(passages, speech(c.user(), text, records...))
}

func speech(speaker, markdown string, from ...*record.Record) passage {
	p := passage{text: "**" + speaker + ":** " + markdown + "\n", speaker: speaker}
	if strings.HasPrefix(markdown, "\n") {
		p.text = "**" + speaker + ":**" + markdown + "\n"
	}
	for _, r := range from {
		p.seqs = append(p.seqs, r.Seq)
	}
	return p
}

const erasedMark = "_[erased]_"

func hiddenMark(r *record.Record) string {
	switch {
	case r.Withheld:
		return erasedMark
	case r.Encrypted():
		return "_[encrypted]_"
	}
	return ""
}

func withMedia(text string, r *record.Record) string {
	if n := r.Int("media_count"); n > 0 {
		return strings.TrimSpace(text + " (" + plain.Count(n, "attachment") + ")")
	}
	return text
}

func appendUsage(passages []passage, end *record.Record) []passage {
	line := ""
	for _, part := range []string{label(end.Model), describe.Tokens(end.InputTokens, end.OutputTokens)} {
		if part != "" {
			line += " · " + part
		}
	}
	if line == "" {
		return passages
	}
	return append(passages, passage{text: line[1:] + "\n", seqs: []int64{end.Seq}})
}

// join returns passages as they follow what a file already holds. An empty file first gets its title.
func join(date string, passages []passage, empty bool) (text []byte) {
	if empty {
		text = []byte(title(date))
	}
	for _, p := range passages {
		text = append(append(text, '\n'), p.text...)
	}
	return text
}

func title(date string) string { return "# " + date + "\n" }
