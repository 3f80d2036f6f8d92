package openclaw

import (
	"strings"

	"audit-logger/internal/action"
)

// Request implements action.Vocabulary.
func (Tools) Request(tool, kind string, p action.Params) (action.Request, bool) {
	if kind == "code_mode_exec" {
		return runsCode(p), true
	}
	r, known := requestOf(spellings(tool)[0], p)
	return r, known
}

// requestOf is the table of built-in tools: OpenClaw's own, its bundled plugins', and those of its other runtimes.
func requestOf(tool string, p action.Params) (r action.Request, known bool) {
	switch tool {
	// Programs.
	case "exec":
		r = runsShell(p)
	case "process", "terminal", "write_stdin":
		r = typesInProgram(p)
	case "tool_search_code":
		r = runsCode(p)
	case "code_execution", "crabbox": // on someone else's machine
		r = action.Request{Subject: p.Text("task", "command"), Scripts: p.Shell(), Outside: true}

	// Files, here or on a paired machine.
	case "read", "grep", "file_fetch", "dir_fetch", "memory_get":
		r = readsFiles(p)
	case "ls", "dir_list", "glob", "find": // names, and not what the files hold
		r.Subject = p.Text("pattern", "path")
	case "write", "edit", "multi_edit", "notebook_edit", "file_write":
		r = writesFiles(p)
	case "apply_patch":
		r = patchesFiles(p)
	case "view_image", "pdf":
		r = viewsMedia(p)
		r.Outside = r.Outside || tool == "pdf"
	case "image_generate", "music_generate", "video_generate":
		r = viewsMedia(p)
		r.Subject, r.Outside = p.Text("prompt"), false

	// The web.
	case "web_fetch":
		r.Subject, r.Outside = p.Text("url"), true
		r.Visit(p.All("url")...)
	case "web_search", "x_search":
		r.Subject, r.Outside = p.Text("query"), true
	case "browser":
		r = drivesBrowser(p)
	case "canvas":
		r.Visit(p.All("url", "target")...)
		r.Outside = false // the page is shown to the user

	// People and other sessions.
	case "message":
		r = usesChannel(p)
	case "conversations_send", "conversations_turn":
		r.Add(action.Send, p.Text("message"), p.All("conversationRef")...)
		r.Outside = tool == "conversations_turn"
	case "sessions_send":
		r.Add(action.Send, p.Text("message"), "session:"+p.Text("sessionKey", "label", "agentId"))
		r.Outside = true
	case "sessions_history", "sessions_search", "transcripts":
		r.Outside = true
	case "sessions_list":
		r.Outside = p.Value("messageLimit") != nil || p.Value("includeLastMessage") == true
	case spawnTool, "spawn_agent", "agent", "task":
		r = spawnsAgent(p)
	case "github_publish":
		r.Add(action.Send, p.Text("title")+"\n"+p.Text("body"), "github.com")

	// Devices.
	case "nodes":
		r = usesNode(p)
	case "computer", "mobile_ui":
		r = drivesScreen(p)

	// The agent's own set-up.
	case "automations":
		r = schedules(p)
	case "gateway":
		r = configures(p)
	case "openclaw":
		r.Subject = p.Text("message")
		r.Change("setup", "", p.Text("message"))
	case "plugins":
		r = changesOn(p, "install enable disable uninstall reload", "plugin", "pluginId", "packageName", "id", "spec")
		r.Outside = p.Text("action") == "search"
	case "skill_workshop":
		r = changesSkill(p)
	case "secrets":
		r = changesOn(p, "request delete", "secret", "name")
	case "onepassword":
		r = changesOn(p, "get", "secret", "slug")
	case "portal":
		r = changesOn(p, "open", "portal", "port")
	case "sessions":
		r = changesOn(p, "patch reset delete assign_owner", "session", "sessionKey")
	case "intent":
		if p.Text("action") == "create" {
			r.Change("memory", "intent", p.Text("description"))
		}
	case "wiki_apply":
		r.Change("memory", "wiki", p.Text("body"))

	// These ask after other work.
	case "agents_wait", "wait", "wait_agent", "task_output", "bash_output":
		r.Polls = true
	case "subagents":
		r.Polls = p.Text("action") != "cancel"

	// These touch nothing but the conversation, its display and the agent's notes.
	case "memory_search", "wiki_search", "tool_search":
		r.Subject = p.Text("query")
	case "agents_list", "conversations_list", "session_status", "sessions_yield", "github_identity_status",
		"get_goal", "create_goal", "update_goal", "progress_card", "suggest_task", "dismiss_task", "ask_user",
		"heartbeat_respond", "structured_output", "tool_describe", "update_plan", "todo_write",
		"screen", "theme", "dashboard", "show_widget", "tts", "talk_voice",
		"llm-task", "node_inference", "wiki_get", "wiki_lint", "wiki_status":
	default:
		return r, strings.HasPrefix(tool, "workboard_") && !strings.Contains(tool, "__") // a board of its own tasks
	}
	return r, true
}
