// Package codex is the host Codex: its events, tools, transcripts and settings.
package codex

import (
	"audit-logger/internal/host"
	"audit-logger/internal/host/coding"
	"audit-logger/internal/log/record"
)

// Host implements host.Host.
type Host struct {
	Tools
	coding.Hooks
	coding.Setup
}

// New returns the host, as it is found in an environment.
func New(getenv func(string) string) Host {
	return Host{Setup: coding.Setup{
		Host: coding.Codex, Title: "Codex", Program: "codex", Getenv: getenv,
		Folder: ".codex", FolderVar: "CODEX_HOME", File: "hooks.json",
		Events: []string{"Interrupt"},
		Next:   "Codex skips a hook that you have not trusted: start it, type /hooks, and trust those of audit-logger.",
		Check:  checkTrust,
	}}
}

// ShellMark implements host.ShellMarker.
func (Host) ShellMark() string { return "CODEX_CI=1" }

// AppendReply implements host.Host. Codex runs a call that is answered with "ask", so that is denied.
func (h Host) AppendReply(b []byte, r host.Reply) []byte {
	if r.Decision == record.Ask {
		r.Decision, r.Reason = record.Deny, "this call needs approval, for which Codex cannot be made to ask. "+r.Reason
	}
	return h.Hooks.AppendReply(b, r)
}
