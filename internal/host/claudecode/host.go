// Package claudecode is the host Claude Code: its events, tools, transcripts and settings.
package claudecode

import (
	"context"
	"os"
	"path/filepath"

	"audit-logger/internal/host"
	"audit-logger/internal/host/coding"
	"audit-logger/internal/plain"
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
		Host: coding.ClaudeCode, Title: "Claude Code", Program: "claude", Getenv: getenv,
		Folder: ".claude", FolderVar: "CLAUDE_CONFIG_DIR", File: "settings.json",
		Events: []string{"PostToolUseFailure", "PostToolBatch", "StopFailure"},
		Next:   "Restart any Claude Code that is running.",
		Check:  checkSwitch,
	}}
}

// ShellMark implements host.ShellMarker.
func (Host) ShellMark() string { return "CLAUDECODE=1" }

// checkSwitch looks for disableAllHooks in the user's settings, and in those of the project that we are in.
func checkSwitch(_ context.Context, settings, _ string) host.Check {
	project, _ := filepath.Abs(".claude") // without a working folder there is no project
	for _, path := range []string{
		settings, filepath.Join(project, "settings.json"), filepath.Join(project, "settings.local.json"),
	} {
		text, _ := os.ReadFile(path) // a project need have none
		if coding.Decode(plain.Decode(text)).Flag("disableAllHooks").Value {
			fix := "${EDITOR:-vi} " + host.Quote(path)
			return host.Finding(host.Fail, fix, "%s has disableAllHooks, so nothing is recorded", path)
		}
	}
	return host.Fine("the hooks are in %s", settings)
}
