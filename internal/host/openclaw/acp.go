package openclaw

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"audit-logger/internal/host"
	"audit-logger/internal/host/coding"
	"audit-logger/internal/log/record"
)

// longestWait is how long a call or a message may wait for its turn over ACP, and still be found without its run's id.
const longestWait = time.Hour

func isACP(session string) bool { return strings.Contains(session, ":acp:") }

// readACPTurn reads a prompt that OpenClaw gives another agent over ACP. It is a run, with the source "acp".
func (e draft) readACPTurn(event host.Object) {
	e.Event, e.Source, e.Trigger = record.RunStart, record.ACP, host.ByPerson
	e.SessionID, e.Content.Text = event.Str("agentSessionId"), event.Text("prompt")
	e.Add("workspace", event.Str("cwd"))
	// These go into the draft so as to take the form in which the log has them.
	request, steers := strings.CutSuffix(event.Str("requestId"), ":steer")
	e.MessageID, e.ChildSession = request, event.Str("spawnedBy")
	byAgent := event.Str("provenance") != "human" && !steers
	e.Resolver = func(h host.History) (int64, bool) {
		message, spawner := e.MessageID, e.ChildSession
		e.MessageID, e.ChildSession, e.TextTag = "", "", coding.PromptTag(h, e.Content.Text)
		if e.retries(h) {
			return 0, true
		}
		if spawn := host.SpawnOf(h, e.Run); spawn != nil {
			e.Parent = spawn.Parent
			e.Inherit(spawn)
			return 0, true
		}
		if !e.followMessage(h, message, steers) {
			e.followHandover(h, spawner, byAgent)
		}
		return 0, true
	}
}

// followMessage ties a turn to its message in a bound chat, or to "/acp steer", which may be from any chat.
func (e draft) followMessage(h host.History, id string, steers bool) bool {
	message := e.message(h, id)
	if steers {
		message = e.onlySteering(h, id)
	}
	if message != nil {
		e.Parent, e.MessageID = message.Seq, message.MessageID
		e.Inherit(message)
	}
	return message != nil
}

func (e draft) onlySteering(h host.History, id string) (only *record.Envelope) {
	for r := range h.Recent(id) {
		if r.Event != record.Command || r.Action != "acp" || r.MessageID != id || !e.waitedFor(r) {
			continue
		}
		if only != nil {
			return nil
		}
		only = r
	}
	return only
}

func (e draft) waitedFor(r *record.Envelope) bool { return host.Within(longestWait, r, &e.Envelope) }

// followHandover ties a turn to a call that has not yet said which run it began: the spawn, if this is
// the session's first turn, and else a message to the session.
func (e draft) followHandover(h host.History, spawner string, byAgent bool) {
	isFirst := host.Latest(h, e.Session, func(r *record.Envelope) bool {
		return r.Event == record.RunStart && r.Session == e.Session
	}) == nil
	var spawns, sends []*record.Envelope
	spent := map[int64]bool{}
	for r := range h.Recent("") {
		if !e.waitedFor(r) {
			break
		}
		switch {
		case r.Event == record.ToolResult, r.Event == record.RunStart:
			spent[r.Parent] = true
		case r.Event != record.ToolCall, spent[r.Seq], r.Decision == record.Deny:
		case r.Tool == spawnTool && isFirst && r.Session == spawner:
			spawns = append(spawns, r)
		case r.Tool == sendTool && byAgent && r.ChildSession == e.Session:
			sends = append(sends, r)
		}
	}
	calls := slices.Concat(spawns, sends)
	parent, certain := host.CommonCause(calls)
	if !certain {
		e.Doubt()
		return
	}
	e.Parent, e.Trigger = parent, cmp.Or(calls[0].Trigger, e.Trigger)
	e.Inherit(calls[0])
}

// leftToAgent reports whether the agent's own hooks record the calls of e's turn.
// They say more, and in time for a policy.
func (e draft) leftToAgent(h host.History) bool {
	turn := host.Latest(h, e.Run, func(r *record.Envelope) bool { return r.Event == record.RunStart && r.Run == e.Run })
	return turn != nil && coding.HasOwnRun(h, turn)
}

func (e draft) readACPCall(event host.Object) {
	e.readACPTool(record.ToolCall, event)
	prompt := e.noteHandover()
	e.Resolver = func(h host.History) (int64, bool) {
		e.JoinCall(h)
		e.TextTag = coding.PromptTag(h, prompt)
		return 0, !e.leftToAgent(h)
	}
}

func (e draft) readACPResult(event host.Object) {
	e.readACPTool(record.ToolResult, event)
	e.readACPOutcome(event.Obj("end"))
	e.Resolver = func(h host.History) (int64, bool) {
		if e.leftToAgent(h) {
			return 0, false
		}
		return e.PairResult(h)
	}
}

func (e draft) readACPEnd(event host.Object) {
	e.readRunContext(record.LLMEnd, nil)
	e.Content.Text, e.Content.Error = event.Text("text"), event.Text("error")
	switch {
	case event.Str("status") == "cancelled":
		e.Result, e.Reason = record.Error, "aborted"
	case e.Content.Error != "":
		e.Result, e.Reason = record.Error, "error"
	}
}
