// Package openclaw is the host OpenClaw: its events, replies and tools. Its folders install and check the plugin.
package openclaw

import (
	"context"

	"audit-logger/internal/host"
	"audit-logger/internal/host/openclaw/health"
	"audit-logger/internal/host/openclaw/install"
	"audit-logger/internal/log/record"
)

// wrapperTool is the tool through which OpenClaw calls MCP and other deferred tools.
// The real call has its own records.
const wrapperTool = "tool_call"

// Host implements host.Host.
type Host struct{ Tools }

// FindSite finds the state folder as OpenClaw does. The arguments are the flags --state-dir and --profile.
func FindSite(stateDir, profile string, getenv func(string) string) (host.Site, error) {
	return install.FindSite(stateDir, profile, getenv)
}

// Installed implements host.Host.
func (Host) Installed(site host.Site) bool { return install.Installed(site) }

// Install implements host.Host.
func (Host) Install(ctx context.Context, o host.Installation) (*host.Report, error) {
	return install.Install(ctx, o)
}

// Uninstall implements host.Host.
func (Host) Uninstall(ctx context.Context, o host.Installation) (*host.Report, error) {
	return install.Uninstall(ctx, o)
}

// Examine implements host.Host.
func (Host) Examine(ctx context.Context, site host.Site, version string) host.Health {
	return health.Examine(ctx, site, version)
}

// AppendReply appends one line of JSON. It is by hand because an encoder's
// first use of a type costs a one-event process more than its signature.
func (Host) AppendReply(b []byte, r host.Reply) []byte {
	members := [...]record.Fact{
		{Name: "seq", Value: r.Seq},
		{Name: "decision", Value: r.Decision},
		{Name: "reason", Value: r.Reason},
		{Name: "asker", Value: r.Asker},
		{Name: "subject", Value: r.Subject},
		{Name: "warning", Value: r.Warning},
		{Name: "ship", Value: r.Ship},
		{Name: "error", Value: r.Error},
		{Name: "retry", Value: r.Retry},
	}
	b = record.AppendMember(append(b, '{'), "ok", r.OK)
	for _, m := range members {
		if m.Value != "" && m.Value != false && m.Value != int64(0) {
			b = record.AppendMember(append(b, ','), m.Name, m.Value)
		}
	}
	return append(b, '}', '\n')
}

// ExitCode is 1 when a good event could not be stored, and 2 for a bad event.
func (Host) ExitCode(r host.Reply) int {
	switch {
	case r.OK:
		return 0
	case r.Retry:
		return 1
	}
	return 2
}
