package codex

import (
	"path"
	"strings"

	"audit-logger/internal/action"
	"audit-logger/internal/action/place"
	"audit-logger/internal/action/shell"
	"audit-logger/internal/host/coding"
)

// Tools is what Codex's tools mean.
type Tools struct{ coding.Tools }

// Name implements action.Vocabulary.
func (Tools) Name() string { return coding.Codex }

// Request implements action.Vocabulary.
func (Tools) Request(tool, _ string, p action.Params) (r action.Request, known bool) {
	switch name := coding.TableName(tool); name {
	case "send_input":
		r.Add(action.Send, p.Text("message"), "session:"+p.Text("target", "id"))
	case "read_mcp_resource":
		r.Subject, r.Outside = p.Text("uri"), true
	case "list_mcp_resources", "list_mcp_resource_templates", "list_agent_models", "close_agent", "resume_agent",
		"request_user_input", "get_goal", "create_goal", "update_goal":
	default:
		return coding.Request(name, p)
	}
	return r, true
}

// Place implements action.Vocabulary. A project has a .codex folder too.
// Package place knows config.toml and auth.json, as it does the settings and credentials of other programs.
func (Tools) Place(key string, _ place.Roots) place.Set {
	if name := path.Base(key); name == "agents.md" || name == "agents.override.md" {
		return place.Instructions
	}
	if _, inside := coding.InFolder(".agents/skills", key); inside {
		return place.Skills
	}
	if key == "~/.codex" {
		return place.AgentState
	}
	rest, _ := coding.InFolder(".codex", key)
	switch top, _, _ := strings.Cut(rest, "/"); top {
	case ".credentials.json": // of MCP servers
		return place.Credential
	case "hooks.json", "rules":
		return place.AgentConfig
	case "skills", "prompts":
		return place.Skills
	case "plugins":
		return place.AgentCode
	case "memories":
		return place.Memory
	case "sessions", "archived_sessions", "history.jsonl":
		return place.Conversations
	}
	return 0
}

// Explain implements action.Vocabulary.
func (Tools) Explain(c *shell.Command) {
	if coding.Run(c) == coding.Codex {
		coding.ExplainCommand(c)
	}
}
