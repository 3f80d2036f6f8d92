package openclaw

import (
	"strings"

	"audit-logger/internal/host/coding"
	"audit-logger/internal/log/record"
)

// IsOperator implements action.Customs. The CLI, the TUI and the web chat hold
// the gateway's token, though the host does not call them owners.
func (Tools) IsOperator(channel, id string) bool {
	return channel == "webchat" || channel == "" && id == "cli"
}

// IsScheduled implements action.Customs.
func (Tools) IsScheduled(e *record.Envelope) bool {
	return e.Event == record.Cron || e.Trigger == "cron" || e.Trigger == "heartbeat"
}

// IsWebhook implements action.Customs. Mail and webhooks have sessions of their own.
func (Tools) IsWebhook(session string) bool {
	return strings.HasPrefix(session, "hook:") || strings.Contains(session, ":hook:")
}

// IsUnload implements action.Customs.
func (Tools) IsUnload(e *record.Envelope) bool {
	return e.Event == record.Recording && e.Action == "off" && e.Reason == "plugin replacement"
}

// Server implements action.Customs.
func (Tools) Server(tool string) string { return coding.Tools{}.Server(tool) }

// IsOwnChat implements action.Customs.
func (Tools) IsOwnChat(target string) bool {
	return target == ownChat || strings.HasPrefix(target, "session:")
}

// IsOpenPage implements action.Customs.
func (Tools) IsOpenPage(target string) bool { return target == openPage }

// ShellMark implements host.ShellMarker.
func (Tools) ShellMark() string { return "OPENCLAW_SHELL=exec" }
