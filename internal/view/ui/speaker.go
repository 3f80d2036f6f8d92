package ui

import (
	"cmp"
	"slices"
	"strings"

	"audit-logger/internal/action"
	"audit-logger/internal/action/describe"
	"audit-logger/internal/log/record"
	"audit-logger/internal/plain"
)

// role says whose a line of a conversation is. A line without one is not shown.
type role string

const (
	byPerson role = "person"
	byAgent  role = "agent" // a reply that was sent
	byModel  role = "model" // words that no reply is known to have carried
	byHost   role = "host"  // text that no person in the conversation wrote
	byTool   role = "step"
	byEvent  role = "event"
	byGap    role = "gap"
)

const (
	// maxSaid is how many bytes of a text a conversation shows. The record's page has the rest.
	maxSaid = 8 << 10
	// echoReach is how many lines may lie between a model's words and their delivery.
	echoReach = 12
)

// line is one thing that was said or done.
type line struct {
	row
	Role role `json:"role"`
	// Label says what the line is, where its role does not.
	Label       string `json:"label,omitempty"`
	Text        string `json:"text,omitempty"`
	Cut         bool   `json:"cut,omitempty"`
	Attachments int64  `json:"attachments,omitempty"`
	Subagent    bool   `json:"subagent,omitempty"`

	partial bool // a piece of a reply, sent while the model was still at work
}

// speaker tells whose words a conversation's records hold.
type speaker struct {
	model    *action.Model
	names    *describe.Names
	messages map[int64]string  // the event of each message and command, by "seq"
	lastSaid map[string]string // by sender
}

func newSpeaker(m *action.Model) speaker {
	return speaker{model: m, names: &describe.Names{}, messages: map[int64]string{}, lastSaid: map[string]string{}}
}

func (s speaker) row(r *record.Record, a *action.Action) row {
	return newRow(action.Entry{Record: r, Action: a}, s.names)
}

func (s speaker) heard(message *record.Record) {
	s.messages[message.Seq] = strings.Clone(message.Event)
	s.lastSaid[strings.Clone(message.Sender)] = strings.Clone(plain.Prefix(strings.TrimSpace(message.Text()), 200))
}

// line returns what a record adds to a conversation, or nil.
func (s speaker) line(r *record.Record) *line {
	l := &line{row: s.row(r, nil), Role: byEvent, Attachments: r.Int("media_count")}
	host, text := s.model.Host(&r.Envelope), r.Text()
	switch r.Event {
	case record.UserMessage, record.Command:
		l.Role = byPerson
		s.heard(r)
	case record.RunStart:
		l.Role, l.Label = s.prompter(r, host)
	case record.RunInput:
		l.Role, l.Label = s.joiner(r)
	case record.AssistantResponse:
		l.Role, l.partial = byAgent, r.Action != ""
		if r.Run == "" && s.messages[r.Parent] == record.Command {
			l.Role, l.Label = byHost, "The host answered the command"
		}
	case record.LLMEnd:
		text = host.Spoken(text)
		switch {
		case l.Level.Bad():
			l.Label = "The model did not finish"
		case text != "" || l.Hidden != "":
			l.Role = byModel
		default:
			return nil
		}
	}
	if l.Role == "" {
		return nil
	}
	l.Text, l.Cut = strings.Clone(plain.Prefix(text, maxSaid)), len(text) > maxSaid
	return l
}

// prompter says who wrote a run's prompt. It has no role if a message has shown it already.
func (s speaker) prompter(start *record.Record, host action.Vocabulary) (role, string) {
	occasion := host.Occasion(&start.Envelope)
	said, spoke := s.lastSaid[start.Sender]
	switch {
	case occasion.Relayed:
		return byHost, "The host passed on a subagent’s report"
	case host.IsWebhook(start.Session):
		return byHost, "The host passed on a webhook’s text"
	case occasion.Scheduled:
		return byHost, "The host began a scheduled turn"
	case s.messages[start.Parent] != "":
		return "", ""
	case occasion.Internal:
		return byHost, "The host handed over a task"
	case start.Parent > 0:
		return byHost, "A turn was set off from outside this conversation"
	case spoke && strings.Contains(start.Text(), said):
		return "", ""
	}
	return byPerson, ""
}

// joiner says who wrote into a running turn.
func (s speaker) joiner(input *record.Record) (role, string) {
	switch {
	case input.Source == "host":
		return byHost, "The host wrote into the running turn"
	case s.messages[input.Parent] != "":
		return byEvent, "The running turn took in the message"
	}
	return byPerson, ""
}

// withoutEchoes shows each answer once: the model's words, their sending and its failure are separate records.
func withoutEchoes(lines []*line) []*line {
	for i, l := range lines {
		var sent []*line
		for _, other := range lines[max(0, i-echoReach):min(len(lines), i+echoReach)] {
			if other != l && other.Role == byAgent && sameTurn(l, other) {
				sent = append(sent, other)
			}
		}
		switch {
		case l.Role == byModel && carried(l, sent):
			l.Role = ""
		case l.Role == byAgent && l.Level.Bad():
			dropAttempt(l, sent)
		case l.Event == record.LLMEnd && l.Level.Bad():
			creditHost(l, sent, lines[i+1:])
		}
	}
	return slices.DeleteFunc(lines, func(l *line) bool { return l.Role == "" })
}

// sameTurn reports whether a reply may belong with a line. A host reports some deliveries without their run.
func sameTurn(l, reply *line) bool {
	return l.Session == reply.Session && (l.Run == reply.Run || l.Run == "" || reply.Run == "" && reply.Seq > l.Seq)
}

// carried reports whether some replies hold all of a model's words.
func carried(words *line, replies []*line) bool {
	for paragraph := range strings.SplitSeq(words.Text, "\n") {
		holds := func(reply *line) bool { return reply.Cut || strings.Contains(reply.Text, strings.TrimSpace(paragraph)) }
		if !slices.ContainsFunc(replies, holds) {
			return false
		}
	}
	return true
}

// dropAttempt hides the reply that a failed delivery repeats.
func dropAttempt(failure *line, replies []*line) {
	for _, reply := range slices.Backward(replies) {
		if reply.Seq < failure.Seq && reply.Level == "" && reply.Text == cmp.Or(failure.Text, reply.Text) {
			failure.Text, failure.Run, reply.Role = reply.Text, reply.Run, ""
			return
		}
	}
}

// creditHost marks what was sent in place of a model's answer, unless another model then took over.
func creditHost(failure *line, replies, later []*line) {
	tookOver := func(l *line) bool { return l.Event == record.LLMEnd && l.Run == failure.Run && !l.Level.Bad() }
	if slices.ContainsFunc(later, tookOver) {
		return
	}
	for _, reply := range replies {
		if reply.Run == failure.Run && !reply.partial && !strings.Contains(failure.Text, reply.Text) {
			reply.Role, reply.Label = byHost, "The host told the chat of the failure"
		}
	}
}
