package coding

import (
	"cmp"
	"iter"
	"strings"
	"time"

	"audit-logger/internal/action"
	"audit-logger/internal/host"
	"audit-logger/internal/log/record"
)

const (
	// longestStart is how long after a call its agent may give the first prompt.
	longestStart = 10 * time.Minute
	// longestTyping is how long the words of a call may take to arrive as a prompt.
	longestTyping = 2 * time.Minute
)

// underGateway reports whether the agent descends from OpenClaw, which marks the environment of its children.
func (a *Agent) underGateway() bool {
	return a.Getenv(RuntimeVariable) != "" || a.Getenv("OPENCLAW_SHELL") != "" || a.Getenv("OPENCLAW_CLI") != ""
}

// gatewaySender returns the sender that OpenClaw names to a shell, or "". It only ever rules calls out.
func (a *Agent) gatewaySender() string {
	value, _ := record.Unmarshal([]byte(a.Getenv("OPENCLAW_CHANNEL_CONTEXT"))) // it is often not set
	context, _ := value.(map[string]any)
	return host.Object(context).Obj("sender").Str("id")
}

func isGateways(r *record.Envelope) bool { return r.Str("app") == "" }

// pane names the tmux pane or the screen session that the agent is in, or is "".
func (a *Agent) pane() string { return a.Getenv("TMUX_PANE") + a.Getenv("STY") }

// starter is what gave an agent a prompt.
type starter struct {
	parent int64
	behind *record.Envelope // it says who did
	mark   string           // of the shell, if that is how it was found
}

func starterOf(calls []*record.Envelope) *starter {
	parent, certain := host.CommonCause(calls)
	if !certain {
		return nil
	}
	return &starter{parent: parent, behind: calls[0]}
}

// findStarter returns the work of OpenClaw's from which a prompt comes, by the surest sign. When unsure it returns nil.
// Sender is the one that OpenClaw names to a shell.
func (e Draft) findStarter(h host.History, sender string) *starter {
	if e.agent.underGateway() {
		if found := cmp.Or(e.acpTurn(h), e.markedCall(h)); found != nil {
			return found
		}
	} else if e.agent.pane() == "" {
		return nil // nothing else lets a call type into an agent that a person has started
	}
	if calls := e.callsWithPrompt(h); calls != nil {
		return starterOf(calls)
	}
	return starterOf(e.possibleStarters(h, sender))
}

// followStarter makes the event, a prompt, the work of those who are behind its starter.
func (e Draft) followStarter(s *starter) {
	e.Source = host.FromHost // a model wrote the prompt, or the gateway has recorded who did
	if s == nil {
		e.Doubt()
		return
	}
	e.Parent, e.Span, e.TextTag = s.parent, s.mark, s.behind.TextTag
	e.Inherit(s.behind)
	e.Trigger = cmp.Or(s.behind.Trigger, e.Trigger)
}

// acpTurn finds the open turn that has the agent's session, or else the only one that has its prompt.
func (e Draft) acpTurn(h host.History) *starter {
	tag, over := PromptTag(h, e.Content.Text), map[string]bool{}
	var alike []*record.Envelope
	for r := range e.lately(h, longestStart) {
		switch {
		case r.Event == record.LLMEnd:
			over[r.Run] = true
		case r.Event != record.RunStart || r.Source != record.ACP || over[r.Run]:
		case r.SessionID == e.SessionID:
			return turnStarter(h, r)
		case r.TextTag == tag && tag != "" && !HasOwnRun(h, r):
			alike, over[r.Run] = append(alike, r), true
		}
	}
	if len(alike) != 1 {
		return nil
	}
	return turnStarter(h, alike[0])
}

func turnStarter(h host.History, turn *record.Envelope) *starter {
	behind := host.RunOf(h, turn.Run)
	behind.TextTag, behind.Trigger = turn.TextTag, turn.Trigger
	return &starter{parent: turn.Seq, behind: behind}
}

// HasOwnRun reports whether the agent's own hooks are recording a turn that OpenClaw has given it over ACP.
func HasOwnRun(h host.History, turn *record.Envelope) bool {
	isOwn := func(r *record.Envelope) bool { return r.Parent == turn.Seq && !isGateways(r) }
	return host.Latest(h, cmp.Or(turn.TextTag, turn.SessionID), isOwn) != nil
}

// markedCall finds the shell call whose mark the agent has inherited, or an earlier run that has found it.
// The mark says only who started the process, and tmux hands the mark of whoever started it to everyone.
func (e Draft) markedCall(h host.History) *starter {
	mark, pane, _ := strings.Cut(e.agent.Getenv("AUDIT_LOGGER_CALL"), ":")
	if mark == "" || pane != e.agent.pane() || e.processStart(h) == 0 || !e.agent.Headless() {
		return nil
	}
	found := host.Latest(h, mark, func(r *record.Envelope) bool { return r.Span == mark })
	switch {
	case found == nil:
		return nil
	case found.Event == record.ToolCall:
		return &starter{parent: found.Seq, behind: found, mark: mark}
	}
	return &starter{parent: found.Parent, behind: found, mark: mark}
}

// callsWithPrompt returns the recent calls that spell the prompt out, and have not reached an agent yet.
func (e Draft) callsWithPrompt(h host.History) (calls []*record.Envelope) {
	tag, spent := PromptTag(h, e.Content.Text), map[int64]bool{}
	if tag == "" {
		return nil
	}
	for r := range e.lately(h, longestTyping) {
		switch {
		case r.Event == record.RunStart, r.Event == record.RunInput, r.Result == record.Blocked:
			spent[r.Parent] = true
		case r.Event == record.ToolCall && r.TextTag == tag && !spent[r.Seq] && r.Decision != record.Deny:
			calls = append(calls, r)
		}
	}
	return calls
}

// possibleStarters returns the shell calls that may have started this agent, or nil unless one of them says that it
// starts one. A call that has ended cannot be told from any other, so it does not count.
func (e Draft) possibleStarters(h host.History, sender string) (calls []*record.Envelope) {
	began := e.processStart(h)
	results, taken := map[int64]string{}, map[int64]bool{}
	var later []*record.Envelope // the gateway's calls after the one in hand
	named := false
	for r := range e.lately(h, longestStart) {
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

// lately yields the records that are less than some time old, newest first.
func (e Draft) lately(h host.History, age time.Duration) iter.Seq[*record.Envelope] {
	return func(yield func(*record.Envelope) bool) {
		for r := range h.Recent("") {
			if !host.Within(age, r, &e.Envelope) || !yield(r) {
				return
			}
		}
	}
}

// processStart returns a "seq" before which one of the gateway's shells started this agent, or 0 if that is not
// known. It is 0 for any prompt but the first, since anyone may have typed that.
func (e Draft) processStart(h host.History) int64 {
	if e.agent.Getenv("OPENCLAW_SHELL") != "exec" && e.agent.Getenv(RuntimeVariable) == "" {
		return 0
	}
	last := host.Latest(h, e.Session, func(r *record.Envelope) bool { return r.Session == e.Session })
	if last == nil || last.Event != record.Session || last.Reason != "startup" && last.Reason != "resume" {
		return 0
	}
	return last.Seq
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
