package openclaw

import (
	"cmp"
	"strings"
	"time"

	"audit-logger/internal/host"
	"audit-logger/internal/log/record"
	"audit-logger/internal/plain"
)

// The values of "source".
const (
	fromMessage = "message"
	fromPayload = "payload"
	fromPrompt  = "prompt"
)

func (e draft) readMessage(event, ctx host.Object) {
	metadata := event.Obj("metadata")
	e.Event, e.Run, e.Content.Text = record.UserMessage, "", event.Text("content")
	e.Sender = cmp.Or(event.Str("senderId"), ctx.Str("senderId"), metadata.Str("senderId"))
	e.MessageID = cmp.Or(event.Str("messageId"), ctx.Str("messageId"), metadata.Str("messageId"))
	e.Channel, e.Account = cmp.Or(ctx.Str("channelId"), metadata.Str("provider")), ctx.Str("accountId")
	media := max(len(event.List("media")), len(event.List("originalMedia")),
		len(metadata.List("mediaPaths")), len(metadata.List("mediaUrls")))
	if media > 0 {
		e.Add("media_count", media)
	}
	e.readCommand()
	if e.Content.Params == nil { // a shell command's are its arguments, and nothing else
		e.addNames(metadata.Str("senderName"), metadata.Str("senderUsername"))
	}
}

// addNames keeps what a sender calls themselves. Anyone can take any name, so it is content, and never who they are.
func (e draft) addNames(name, username string) {
	names := map[string]any{}
	if name != "" {
		names["sender_name"] = name
	}
	if username != "" {
		names["sender_username"] = username
	}
	if len(names) > 0 {
		e.Content.Params, e.Personal = names, true
	}
}

func isMessage(r *record.Envelope) bool {
	return r.Event == record.UserMessage || r.Event == record.Command && r.Source == fromMessage
}

// message finds the record of a message in e's session.
func (e draft) message(h host.History, id string) *record.Envelope {
	return host.Latest(h, id, func(r *record.Envelope) bool {
		return isMessage(r) && r.MessageID == id && r.Session == e.Session
	})
}

func (e draft) readPayload(event, ctx host.Object) {
	payload := event.Obj("payload")
	e.Event, e.Source, e.Content.Text = record.AssistantResponse, fromPayload, payload.Text("text")
	e.Channel = cmp.Or(event.Str("channel"), ctx.Str("channelId"))
	if kind := event.Str("kind"); kind != "final" {
		e.Action = kind
	}
	if n := max(len(payload.List("mediaUrls")), min(1, len(payload.Str("mediaUrl")))); n > 0 {
		e.Add("media_count", n)
	}
	answers := ctx.Str("messageId")
	shell := e.Run == "" && strings.HasPrefix(e.Content.Text, shellReply)
	e.Echo = shell // its content is not settled yet
	e.Resolver = func(h host.History) (int64, bool) {
		e.TextTag = h.Tag(plain.Wording(e.Content.Text))
		e.JoinRun(h)
		if e.Parent != 0 {
			return 0, true
		}
		if message := e.message(h, answers); message != nil {
			e.Parent = message.Seq
			e.Inherit(message)
			if shell && message.Event == record.UserMessage {
				e.revealShell()
			}
		}
		return 0, true
	}
}

func (e draft) readSent(event, ctx host.Object) {
	e.Event, e.Echo, e.Channel = record.AssistantResponse, true, ctx.Str("channelId")
	e.Content.Text, e.Content.Error = event.Text("content"), event.Text("error")
	e.Add("to", event.Str("to"))
	if success := event.Flag("success"); success.Value {
		e.Result = record.Success
	} else if success.Set {
		e.Result = record.Error
	}
	e.Resolver = func(h host.History) (int64, bool) {
		tag := h.Tag(plain.Wording(e.Content.Text))
		payload := host.Latest(h, tag, func(r *record.Envelope) bool {
			return r.TextTag == tag && host.Agree(r.Channel, e.Channel) && host.Agree(r.Session, e.Session)
		})
		switch {
		case payload == nil || !host.Within(2*time.Minute, payload, &e.Envelope):
			e.JoinRun(h)
		case e.Result != record.Error:
			return payload.Seq, false
		default:
			e.Parent, e.Run = payload.Seq, payload.Run
			e.Inherit(payload)
		}
		return 0, true
	}
}
