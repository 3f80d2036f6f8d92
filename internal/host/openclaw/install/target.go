package install

import (
	"path/filepath"

	"audit-logger/internal/host"
)

// Target is one OpenClaw installation.
type Target struct{ host.Site }

// Hook is the folder that OpenClaw loads.
func (t Target) Hook() string { return filepath.Join(t.State, "hooks", ID) }

// OpenClaw returns a line for the user's shell that aims openclaw at this installation.
func (t Target) OpenClaw(args ...string) string {
	if t.Profile != "" {
		args = append([]string{"--profile", t.Profile}, args...)
	}
	line := host.CommandLine("openclaw", args...)
	if t.Named {
		return "OPENCLAW_STATE_DIR=" + host.Quote(t.State) + " " + line
	}
	return line
}
