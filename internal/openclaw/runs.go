package openclaw

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"audit-logger/internal/record"
)

const ended = "ended"

// readRunContext takes what every run hook says. There ctx.channelId is the chat, not the channel.
func (e *Event) readRunContext(kind string, ctx object) {
	e.Event, e.Sender, e.Channel = kind, ctx.str("senderId"), cmp.Or(ctx.str("channel"), ctx.str("messageProvider"))
	e.resolve = func(h History) (int64, bool) {
		e.joinRun(h)
		return 0, true
	}
}

func (e *Event) readOutput(event, ctx object) {
	e.readRunContext(record.LLMEnd, ctx)
	usage := event.obj("usage")
	e.Provider, e.Model = event.str("provider"), event.str("model")
	e.InputTokens, e.OutputTokens = usage.integer("input").Value, usage.integer("output").Value
	e.CacheReadTokens, e.CacheWriteTokens = usage.integer("cacheRead").Value, usage.integer("cacheWrite").Value
	e.Cost = usage.obj("cost").float("total")
	e.Content.Text = partsText(event["assistantTexts"])
}

func (e *Event) readRunEnd(event, ctx object) {
	if success := event.flag("success"); success.Value || !success.Set && event["error"] == nil {
		e.skip()
		return
	}
	e.readRunContext(record.AgentError, ctx)
	e.Result, e.DurationMS, e.Content.Error = record.Error, event.integer("durationMs"), event.text("error")
}

func (e *Event) readRunStart(event, ctx object) {
	e.readRunContext(record.RunStart, ctx)
	e.Sender, e.Owner = cmp.Or(event.str("senderId"), e.Sender), event.flag("senderIsOwner")
	e.Trigger, e.SessionID, e.Job = ctx.str("trigger"), ctx.str("sessionId"), ctx.str("jobId")
	e.Span, e.ParentSpan = ctx.obj("trace").str("spanId"), ctx.obj("trace").str("parentSpanId")
	e.Content.Text = event.text("prompt")
	if _, rest, ok := strings.Cut(e.Session, ":cron:"); ok && e.Trigger == "cron" && e.Job == "" {
		e.Job, _, _ = strings.Cut(rest, ":")
	}
	provenance := ctx.obj("inputProvenance")
	e.resolve = func(h History) (int64, bool) {
		e.findOrigin(h, provenance)
		return 0, true
	}
}

// findOrigin ties a run to what set it off. It never goes by trace id, which queued runs share with strangers.
func (e *Event) findOrigin(h History, provenance object) {
	if e.retries(h) {
		return
	}
	var cause *record.Envelope
	switch spawn := spawnOf(h, e.Run); {
	case spawn != nil:
		e.Parent = spawn.Parent
		e.inherit(spawn)
	case e.Job != "":
		cause = latest(h, e.Job, func(r *record.Envelope) bool {
			return r.Event == record.Cron && r.Job == e.Job && r.Action == "started"
		})
	case e.Trigger != "" && e.Trigger != "user":
	case provenance.str("kind") == "inter_session":
		cause = e.sendingRun(h, provenance.str("sourceSessionKey"))
	case strings.Contains(e.Session, ":subagent:"):
		cause = latest(h, e.ParentSpan, func(r *record.Envelope) bool { return r.Span == e.ParentSpan })
	case provenance.str("kind") != "internal_system":
		if cause = cmp.Or(e.message(h, e.Run), e.onlyUnclaimed(h)); cause != nil {
			e.MessageID = cause.MessageID
		}
	}
	if cause == nil {
		return
	}
	e.Parent = cause.Seq
	if cause.Event == record.RunStart {
		// Whoever has joined that run is behind this one too.
		now := Event{Envelope: record.Envelope{Run: cause.Run}}
		now.joinRun(h)
		cause = &now.Envelope
	}
	e.inherit(cause)
}

// retries handles a second attempt of a run, as after a model fallback: it has the first one's cause.
func (e *Event) retries(h History) bool {
	first := latest(h, e.Run, func(r *record.Envelope) bool {
		return r.Event == record.RunStart && r.Run == e.Run && r.Session == e.Session && r.Sender == cmp.Or(e.Sender, r.Sender)
	})
	if first != nil {
		e.joinRun(h)
		e.Parent, e.MessageID = first.Parent, first.MessageID
	}
	return first != nil
}

// sendingRun returns the run in another session that sent this run's prompt:
// by span, or else a subagent's last run, which is reporting back.
func (e *Event) sendingRun(h History, session string) *record.Envelope {
	return latest(h, session, func(r *record.Envelope) bool {
		return r.Event == record.RunStart && r.Session == session &&
			(r.Span != "" && r.Span == e.ParentSpan || strings.Contains(session, ":subagent:"))
	})
}

// onlyUnclaimed returns the sender's one message in the session that nothing has answered, or nil.
func (e *Event) onlyUnclaimed(h History) (only *record.Envelope) {
	if e.Session == "" || e.Sender == "" && e.Channel == "" {
		return nil // `openclaw agent` has no message
	}
	var claimed []int64
	active := false
	for r := range h.Recent(e.Session) {
		if r.Session != e.Session {
			continue
		}
		switch r.Event {
		case record.ToolCall, record.LLMEnd:
			active = true
		case record.RunStart, record.AssistantResponse:
			claimed = append(claimed, r.Parent)
		case record.RunInput:
			if active { // or else it joined a run that had died unnoticed
				claimed = append(claimed, r.Parent)
			}
		}
		if !isMessage(r) || r.Sender != e.Sender || e.Channel != "" && r.Channel != e.Channel {
			continue
		}
		switch {
		case r.Event == record.Command && slices.Contains(claimed, r.Seq):
		case r.Event == record.Command:
			return only // a command can start a run, so nothing older is a sure match
		case slices.Contains(claimed, r.Seq):
			return only // one sender's messages are taken in order, so older ones were passed over
		case only != nil:
			return nil
		default:
			only = r
		}
	}
	return only
}

// readInput reads a message on its way into the transcript. It is the only
// sign that a message has joined a running run, but also fires for the run's own.
func (e *Event) readInput(message object) {
	if message.str("role") != "user" {
		e.skip()
		return
	}
	meta := message.obj("__openclaw")
	e.Event, e.Echo, e.Content.Text = record.RunInput, true, partsText(message["content"])
	e.Sender, e.Owner, e.Channel = meta.str("senderId"), meta.flag("senderIsOwner"), meta.obj("transport").str("channel")
	e.MessageID = cmp.Or(meta.obj("transport").str("messageId"), strings.TrimSuffix(message.str("idempotencyKey"), ":user"))
	if kind := message.obj("provenance").str("kind"); e.Sender == "" && (kind == "inter_session" || kind == "internal_system") {
		e.Source = fromHost // no person's words
	}
	written := message.integer("timestamp")
	e.resolve = func(h History) (int64, bool) {
		last := e.runningRun(h)
		if last == nil {
			return 0, false
		}
		e.Run = last.Run
		source := e.message(h, e.MessageID)
		if known := latest(h, e.Session, func(r *record.Envelope) bool { return e.alreadyIn(r, source) }); known != nil {
			return known.Seq, false
		}
		if source != nil {
			e.Parent, e.Sender, e.Channel = source.Seq, cmp.Or(e.Sender, source.Sender), source.Channel
		} else if last.Event == record.RunStart && (e.Sender == "" || e.Sender == last.Sender) &&
			time.UnixMilli(written.Value).Before(last.Time().Add(time.Second)) {
			return last.Seq, false // the prompt of a run without a message
		}
		return 0, true
	}
}

// alreadyIn reports whether r shows that the message is part of the run, or was dealt with outside it.
func (e *Event) alreadyIn(r, source *record.Envelope) bool {
	if r.Event == record.AssistantResponse {
		return source != nil && source.Event == record.Command && r.Parent == source.Seq
	}
	return (r.Event == record.RunStart || r.Event == record.RunInput) && r.Run == e.Run && e.MessageID != "" && r.MessageID == e.MessageID
}

// runningRun returns the latest sign of life of the session's run, or nil if that has ended.
func (e *Event) runningRun(h History) *record.Envelope {
	last := latest(h, e.Session, func(r *record.Envelope) bool {
		return r.Session == e.Session && r.Run != "" &&
			(r.Event == record.RunStart || r.Event == record.LLMEnd || r.Event == record.AgentError || r.Event == record.ToolCall)
	})
	if last == nil || last.Event == record.LLMEnd || last.Event == record.AgentError || last.Event == record.ToolCall && last.Parent == 0 {
		return nil
	}
	for r := range h.Recent("") {
		if r.Seq <= last.Seq {
			break
		}
		if r.Event == record.Gateway && r.Action == "start" {
			return nil
		}
	}
	return last
}

func (e *Event) readSubagent(action string, event, ctx object) {
	e.Event, e.Action, e.Reason = record.Subagent, action, event.str("reason")
	e.Session, e.Agent, e.ChildRun, e.Run = ctx.str("requesterSessionKey"), "", e.Run, ""
	e.ChildSession = cmp.Or(event.str("childSessionKey"), event.str("targetSessionKey"), ctx.str("childSessionKey"))
	e.Content.Error = event.text("error")
	if outcome := event.str("outcome"); outcome == "ok" {
		e.Result = record.Success
	} else if outcome != "" {
		e.Result = record.Error
	}
	e.resolve = func(h History) (int64, bool) {
		if spawn := spawnOf(h, e.ChildRun); spawn != nil {
			e.Parent, e.Run = spawn.Parent, spawn.Run
			e.inherit(spawn)
		} else if action != ended {
			e.findSpawningCall(h)
		}
		return 0, true
	}
}

// findSpawningCall takes the session's one open spawn as the cause. With several at once only their run is certain.
func (e *Event) findSpawningCall(h History) {
	var open []*record.Envelope
	var answered []int64
	latest(h, e.Session, func(r *record.Envelope) bool {
		switch {
		case r.Session != e.Session:
			return false
		case r.Event == record.ToolResult:
			answered = append(answered, r.Parent)
		case r.Event == record.ToolCall && r.Tool == spawnTool && r.Run != "" && !slices.Contains(answered, r.Seq):
			open = append(open, r)
		}
		return r.Event == record.RunStart || r.Event == record.LLMEnd
	})
	if len(open) == 0 || open[0].Run != open[len(open)-1].Run {
		return
	}
	e.Run = open[0].Run
	if e.joinRun(h); len(open) == 1 {
		e.Parent = open[0].Seq
	}
}
