// Package hosttest gives tests the model that the program uses.
package hosttest

import (
	"audit-logger/internal/action"
	"audit-logger/internal/config"
	"audit-logger/internal/host/claudecode"
	"audit-logger/internal/host/codex"
	"audit-logger/internal/host/openclaw"
)

// Model returns the model of a state folder, with every host.
func Model(paths config.Paths) *action.Model {
	return action.NewModel(paths, openclaw.Tools{}, claudecode.Tools{}, codex.Tools{})
}

// WrapperTool is the tool through which the first host calls others.
const WrapperTool = "tool_call"
