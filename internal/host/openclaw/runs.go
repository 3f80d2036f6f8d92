package openclaw

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"audit-logger/internal/log/record"
)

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
	// When the model fails, agent_end still reports success.
	if last := event.obj("lastAssistant"); last.str("stopReason") == "error" || last.str("stopReason") == "aborted" {
		e.Result, e.Reason, e.Content.Error = record.Error, last.str("stopReason"), last.text("errorMessage")
	}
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
	e.Add("workspace", ctx.str("workspaceDir"))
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
	case strings.HasPrefix(e.Run, "announce:"): // a subagent reports back, and the id ends in its run's
		child := e.Run[strings.LastIndexByte(e.Run, ':')+1:]
		cause = latest(h, child, func(r *record.Envelope) bool { return r.Event == record.RunStart && r.Run == child })
	case provenance.str("kind") == "inter_session" || strings.Contains(e.Session, ":subagent:"):
		cause = latest(h, e.ParentSpan, func(r *record.Envelope) bool {
			return r.Span == e.ParentSpan && r.Session == cmp.Or(provenance.str("sourceSessionKey"), r.Session)
		})
	case provenance.str("kind") != "internal_system":
		if cause = cmp.Or(e.message(h, e.Run), e.onlyUnclaimed(h, false)); cause != nil {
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

// onlyUnclaimed returns the one message in the session, from the sender or from anyone, that nothing has answered, or nil.
func (e *Event) onlyUnclaimed(h History, anyone bool) *record.Envelope {
	if e.Session == "" || !anyone && e.Sender == "" && e.Channel == "" {
		return nil // `openclaw agent` has no message
	}
	var (
		newest  *record.Envelope
		claimed []int64
		fed     string // the run that the last run_input was for
		active  bool
		untied  int // runs that each took a message, the oldest, without saying which
		waiting int
	)
	latest(h, e.Session, func(r *record.Envelope) (done bool) {
		if r.Session != e.Session {
			return false
		}
		theirs := (anyone || r.Sender == e.Sender) && (e.Channel == "" || r.Channel == e.Channel)
		switch {
		case r.Event == record.ToolCall || r.Event == record.LLMEnd:
			active = true
		case r.Event == record.RunInput && active: // with nothing after it, it joined a run that had died unnoticed
			claimed, fed = append(claimed, r.Parent), r.Run
		case r.Event == record.RunStart && r.Parent == 0 && r.Run != fed && r.Sender != "" && theirs:
			untied++
		case r.Event == record.RunStart || r.TextTag != "" || r.Event == record.AssistantResponse:
			claimed = append(claimed, r.Parent)
		case !isMessage(r) || !theirs:
		case r.Event == record.Command && (newest != nil || slices.Contains(claimed, r.Seq) || !within(time.Minute, r, &e.Envelope)):
			// Most commands start no run, so one counts only while it is fresh and the last thing said.
		case slices.Contains(claimed, r.Seq):
			return true // one sender's messages are taken in order, so older ones were passed over
		case untied > 0:
			newest, untied = cmp.Or(newest, r), untied-1
		default:
			newest, waiting = cmp.Or(newest, r), waiting+1
		}
		return waiting > 1
	})
	if waiting != 1 {
		return nil
	}
	return newest
}
