package openclaw

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"audit-logger/internal/host"
	"audit-logger/internal/log/record"
)

// readRunContext takes what every run hook says. There ctx.channelId is the chat, not the channel.
func (e draft) readRunContext(kind string, ctx host.Object) {
	e.Event, e.Sender, e.Channel = kind, ctx.Str("senderId"), cmp.Or(ctx.Str("channel"), ctx.Str("messageProvider"))
	e.Resolver = func(h host.History) (int64, bool) {
		e.JoinRun(h)
		return 0, true
	}
}

func (e draft) readOutput(event, ctx host.Object) {
	e.readRunContext(record.LLMEnd, ctx)
	usage := event.Obj("usage")
	e.Provider, e.Model = event.Str("provider"), event.Str("model")
	e.InputTokens, e.OutputTokens = usage.Int("input").Value, usage.Int("output").Value
	e.CacheReadTokens, e.CacheWriteTokens = usage.Int("cacheRead").Value, usage.Int("cacheWrite").Value
	e.Cost = usage.Obj("cost").Float("total")
	e.Content.Text = host.PartsText(event["assistantTexts"])
	// When the model fails, agent_end still reports success.
	if last := event.Obj("lastAssistant"); last.Str("stopReason") == "error" || last.Str("stopReason") == "aborted" {
		e.Result, e.Reason, e.Content.Error = record.Error, last.Str("stopReason"), last.Text("errorMessage")
	}
}

func (e draft) readRunEnd(event, ctx host.Object) {
	if success := event.Flag("success"); success.Value || !success.Set && event["error"] == nil {
		e.Skip()
		return
	}
	e.readRunContext(record.AgentError, ctx)
	e.Result, e.DurationMS, e.Content.Error = record.Error, event.Int("durationMs"), event.Text("error")
}

func (e draft) readRunStart(event, ctx host.Object) {
	e.readRunContext(record.RunStart, ctx)
	e.Sender, e.Owner = cmp.Or(event.Str("senderId"), e.Sender), event.Flag("senderIsOwner")
	e.Trigger, e.SessionID, e.Job = ctx.Str("trigger"), ctx.Str("sessionId"), ctx.Str("jobId")
	e.Span, e.ParentSpan = ctx.Obj("trace").Str("spanId"), ctx.Obj("trace").Str("parentSpanId")
	e.Content.Text = event.Text("prompt")
	e.Add("workspace", ctx.Str("workspaceDir"))
	if _, rest, ok := strings.Cut(e.Session, ":cron:"); ok && e.Trigger == "cron" && e.Job == "" {
		e.Job, _, _ = strings.Cut(rest, ":")
	}
	provenance := ctx.Obj("inputProvenance")
	e.Resolver = func(h host.History) (int64, bool) {
		if start := e.sameStart(h); start != nil {
			return start.Seq, false
		}
		e.findOrigin(h, provenance)
		return 0, true
	}
}

// readPrompt reads llm_input, which is the only start that a run on Codex or Copilot has.
func (e draft) readPrompt(event, ctx host.Object) {
	e.readRunStart(event, ctx)
	e.Source, e.Echo = fromPrompt, true
	if e.Run == "" {
		e.Skip() // it could not be told from a start that is recorded
	}
}

// sameStart returns the record that already stands for this start of a run, or nil.
// A run starts again when it goes to another model, and only one of the two hooks counts for that.
func (e draft) sameStart(h host.History) *record.Envelope {
	ended := false
	start := host.Latest(h, e.Run, func(r *record.Envelope) bool {
		ended = ended || r.Run == e.Run && endsRun(r)
		return r.Run == e.Run && r.Event == record.RunStart
	})
	switch {
	case start == nil, !host.Agree(start.Session, e.Session), !host.Agree(start.Sender, e.Sender):
		return nil
	case e.Source == fromPrompt && start.Source == "":
		return start
	case start.Source == fromPrompt && !ended:
		return start
	}
	return nil
}

// findOrigin ties a run to what set it off. It never goes by trace id, which queued runs share with strangers.
func (e draft) findOrigin(h host.History, provenance host.Object) {
	if e.retries(h) {
		return
	}
	if spawn := host.SpawnOf(h, e.Run); spawn != nil {
		e.Parent = spawn.Parent
		e.Inherit(spawn)
		return
	}
	switch {
	case e.Job != "":
		e.Parent = jobStart(h, e.Job)
	case e.Trigger != "" && e.Trigger != "user":
	case strings.HasPrefix(e.Run, "announce:"): // a subagent reports back, and the id ends in its run's
		child := e.Run[strings.LastIndexByte(e.Run, ':')+1:]
		e.descendFrom(h, host.Latest(h, child, func(r *record.Envelope) bool {
			return r.Event == record.RunStart && r.Run == child
		}))
	case provenance.Str("kind") == "inter_session" || isSubagent(e.Session):
		e.descendFrom(h, host.Latest(h, e.ParentSpan, func(r *record.Envelope) bool {
			return r.Span == e.ParentSpan && r.Session == cmp.Or(provenance.Str("sourceSessionKey"), r.Session)
		}))
	case provenance.Str("kind") != "internal_system":
		if message := cmp.Or(e.message(h, e.Run), e.onlyUnclaimed(h, false)); message != nil {
			e.Parent, e.MessageID = message.Seq, message.MessageID
			e.Inherit(message)
		}
	}
}

// descendFrom makes e the work of another run, and so of everyone who is behind that one now. Start may be nil.
func (e draft) descendFrom(h host.History, start *record.Envelope) {
	if start == nil {
		e.Doubt()
		return
	}
	e.Parent = start.Seq
	e.Inherit(host.RunOf(h, start.Run))
}

// retries handles a second attempt of a run, as after a model fallback: it has the first one's cause.
func (e draft) retries(h host.History) bool {
	first := host.Latest(h, e.Run, func(r *record.Envelope) bool {
		sameSender := e.Sender == "" || e.Sender == r.Sender
		return r.Event == record.RunStart && r.Run == e.Run && r.Session == e.Session && sameSender
	})
	if first != nil {
		e.JoinRun(h)
		e.Parent, e.MessageID = first.Parent, first.MessageID
	}
	return first != nil
}

// onlyUnclaimed returns the one message in the session, from the sender
// or from anyone, that nothing has answered, or nil.
func (e draft) onlyUnclaimed(h host.History, anyone bool) *record.Envelope {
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
	host.Latest(h, e.Session, func(r *record.Envelope) (done bool) {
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
		case r.Event == record.Command && (newest != nil || slices.Contains(claimed, r.Seq) || !e.soonAfter(r)):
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

func (e draft) soonAfter(r *record.Envelope) bool { return host.Within(time.Minute, r, &e.Envelope) }
