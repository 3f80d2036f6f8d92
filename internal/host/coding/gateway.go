package coding

import (
	"iter"
	"math"
	"slices"
	"strings"
	"time"

	"audit-logger/internal/action"
	"audit-logger/internal/action/shell"
	"audit-logger/internal/host"
	"audit-logger/internal/log/record"
)

// The hosts' names.
const (
	ClaudeCode = "claude-code"
	Codex      = "codex"
)

// startsFact is the fact of a shell call that names the coding agents which its command starts.
const startsFact = "starts"

// longestStart is how long after a call its agent may give the first prompt.
const longestStart = 10 * time.Minute

// Run returns the host whose program a command is, or "".
func Run(c *shell.Command) string {
	name, _, _ := strings.Cut(c.Name, "@") // npx @openai/codex@latest
	switch name {
	case "claude", "claude-code":
		return ClaudeCode
	case "codex":
		return Codex
	}
	return ""
}

// NoteStarts gives a shell call the fact by which an agent that it starts will find it.
func NoteStarts(call *host.Event) {
	command := action.ParamsOf(call.Content.Params).Command()
	if !strings.Contains(command, "claude") && !strings.Contains(command, "codex") {
		return
	}
	defer func() { _ = recover() }() // text that makes the parser panic must still be recorded
	var started []string
	shell.Walk(command, "", func(c *shell.Command) shell.Marks {
		if name := Run(c); name != "" && c.Machine == "" && !slices.Contains(started, name) {
			started = append(started, name)
		}
		return 0
	})
	call.Add(startsFact, strings.Join(started, ","))
}

// underGateway reports whether the agent descends from OpenClaw, which marks the environment of its children.
func (a *Agent) underGateway() bool {
	return a.Hosted || a.Getenv("OPENCLAW_SHELL") != "" || a.Getenv("OPENCLAW_CLI") != ""
}

// gatewaySender returns the sender that OpenClaw names to a shell, or "". It only ever rules calls out.
func (a *Agent) gatewaySender() string {
	value, _ := record.Unmarshal([]byte(a.Getenv("OPENCLAW_CHANNEL_CONTEXT"))) // it is often not set
	context, _ := value.(map[string]any)
	return host.Object(context).Obj("sender").Str("id")
}

func isGateways(r *record.Envelope) bool { return r.Str("app") == "" }

// findStarter ties a session's first run to the OpenClaw call that started the agent. When unsure it names nobody.
func (e Draft) findStarter(h host.History, sender string) {
	e.Source = host.FromHost // a model wrote the prompt
	calls := e.possibleStarters(h, sender)
	parent, certain := commonCause(calls)
	if !certain {
		e.Doubt()
		return
	}
	e.Parent = parent
	e.Inherit(calls[0])
	if calls[0].Trigger != "" {
		e.Trigger = calls[0].Trigger
	}
}

// possibleStarters returns the shell calls that may have started this agent, or nil unless one of them says that it
// starts one. A call that has ended cannot be told from any other, so an agent that it left behind has none.
func (e Draft) possibleStarters(h host.History, sender string) (calls []*record.Envelope) {
	began := e.processStart(h)
	results, taken := map[int64]string{}, map[int64]bool{}
	var later []*record.Envelope // the gateway's calls after the one in hand
	named := false
	for r := range e.lately(h) {
		switch {
		case r.Event == record.RunStart && r.Agent == e.Agent:
			taken[r.Parent] = true
		case !isGateways(r):
		case r.Event == record.ToolResult:
			results[r.Parent] = r.Result
		case r.Event == record.ToolCall:
			result, answered := results[r.Seq]
			starts := strings.Contains(r.Str(startsFact), e.Agent) && !taken[r.Seq]
			alive := !answered || starts && (result == record.Running || result == record.Pending)
			ran := r.Seq < began && r.Tool == action.Shell && r.Decision != record.Deny
			if alive && ran && host.Agree(r.Sender, sender) {
				calls, named = append(calls, r), named || starts
				calls = append(calls, typedByOthers(r, later)...)
			}
			later = append(later, r)
		}
	}
	if !named {
		return nil
	}
	return calls
}

// lately yields the records among which the agent's starter may be, newest first.
func (e Draft) lately(h host.History) iter.Seq[*record.Envelope] {
	return func(yield func(*record.Envelope) bool) {
		for r := range h.Recent("") {
			if !host.Within(longestStart, r, &e.Envelope) || !yield(r) {
				return
			}
		}
	}
}

// processStart returns a "seq" before which the gateway's shell started this agent, or 0 if that is not
// known. It is 0 for any prompt but the first, since anyone may have typed that.
func (e Draft) processStart(h host.History) int64 {
	last := host.Latest(h, e.Session, func(r *record.Envelope) bool { return r.Session == e.Session })
	switch {
	case e.agent.Hosted && last == nil && !e.runtimeIsDue(h):
		return math.MaxInt64 // it is in the runtime's own shell, and its start was left to the gateway
	case e.agent.Getenv("OPENCLAW_SHELL") != "exec", last == nil, last.Event != record.Session:
		return 0
	case last.Reason == "startup", last.Reason == "resume":
		return last.Seq
	}
	return 0
}

// runtimeIsDue reports whether the gateway has a run that has done nothing since it was last spoken to.
func (e Draft) runtimeIsDue(h host.History) bool {
	moved := map[string]bool{"": true}
	for r := range e.lately(h) {
		if isGateways(r) && !moved[r.Run] && (r.Event == record.RunStart || r.Event == record.RunInput) {
			return true
		}
		moved[r.Run] = true
	}
	return false
}

// typedByOthers returns the later calls by which another run may have typed into the program that a call started.
func typedByOthers(call *record.Envelope, later []*record.Envelope) (typed []*record.Envelope) {
	for _, r := range later {
		if r.Tool == "process" && r.Session == call.Session && r.Run != call.Run {
			typed = append(typed, r)
		}
	}
	return typed
}

// leaveToGateway drops the events of an agent that is OpenClaw's runtime, since the gateway reports them with their
// sender, and asks the policy. Of a call that the gateway turns out not to have reported, the result is kept.
func (e Draft) leaveToGateway() {
	resolve, earlier := e.Resolver, e.Earlier
	e.Earlier = func(h host.History) []*host.Event {
		if earlier == nil || e.gatewayReports(h) {
			return nil
		}
		return earlier(h)
	}
	e.Resolver = func(h host.History) (int64, bool) {
		switch {
		case e.gatewayReports(h) && !e.isUnreported(h):
			return 0, false
		case resolve == nil:
			return 0, true
		}
		return resolve(h)
	}
}

// gatewayReports tells the runtime from an agent that inherited its environment, and from one whose gateway is silent.
func (e Draft) gatewayReports(h host.History) bool {
	session := e.In.Str("session_id")
	ownRun := host.Latest(h, session, func(r *record.Envelope) bool {
		return r.Session == session && (r.Event == record.RunStart || r.Event == record.ToolCall)
	})
	if ownRun != nil || e.Event == record.RunStart && e.possibleStarters(h, "") != nil {
		return false
	}
	for r := range h.Recent("") {
		switch {
		case !isGateways(r):
		case r.Event == record.Gateway, r.Event == record.Recording:
			return r.Action == "start" || r.Action == "on"
		case r.Session != "":
			return true
		}
	}
	return false
}

// isUnreported reports whether the event is the result of a call that the log lacks.
func (e Draft) isUnreported(h host.History) bool {
	// The gateway runs its own tools itself, under ids of its own.
	if e.Event != record.ToolResult || strings.HasPrefix(e.Tool, "mcp__openclaw__") {
		return false
	}
	return host.Latest(h, e.Call, func(r *record.Envelope) bool { return r.Call == e.Call }) == nil
}
