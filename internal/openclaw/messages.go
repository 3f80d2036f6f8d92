package openclaw

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unicode"

	"audit-logger/internal/record"
)

// The values of "source".
const (
	fromMessage = "message"
	fromHost    = "host"
	fromPayload = "payload"
)

// Bash is the action of a chat command that runs a host shell.
const Bash = "bash"

func (e *Event) readMessage(event, ctx object) {
	metadata := event.obj("metadata")
	e.Event, e.Run, e.Content.Text = record.UserMessage, "", event.text("content")
	e.Sender = cmp.Or(event.str("senderId"), ctx.str("senderId"), metadata.str("senderId"))
	e.MessageID = cmp.Or(event.str("messageId"), ctx.str("messageId"), metadata.str("messageId"))
	e.Channel, e.Account = cmp.Or(ctx.str("channelId"), metadata.str("provider")), ctx.str("accountId")
	if n := max(len(event.list("media")), len(event.list("originalMedia")), len(metadata.list("mediaPaths")), len(metadata.list("mediaUrls"))); n > 0 {
		e.Add("media_count", n)
	}
	action, arguments := commandIn(e.Content.Text)
	if action == "" {
		return
	}
	e.Event, e.Action, e.Source = record.Command, action, fromMessage
	if action == Bash {
		e.Content.Params = map[string]any{"command": arguments}
	} else if arguments == "" {
		e.resolve = e.foldCommand
	}
}

// rootFolders look like commands when they start a sentence.
var rootFolders = [...]string{"bin", "boot", "dev", "etc", "home", "lib", "mnt", "opt", "proc", "root", "sbin", "srv", "sys", "tmp", "usr", "var"}

// commandIn returns the command that a message starts with, if any. Skills
// and plugins add commands, so it goes by form and not by a list.
func commandIn(text string) (action, arguments string) {
	text = strings.TrimSpace(text)
	// In a group the host first strips the mention that addresses the bot.
	for strings.HasPrefix(text, "@") || strings.HasPrefix(text, "<@") {
		end := strings.IndexFunc(text, unicode.IsSpace)
		if end < 0 {
			return "", ""
		}
		text = strings.TrimSpace(text[end:])
	}
	afterColon := func(s string) string { return strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(s), ":")) }
	if rest, ok := strings.CutPrefix(text, "!"); ok && strings.Trim(rest, "!?") != "" {
		return Bash, afterColon(rest)
	}
	rest, ok := strings.CutPrefix(text, "/")
	if !ok {
		return "", ""
	}
	end := strings.IndexFunc(rest, func(r rune) bool { return r == ':' || unicode.IsSpace(r) })
	if end < 0 {
		end = len(rest)
	}
	action, _, _ = strings.Cut(strings.ToLower(rest[:end]), "@") // Telegram writes /status@botname
	if action == "" || len(action) > 64 || action[0] < 'a' ||
		strings.Trim(action, "abcdefghijklmnopqrstuvwxyz0123456789_-") != "" || slices.Contains(rootFolders[:], action) {
		return "", ""
	}
	return action, afterColon(rest[end:])
}

// foldCommand gives one record to a command that both its message and the
// host report. Sessions are not compared: 2026.7 files the message under another.
func (e *Event) foldCommand(h History) (int64, bool) {
	wait := 30 * time.Second // the host may first stop a run
	if e.Source == fromMessage {
		wait = 2 * time.Second
	}
	last := latest(h, e.Action, func(r *record.Envelope) bool {
		return r.Event == record.Command && r.Action == e.Action && r.Sender == e.Sender && (e.Sender != "" || r.Session == e.Session)
	})
	if last != nil && last.Source != e.Source && within(wait, last, &e.Envelope) {
		return last.Seq, false
	}
	return 0, true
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
	e.resolve = func(h History) (int64, bool) {
		e.TextTag = h.Tag(strings.TrimSpace(e.Content.Text))
		if e.joinRun(h); e.Parent == 0 {
			if message := e.message(h, answers); message != nil {
				e.Parent = message.Seq
				e.inherit(message)
			}
		}
		return 0, true
	}
}

func (e *Event) readSent(event, ctx object) {
	e.Event, e.Echo, e.Channel = record.AssistantResponse, true, ctx.str("channelId")
	e.Content.Text, e.Content.Error = event.text("content"), event.text("error")
	if success := event.flag("success"); success.Value {
		e.Result = record.Success
	} else if success.Set {
		e.Result = record.Error
	}
	e.resolve = func(h History) (int64, bool) {
		tag := h.Tag(strings.TrimSpace(e.Content.Text))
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
