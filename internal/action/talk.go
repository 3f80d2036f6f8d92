package action

import "audit-logger/internal/log/record"

// Talk is the part of a Vocabulary that says how a host converses.
type Talk interface {
	// Spoken returns a model's text without what is meant for the host.
	Spoken(text string) string
	// WithoutNotices returns outside content without the warnings that the host puts before it.
	WithoutNotices(text string) string
	// Occasion says why the turn that a record begins took place.
	Occasion(first *record.Envelope) Occasion
	// AgentName returns what an agent calls itself, or "". It is hostile text. Workspace may be empty.
	AgentName(state, agent, workspace string) string
}

// Occasion is why a turn took place. For a person's turn it is the zero value.
type Occasion struct {
	// Scheduled says that the clock set it off.
	Scheduled bool
	// Internal says that it is the host's own business, and no conversation.
	Internal bool
	// Relayed says that the host wrote its prompt, to pass on another run's result.
	Relayed bool
}
