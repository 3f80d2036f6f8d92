package coding

import (
	"slices"
	"strings"

	"audit-logger/internal/action"
	"audit-logger/internal/action/flow"
	"audit-logger/internal/action/shell"
	"audit-logger/internal/log/record"
)

// Request is the table of the tools that coding agents have in common, OpenClaw among them. Names are in snake case.
func Request(tool string, p action.Params) (r action.Request, known bool) {
	switch tool {
	case action.Shell:
		r = runsShell(p)
	case "write_stdin":
		r = typesInProgram(p)
	case "read", "grep":
		r = readsFiles(p)
	case "ls", "glob", "find": // names, and not what the files hold
		r.Subject = p.Text("pattern", "path")
	case "write", "edit", "multi_edit", "notebook_edit":
		r = writesFiles(p)
	case "apply_patch":
		r = patchesFiles(p)
	case "view_image":
		r = viewsMedia(p)
	case "web_fetch":
		r.Subject, r.Outside = p.Text("url"), true
		r.Visit(p.All("url")...)
	case "web_search":
		r.Subject, r.Outside = p.Text("query"), true
	case "wait", "wait_agent", "task_output", "bash_output":
		r.Polls = true
	case "tool_search":
		r.Subject = p.Text("query")
	case "update_plan", "todo_write":
	default:
		if !spawns(tool) {
			return r, false
		}
		r.Subject = p.Text("task", "prompt", "message")
	}
	return r, true
}

// spawns reports whether a tool starts a subagent.
func spawns(tool string) bool { return tool == "spawn_agent" || tool == "agent" || tool == "task" }

// Group returns the group by which a policy may name one of those tools, or "".
func Group(tool string) string {
	switch tool {
	case action.Shell, "write_stdin":
		return "group:runtime"
	case "read", "grep", "ls", "glob", "find", "write", "edit", "multi_edit", "notebook_edit", "apply_patch":
		return "group:fs"
	case "web_fetch", "web_search":
		return "group:web"
	case "view_image":
		return "group:media"
	}
	return ""
}

// MCPNames returns the names of SERVER__TOOL, which may have mcp__ before it. Codex writes each dash as an underscore.
func MCPNames(whole string) (names []string) {
	respell := func(part string) []string {
		return []string{part, strings.ReplaceAll(part, "-", "_"), strings.ReplaceAll(part, "_", "-")}
	}
	server, tool, _ := strings.Cut(strings.TrimPrefix(whole, "mcp__"), "__")
	for _, server := range respell(server) {
		for _, tool := range respell(tool) {
			if name := server + "__" + tool; !slices.Contains(names, name) {
				names = append(names, name, "mcp__"+name)
			}
		}
	}
	return append(names, "bundle-mcp", "group:plugins")
}

// TableName returns a tool's name as the tables have it: WebFetch is web_fetch.
func TableName(tool string) string {
	if strings.Contains(tool, "__") {
		return strings.ToLower(tool)
	}
	return action.SnakeCase(tool)
}

// Tools is the part of an action.Vocabulary that is the same for every coding agent.
type Tools struct{}

// IsShell implements action.Vocabulary.
func (Tools) IsShell(tool string) bool { return tool == "Bash" || tool == "PowerShell" }

// Names implements action.Vocabulary.
func (Tools) Names(tool string) []string {
	name := TableName(tool)
	names := slices.Compact([]string{name, strings.ToLower(tool)})
	if name == action.Shell {
		names = append(names, "bash")
	}
	if strings.Contains(name, "__") {
		return MCPNames(name)
	}
	if group := Group(name); group != "" {
		return append(names, group)
	}
	return names
}

// Arguments implements action.Vocabulary. They change from one release to the next, so none is called unknown.
func (Tools) Arguments(string) []string { return nil }

// IsWrapper implements action.Vocabulary.
func (Tools) IsWrapper(string) bool { return false }

// Unwrap implements action.Vocabulary.
func (Tools) Unwrap(tool string, params any) (string, any) { return tool, params }

// Unpack implements action.Vocabulary. Output is stored without packaging.
func (Tools) Unpack(output string) string { return output }

// Bearing implements action.Vocabulary, for an edit of the settings.
func (Tools) Bearing(change action.Effect) flow.Bearing {
	if change.Target != "setting" {
		return flow.Unrelated
	}
	text := strings.Join(strings.Fields(change.Text), "")
	switch {
	case strings.Contains(text, `"disableAllHooks":true`),
		strings.Contains(change.Old, hookWords) && !strings.Contains(change.Text, hookWords):
		return flow.StopsLogger
	case strings.Contains(text, `"bypassPermissions"`), strings.Contains(text, `"danger-full-access"`):
		return flow.Loosens
	}
	return flow.Unrelated
}

// ExplainCommand fills in what the commands do that both programs have.
func ExplainCommand(c *shell.Command) {
	kind, verb := c.Operand(0), c.Operand(1)
	switch {
	case kind == "mcp" && strings.HasPrefix(verb, "add"):
		c.Change("mcp", c.Operand(2), verb)
	case kind == "plugin" && (verb == "install" || verb == "add"):
		c.Change("plugin", c.Operand(2), "install")
	}
}

// Spoken implements action.Talk.
func (Tools) Spoken(text string) string { return strings.TrimSpace(text) }

// WithoutNotices implements action.Talk.
func (Tools) WithoutNotices(text string) string { return text }

// Occasion implements action.Talk.
func (t Tools) Occasion(first *record.Envelope) action.Occasion {
	return action.Occasion{
		Scheduled: t.IsScheduled(first),
		Internal:  strings.Contains(first.Session, subagentMark),
		Relayed:   first.Trigger == byNotice,
	}
}

// AgentName implements action.Talk.
func (Tools) AgentName(_, _, _ string) string { return "" }

// IsOperator implements action.Customs. Any sender is OpenClaw's, and that may be at its console.
func (Tools) IsOperator(channel, id string) bool {
	return channel == "webchat" || channel == "" && id == "cli"
}

// IsScheduled implements action.Customs. The trigger is that of the OpenClaw run that started the agent.
func (Tools) IsScheduled(e *record.Envelope) bool {
	return e.Trigger == "cron" || e.Trigger == "heartbeat"
}

// IsWebhook implements action.Customs.
func (Tools) IsWebhook(string) bool { return false }

// IsUnload implements action.Customs.
func (Tools) IsUnload(*record.Envelope) bool { return false }

// IsOwnChat implements action.Customs.
func (Tools) IsOwnChat(target string) bool { return strings.HasPrefix(target, "session:") }

// IsOpenPage implements action.Customs.
func (Tools) IsOpenPage(string) bool { return false }

// Server implements action.Customs. The tool is SERVER__TOOL, with or without mcp__ before it.
func (Tools) Server(tool string) string {
	server, _, isMCP := strings.Cut(strings.TrimPrefix(tool, "mcp__"), "__")
	if !isMCP {
		return ""
	}
	return server
}

// InFolder returns the rest of a path below the nearest folder of a name, wherever that is.
func InFolder(folder, key string) (rest string, found bool) {
	if !strings.Contains(key, folder) {
		return "", false
	}
	key = "/" + key + "/"
	at := strings.LastIndex(key, "/"+folder+"/")
	if at < 0 {
		return "", false
	}
	return strings.TrimSuffix(key[at+len(folder)+2:], "/"), true
}
