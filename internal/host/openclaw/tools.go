package openclaw

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"audit-logger/internal/log/record"
	"audit-logger/internal/plain"
)

const (
	fromPersist = "persist"
	spawnTool   = "sessions_spawn"
	// repeatGap is how close together the host fires a hook twice.
	repeatGap = 100 * time.Millisecond
)

func (e *Event) readTool(kind string, event, ctx object) {
	message := event.obj("message")
	e.Event = kind
	e.Tool = cmp.Or(event.str("toolName"), ctx.str("toolName"), message.str("toolName"))
	e.Call = cmp.Or(event.str("toolCallId"), ctx.str("toolCallId"), message.str("toolCallId"))
	e.ToolKind = cmp.Or(event.str("toolKind"), ctx.str("toolKind"))
	e.Content.Params = event["params"]
}

func (e *Event) readCall(event, ctx object) {
	e.readTool(record.ToolCall, event, ctx)
	requester := ctx.obj("requester")
	e.Sender, e.Owner, e.Channel = requester.str("senderId"), requester.flag("senderIsOwner"), requester.str("channel")
	e.resolve = func(h History) (int64, bool) {
		trigger, workspace := e.joinRun(h)
		e.Add("workspace", workspace)
		if trigger != "user" {
			e.Trigger = trigger
		}
		if outer := e.outerCall(h); outer != nil {
			e.Parent, e.Via = outer.Seq, outer.Tool
			e.inherit(outer)
		}
		return 0, true
	}
}

// outerCall returns the call within which this one runs. The host builds the
// inner id as PREFIX:OUTER:TOOL:N.
func (e *Event) outerCall(h History) *record.Envelope {
	if !strings.Contains(e.Call, ":"+e.Tool+":") {
		return nil
	}
	return latest(h, cmp.Or(e.Run, e.Session), func(r *record.Envelope) bool {
		return r.Event == record.ToolCall && r.Run == e.Run && r.Session == e.Session && r.Call != "" &&
			strings.Contains(e.Call, ":"+idPart(r.Call)+":"+e.Tool+":")
	})
}

// idPart is the host's way of putting one call id into another.
func idPart(id string) string {
	var b strings.Builder
	replacing := false
	for _, r := range strings.TrimSpace(id) {
		safe := r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || strings.ContainsRune("_.:-", r)
		if safe {
			b.WriteRune(r)
		} else if !replacing {
			b.WriteByte('_')
		}
		replacing = !safe
	}
	return plain.Prefix(b.String(), 120)
}

func (e *Event) readResult(event, ctx object) {
	e.readTool(record.ToolResult, event, ctx)
	e.DurationMS = event.integer("durationMs")
	e.readOutcome(event["result"], event.text("error"))
	e.resolve = e.pairResult
}

func (e *Event) readPersisted(event, ctx object) {
	e.readTool(record.ToolResult, event, ctx)
	e.Source, e.Echo = fromPersist, true
	e.DurationMS = event.obj("message").obj("details").integer("durationMs")
	e.readOutcome(event["message"], "")
	e.resolve = e.pairResult
}

// sameCall reports whether r has e's call id, which is unique at best within a run.
func (e *Event) sameCall(r *record.Envelope) bool {
	return r.Call == e.Call && agree(r.Run, e.Run) && agree(r.Session, e.Session) && agree(r.Tool, e.Tool) &&
		(r.Event == record.ToolCall || r.Event == record.ToolResult || r.Event == record.Approval)
}

// pairResult ties a result to the oldest call of its id that has none, or folds it into the other hook's record.
func (e *Event) pairResult(h History) (int64, bool) {
	var call, newest *record.Envelope
	var answered, refused []int64
	for r := range h.Recent(cmp.Or(e.Session, e.Run, e.Call)) {
		if r.Event == record.RunStart && r.Session == e.Session && (e.Run == "" || r.Run == e.Run) {
			break
		}
		if !e.sameCall(r) {
			continue
		}
		switch r.Event {
		case record.Approval:
			if !strings.HasPrefix(r.Action, "allow") {
				refused = append(refused, r.Parent)
			}
			continue
		case record.ToolResult:
			if newest == nil && r.Source != e.Source {
				return r.Seq, false
			}
			answered = append(answered, r.Parent)
		case record.ToolCall:
			// Calls that share an id and overlap were made together. An older one just never got its result.
			if !slices.Contains(answered, r.Seq) && (call == nil || within(repeatGap, r, call)) {
				call = r
			}
		}
		newest = cmp.Or(newest, r)
	}
	if call == nil {
		if newest != nil && newest.Parent != 0 && newest.Result == e.Result && within(repeatGap, newest, &e.Envelope) &&
			latest(h, e.Call, func(r *record.Envelope) bool { return r.Seq == newest.Parent && r.Event == record.ToolCall }) != nil {
			return newest.Seq, false
		}
		if e.joinRun(h); e.Parent == 0 && e.outlasted(h) {
			e.AddOther(record.Unnamed) // so that the rest of the run does not pass for one person's
		}
		return 0, true
	}
	e.follow(call)
	if e.Result == record.Error && !e.ExitCode.Set && (call.Decision == "deny" || slices.Contains(refused, call.Seq)) {
		e.Result = record.Blocked
	}
	return 0, true
}

// outlasted reports whether so much was recorded while a call ran that its start is out of sight.
func (e *Event) outlasted(h History) bool {
	var oldest *record.Envelope
	for oldest = range h.Recent("") {
	}
	began := e.Time().Add(-time.Duration(e.DurationMS.Value) * time.Millisecond)
	return oldest != nil && oldest.Seq > 1 && oldest.Time().After(began)
}

// follow makes e a consequence of a call.
func (e *Event) follow(call *record.Envelope) {
	e.inherit(call)
	e.Parent, e.Via = call.Seq, call.Via
	e.Run, e.Tool, e.ToolKind = cmp.Or(e.Run, call.Run), cmp.Or(e.Tool, call.Tool), cmp.Or(e.ToolKind, call.ToolKind)
}

func (e *Event) readApproval(event, ctx object) {
	e.readTool(record.Approval, event, ctx)
	e.Action = event.str("decision")
	e.resolve = func(h History) (int64, bool) {
		call := latest(h, cmp.Or(e.Call, e.Session), func(r *record.Envelope) bool { return r.Event == record.ToolCall && e.sameCall(r) })
		if call != nil {
			e.follow(call)
		} else {
			e.joinRun(h)
		}
		return 0, true
	}
}
