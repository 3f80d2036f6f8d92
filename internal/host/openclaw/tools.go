package openclaw

import (
	"cmp"
	"strings"

	"audit-logger/internal/action"
	"audit-logger/internal/host"
	"audit-logger/internal/host/coding"
	"audit-logger/internal/log/record"
	"audit-logger/internal/plain"
)

const (
	fromPersist = "persist"
	spawnTool   = "sessions_spawn"
	sendTool    = "sessions_send"
)

func (e draft) readTool(kind string, event, ctx host.Object) {
	message := event.Obj("message")
	e.Event = kind
	e.Tool = cmp.Or(event.Str("toolName"), ctx.Str("toolName"), message.Str("toolName"))
	e.Call = cmp.Or(event.Str("toolCallId"), ctx.Str("toolCallId"), message.Str("toolCallId"))
	e.ToolKind = cmp.Or(event.Str("toolKind"), ctx.Str("toolKind"))
	e.Content.Params = event["params"]
}

func (e draft) readCall(event, ctx host.Object) {
	e.readTool(record.ToolCall, event, ctx)
	prompt := e.noteHandover()
	requester := ctx.Obj("requester")
	e.Sender, e.Owner, e.Channel = requester.Str("senderId"), requester.Flag("senderIsOwner"), requester.Str("channel")
	e.Resolver = func(h host.History) (int64, bool) {
		e.JoinCall(h)
		e.TextTag = coding.PromptTag(h, prompt)
		if e.Run == "" && e.Sender == "" && isSubagent(e.Session) {
			e.Doubt()
		}
		if outer := e.outerCall(h); outer != nil {
			e.Parent, e.Via = outer.Seq, outer.Tool
			e.Inherit(outer)
		}
		return 0, true
	}
}

// noteHandover notes what another agent needs to find a call that hands it work.
// It returns what may be a prompt to a coding agent.
func (e draft) noteHandover() (prompt string) {
	params := action.ParamsOf(e.Content.Params)
	switch {
	case (Tools{}).IsShell(e.Tool):
		return coding.NoteStarts(e.base)
	case e.Tool == "process":
		return params.Text("data", "text", "literal")
	case e.Tool == sendTool && isACP(params.Text("sessionKey")):
		e.ChildSession = params.Text("sessionKey")
	}
	return ""
}

// outerCall returns the call within which this one runs. The host builds the
// inner id as PREFIX:OUTER:TOOL:N.
func (e draft) outerCall(h host.History) *record.Envelope {
	if !strings.Contains(e.Call, ":"+e.Tool+":") {
		return nil
	}
	return host.Latest(h, cmp.Or(e.Run, e.Session), func(r *record.Envelope) bool {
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

func (e draft) readResult(event, ctx host.Object) {
	e.readTool(record.ToolResult, event, ctx)
	e.DurationMS = event.Int("durationMs")
	e.readOutcome(event)
	e.Resolver = e.PairResult
}

func (e draft) readPersisted(event, ctx host.Object) {
	e.readTool(record.ToolResult, event, ctx)
	e.Source, e.Echo = fromPersist, true
	e.DurationMS = event.Obj("message").Obj("details").Int("durationMs")
	e.readResultObject(event.Obj("message"), "", false)
	e.Resolver = e.PairResult
}

func (e draft) readApproval(event, ctx host.Object) {
	e.readTool(record.Approval, event, ctx)
	e.Action = event.Str("decision")
	e.Resolver = e.PairApproval
}
