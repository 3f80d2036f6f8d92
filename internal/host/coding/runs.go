package coding

import (
	"cmp"
	"strings"

	"audit-logger/internal/host"
	"audit-logger/internal/log/record"
)

// The values of "trigger".
const (
	byPerson = host.ByPerson
	byNotice = "notice"
)

// Usage is what one answer of the model took.
type Usage = host.Tokens

// readPrompt reads the start of a run, or more words for one that is under way.
func (e Draft) readPrompt() {
	e.Event, e.Content.Text, e.SessionID = record.RunStart, e.In.Text("prompt"), e.In.Str("session_id")
	e.Add("workspace", e.In.Str("cwd"))
	e.Precede(e.endOfLastRun)
	isBrief, isNotice := e.In.Str("agent_id") != "", e.agent.IsNotice(e.Content.Text)
	if isBrief || isNotice {
		e.Source = host.FromHost
	} else {
		e.Sender = e.agent.gatewaySender() // in the draft it takes the form in which the log has senders
		e.Precede(e.findAuthor)
	}
	e.Resolver = func(h host.History) (int64, bool) {
		if e.Source == "" {
			e.Parent = seqOf(host.Latest(h, e.Session, func(r *record.Envelope) bool {
				return r.Event == record.UserMessage && r.Session == e.Session
			}))
		}
		last := e.lastRun(h)
		if last != nil && last.Run == e.Run && !isEnd(last) {
			e.Event, e.Trigger = record.RunInput, ""
			if !isBrief && !isNotice {
				e.Source = "" // whoever is behind it joins the run
			}
			return 0, true
		}
		e.Trigger = cmp.Or(e.Trigger, byPerson)
		switch {
		case isBrief:
			e.JoinRun(h)
		case isNotice:
			e.continueFrom(h, last)
		}
		return 0, true
	}
}

// findAuthor ties a prompt to OpenClaw if it comes from there. Else it returns the record of what a person typed.
func (e Draft) findAuthor(h host.History) []*host.Event {
	named := e.Sender
	e.Sender = ""
	found := e.findStarter(h, named)
	if found != nil || e.agent.underGateway() {
		e.followStarter(found)
		return nil
	}
	message := e.Beside(e.In)
	message.Event, message.Run, message.Content = record.UserMessage, "", e.Content
	return []*host.Event{message.base}
}

// continueFrom makes a run that a notice set off the work of those who were behind the last one.
func (e Draft) continueFrom(h host.History, last *record.Envelope) {
	e.Trigger = byNotice
	switch {
	case last != nil:
		e.Inherit(host.RunOf(h, last.Run))
	case e.agent.underGateway():
		e.Doubt()
	}
}

// lastRun returns the newest start, call or end of a run in the event's session, or nil.
func (e Draft) lastRun(h host.History) *record.Envelope {
	return host.Latest(h, e.Session, func(r *record.Envelope) bool {
		return r.Session == e.Session && (r.Event == record.RunStart || r.Event == record.ToolCall || isEnd(r))
	})
}

func seqOf(r *record.Envelope) int64 {
	if r == nil {
		return 0
	}
	return r.Seq
}

// reply returns the record of the answer that ends a turn.
func (e Draft) reply(host.History) []*host.Event {
	if e.Content.Text == "" {
		return nil
	}
	reply := e.Beside(e.In)
	reply.Event, reply.Content.Text = record.AssistantResponse, e.Content.Text
	reply.Resolver = func(h host.History) (int64, bool) {
		reply.JoinRun(h)
		return 0, true
	}
	return []*host.Event{reply.base}
}

func isEnd(r *record.Envelope) bool { return r.Event == record.LLMEnd }

// endOfLastRun ends a run that was interrupted or failed without an event, so that its tokens count.
func (e Draft) endOfLastRun(h host.History) []*host.Event {
	last := e.lastRun(h)
	if last == nil || isEnd(last) || last.Run == e.Run {
		return nil
	}
	end := e.Beside(host.Object{"transcript_path": e.Transcript()})
	end.Run = last.Run
	end.ReadRunEnd()
	end.Result, end.Reason = record.Error, "unfinished"
	return []*host.Event{end.base}
}

// earlierEnd returns the end that the event's run already has, or nil. Another hook may send the agent
// back to work, and a subagent may be asked again.
func (e Draft) earlierEnd(h host.History) *record.Envelope {
	return host.Latest(h, cmp.Or(e.Run, e.Session), func(r *record.Envelope) bool {
		return r.Session == e.Session && r.Run == e.Run && isEnd(r)
	})
}

// ReadRunEnd reads the end of a run. Its tokens are in the transcript alone.
func (e Draft) ReadRunEnd() {
	e.Event, e.Model, e.Content.Text = record.LLMEnd, e.In.Str("model"), e.In.Text("last_assistant_message")
	turn := e.Run
	if strings.Contains(e.Session, subagentMark) {
		turn = ""
	}
	answers := e.agent.Usage(e.Transcript(), turn)
	if len(answers) > 0 {
		e.MessageID, e.Model = answers[0].ID, cmp.Or(answers[0].Model, e.Model)
	}
	e.Resolver = func(h host.History) (int64, bool) {
		e.JoinRun(h)
		counted := e.earlierEnd(h)
		for _, answer := range answers {
			if counted != nil && answer.ID == counted.MessageID {
				break
			}
			e.InputTokens += answer.Input
			e.OutputTokens += answer.Output
			e.CacheReadTokens += answer.CacheRead
			e.CacheWriteTokens += answer.CacheWrite
		}
		return 0, true
	}
}
