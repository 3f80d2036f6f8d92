package openclaw

import (
	"cmp"
	"strings"
	"time"

	"audit-logger/internal/host"
	"audit-logger/internal/log/record"
)

// readInput reads a message on its way into the transcript. It is the only
// sign that a message has joined a running run, but also fires for the run's own.
func (e draft) readInput(message host.Object) {
	if message.Str("role") != "user" {
		e.Skip()
		return
	}
	meta := message.Obj("__openclaw")
	transport := meta.Obj("transport")
	e.Event, e.Echo, e.Content.Text = record.RunInput, true, host.PartsText(message["content"])
	e.Sender, e.Owner, e.Channel = meta.Str("senderId"), meta.Flag("senderIsOwner"), transport.Str("channel")
	e.MessageID = cmp.Or(transport.Str("messageId"), strings.TrimSuffix(message.Str("idempotencyKey"), ":user"))
	kind := message.Obj("provenance").Str("kind")
	if e.Sender == "" && (kind == "inter_session" || kind == "internal_system") {
		e.Source = host.FromHost // no person's words
	}
	written := time.UnixMilli(message.Int("timestamp").Value)
	named := transport.Str("messageId") != "" // 2026.7 gives no id, nor in a direct chat the sender
	e.Resolver = func(h host.History) (int64, bool) { return e.resolveInput(h, written, named) }
}

func (e draft) resolveInput(h host.History, written time.Time, named bool) (existing int64, write bool) {
	last := e.runningRun(h)
	if last == nil {
		return 0, false
	}
	e.Run = last.Run
	source := e.message(h, e.MessageID)
	known := host.Latest(h, e.Session, func(r *record.Envelope) bool { return e.alreadyIn(r, source) })
	if known != nil {
		return known.Seq, false
	}
	justStarted := last.Event == record.RunStart && written.Before(last.Time().Add(time.Second))
	if source == nil && justStarted && (e.Sender == "" || e.Sender == last.Sender) {
		return last.Seq, false // the run's own prompt
	}
	if source == nil && !named && e.Source == "" {
		source = e.onlyUnclaimed(h, e.Sender == "")
	}
	if source != nil {
		e.Parent, e.Sender, e.Channel = source.Seq, cmp.Or(e.Sender, source.Sender), source.Channel
	}
	return 0, true
}

// alreadyIn reports whether r shows that the message is part of the run, or was dealt with outside it.
func (e draft) alreadyIn(r, source *record.Envelope) bool {
	switch r.Event {
	case record.AssistantResponse:
		return source != nil && source.Event == record.Command && r.Parent == source.Seq
	case record.RunStart, record.RunInput:
		return r.Run == e.Run && e.MessageID != "" && r.MessageID == e.MessageID
	}
	return false
}

func endsRun(r *record.Envelope) bool {
	return r.Event == record.LLMEnd || r.Event == record.AgentError
}

// runningRun returns the latest sign of life of the session's run, or nil if that has ended.
func (e draft) runningRun(h host.History) *record.Envelope {
	last := host.Latest(h, e.Session, func(r *record.Envelope) bool {
		telling := r.Event == record.RunStart || r.Event == record.ToolCall || endsRun(r)
		return r.Session == e.Session && r.Run != "" && telling
	})
	if last == nil || endsRun(last) || last.Event == record.ToolCall && last.Parent == 0 {
		return nil
	}
	if last.Source == record.ACP || last.ToolKind == record.ACP {
		return nil // a message waits for a turn of its own
	}
	for r := range h.Recent(record.Gateway) {
		if r.Seq <= last.Seq {
			break
		}
		if r.Event == record.Gateway && r.Action == "start" {
			return nil
		}
	}
	return last
}
