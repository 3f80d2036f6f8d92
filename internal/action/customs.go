package action

import "audit-logger/internal/log/record"

// Customs is the part of a [Vocabulary] that says what a host's people, sessions and records mean.
type Customs interface {
	// IsOperator reports whether a sender is at the host's own console, and so no stranger.
	IsOperator(channel, id string) bool
	// IsScheduled reports whether a record is of work that a clock set off.
	IsScheduled(e *record.Envelope) bool
	// IsWebhook reports whether the messages of a session come from outside, and not from a user.
	IsWebhook(session string) bool
	// IsUnload reports whether recording stopped because the host unloaded us, which may be half of a reload.
	IsUnload(e *record.Envelope) bool
	// IsOwnChat reports whether the target of a send is the conversation under way, or another of the agent's own.
	IsOwnChat(target string) bool
	// IsOpenPage reports whether the target of a send stands for whatever page the browser shows.
	IsOpenPage(target string) bool
	// Server returns the MCP server that a tool belongs to, or "".
	Server(tool string) string
}

// Hosts returns the vocabulary of every host. The caller must not change the list.
func (m *Model) Hosts() []Vocabulary { return m.hosts }
