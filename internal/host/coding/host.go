// Package coding is what Claude Code and Codex have in common: the form of their
// hooks, replies and settings, and the tools that every coding agent has.
//
// Each event is one process, and several run at once. All that one knows of
// another comes from the log, under its lock.
package coding

import (
	"cmp"

	"audit-logger/internal/host"
	"audit-logger/internal/log/record"
)

const beforeCall = "PreToolUse"

// Hooks is the part of a host.Host that is the same for every coding agent.
type Hooks struct{}

// Identify implements host.Host.
func (Hooks) Identify(start []byte) (hook, tool, id string) {
	hook = host.FindString(start, "hook_event_name")
	if hook != beforeCall {
		return hook, "", "" // only a call can be denied
	}
	return hook, host.FindString(start, "tool_name"), ""
}

// ExitCode implements host.Host. It is never 2, which would block the call, the prompt or the agent's stop.
// A denial is read only after 0.
func (Hooks) ExitCode(r host.Reply) int {
	if r.OK || r.Unjudged {
		return 0
	}
	return 1
}

// AppendReply appends a denial or a question, or else nothing: "allow" would skip the host's own question.
func (Hooks) AppendReply(b []byte, r host.Reply) []byte {
	reason := cmp.Or(r.Reason, "the policy says "+r.Decision)
	switch {
	case r.Unjudged:
		r.Decision, reason = record.Deny, "a policy is in force, and "+r.Error
	case r.Decision != record.Deny && r.Decision != record.Ask:
		return b
	}
	b = record.AppendMember(append(b, `{"hookSpecificOutput":{`...), "hookEventName", beforeCall)
	b = record.AppendMember(append(b, ','), "permissionDecision", r.Decision)
	b = record.AppendMember(append(b, ','), "permissionDecisionReason", host.Program+": "+reason)
	return append(b, "}}\n"...)
}
