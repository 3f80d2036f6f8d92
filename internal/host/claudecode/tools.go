package claudecode

import (
	"path"
	"strings"

	"audit-logger/internal/action"
	"audit-logger/internal/action/place"
	"audit-logger/internal/action/shell"
	"audit-logger/internal/host/coding"
	"audit-logger/internal/plain"
)

// Tools is what Claude Code's tools mean.
type Tools struct{ coding.Tools }

// Name implements action.Vocabulary.
func (Tools) Name() string { return coding.ClaudeCode }

// Request implements action.Vocabulary.
func (Tools) Request(tool, _ string, p action.Params) (r action.Request, known bool) {
	switch name := coding.TableName(tool); name {
	case "monitor":
		return coding.Request(action.Shell, p)
	case "workflow": // a script that only starts subagents, whose calls are reported
		r.Subject = p.Text("name", "scriptPath", "description")
		r.Add(action.Read, "", p.All("scriptPath")...)
	case "cron_create", "schedule_wakeup":
		r.Subject = p.Text("prompt")
		r.Change("schedule", "", r.Subject)
	case "cron_delete":
		r.Change("schedule", p.Text("id"), "remove")
	case "send_message":
		r.Add(action.Send, p.Text("message"), "session:"+p.Text("to"))
	case "read_mcp_resource_tool":
		r.Subject, r.Outside = p.Text("uri"), true
	case "skill":
		r.Subject = p.Text("skill")
	case "ask_user_question", "enter_plan_mode", "exit_plan_mode", "enter_worktree", "exit_worktree", "cron_list",
		"list_agents", "list_mcp_resources_tool", "report_findings", "kill_shell",
		"task_create", "task_get", "task_list", "task_update", "task_stop":
	default:
		return coding.Request(name, p)
	}
	return r, true
}

// Place implements action.Vocabulary. A project has a .claude folder too.
// Package place knows the settings and credentials, as it does those of other programs.
func (Tools) Place(key string, _ place.Roots) place.Set {
	if name := path.Base(key); name == "claude.md" || name == "claude.local.md" {
		return place.Instructions
	}
	rest, inside := coding.InFolder(".claude", key)
	top, _, _ := strings.Cut(rest, "/")
	switch {
	case !inside:
	case key == "~/.claude":
		return place.AgentState
	case top == "rules", top == "output-styles":
		return place.Instructions
	case top == "skills", top == "commands", top == "agents":
		return place.Skills
	case top == "plugins":
		return place.AgentCode
	case plain.Glob("projects/*/memory*", rest), top == "agent-memory":
		return place.Memory
	case rest == "projects", rest == "history.jsonl", plain.Glob("projects/*.jsonl", rest):
		return place.Conversations
	}
	return 0
}

// Explain implements action.Vocabulary.
func (Tools) Explain(c *shell.Command) {
	if coding.Run(c) == coding.ClaudeCode {
		coding.ExplainCommand(c)
	}
}
