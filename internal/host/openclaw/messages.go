package openclaw

import (
	"cmp"
	"strings"
	"time"
	"unicode"

	"audit-logger/internal/log/record"
)

// The values of "source".
const (
	fromMessage = "message"
	fromHost    = "host"
	fromPayload = "payload"
)

func (e *Event) readMessage(event, ctx object) {
	metadata := event.obj("metadata")
	e.Event, e.Run, e.Content.Text = record.UserMessage, "", event.text("content")
	e.Sender = cmp.Or(event.str("senderId"), ctx.str("senderId"), metadata.str("senderId"))
	e.MessageID = cmp.Or(event.str("messageId"), ctx.str("messageId"), metadata.str("messageId"))
	e.Channel, e.Account = cmp.Or(ctx.str("channelId"), metadata.str("provider")), ctx.str("accountId")
	if n := max(len(event.list("media")), len(event.list("originalMedia")), len(metadata.list("mediaPaths")), len(metadata.list("mediaUrls"))); n > 0 {
		e.Add("media_count", n)
	}
	e.readCommand()
}

func isMessage(r *record.Envelope) bool {
	return r.Event == record.UserMessage || r.Event == record.Command && r.Source == fromMessage
}

// message finds the record of a message in e's session.
func (e *Event) message(h History, id string) *record.Envelope {
	return latest(h, id, func(r *record.Envelope) bool { return isMessage(r) && r.MessageID == id && r.Session == e.Session })
}

func (e *Event) readPayload(event, ctx object) {
	payload := event.obj("payload")
	e.Event, e.Source, e.Content.Text = record.AssistantResponse, fromPayload, payload.text("text")
	e.Channel = cmp.Or(event.str("channel"), ctx.str("channelId"))
	if kind := event.str("kind"); kind != "final" {
		e.Action = kind
	}
	if n := max(len(payload.list("mediaUrls")), min(1, len(payload.str("mediaUrl")))); n > 0 {
		e.Add("media_count", n)
	}
	answers := ctx.str("messageId")
	shell := e.Run == "" && strings.HasPrefix(e.Content.Text, shellReply)
	e.Echo = shell // its content is not settled yet
	e.resolve = func(h History) (int64, bool) {
		e.TextTag = h.Tag(wording(e.Content.Text))
		if e.joinRun(h); e.Parent == 0 {
			if message := e.message(h, answers); message != nil {
				e.Parent = message.Seq
				e.inherit(message)
				if shell && message.Event == record.UserMessage {
					e.revealShell()
				}
			}
		}
		return 0, true
	}
}

func (e *Event) readSent(event, ctx object) {
	e.Event, e.Echo, e.Channel = record.AssistantResponse, true, ctx.str("channelId")
	e.Content.Text, e.Content.Error = event.text("content"), event.text("error")
	e.Add("to", event.str("to"))
	if success := event.flag("success"); success.Value {
		e.Result = record.Success
	} else if success.Set {
		e.Result = record.Error
	}
	e.resolve = func(h History) (int64, bool) {
		tag := h.Tag(wording(e.Content.Text))
		payload := latest(h, tag, func(r *record.Envelope) bool {
			return r.TextTag == tag && agree(r.Channel, e.Channel) && agree(r.Session, e.Session)
		})
		switch {
		case payload == nil || !within(2*time.Minute, payload, &e.Envelope):
			e.joinRun(h)
		case e.Result != record.Error:
			return payload.Seq, false
		default:
			e.Parent, e.Run = payload.Seq, payload.Run
			e.inherit(payload)
		}
		return 0, true
	}
}

// wording returns a reply without the spacing and Markdown that a channel may change between the two hooks.
func wording(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || strings.ContainsRune("*_~`#>", r) {
			return -1
		}
		return r
	}, text)
}
