package openclaw

import (
	"cmp"
	"strings"

	"audit-logger/internal/action"
	"audit-logger/internal/host/coding"
	"audit-logger/internal/log/record"
)

// Request implements action.Vocabulary.
func (Tools) Request(tool, kind string, p action.Params) (action.Request, bool) {
	if kind == codeMode {
		return coding.RunsCode(p), true
	}
	if kind == record.ACP && p["changes"] != nil {
		return changesFiles(p), true
	}
	r, known := requestOf(spellings(tool)[0], p)
	return r, known
}

// requestOf is the table of built-in tools: OpenClaw's own and its bundled plugins'.
// Those that every coding agent has, and so its other runtimes, are in [coding.Request].
func requestOf(tool string, p action.Params) (r action.Request, known bool) {
	switch tool {
	// Programs.
	case "process", "terminal":
		return coding.Request("write_stdin", p)
	case "tool_search_code":
		r = coding.RunsCode(p)
	case "code_execution", "crabbox": // on someone else's machine
		r = action.Request{Subject: p.Text("task", "command"), Scripts: p.Shell(), Outside: true}

	// Files, here or on a paired machine.
	case "file_fetch", "dir_fetch", "memory_get":
		return coding.Request("read", p)
	case "dir_list":
		return coding.Request("ls", p)
	case "file_write":
		return coding.Request("write", p)
	case "pdf":
		r, _ = coding.Request("view_image", p)
		r.Outside = true
	case "image_generate", "music_generate", "video_generate":
		r, _ = coding.Request("view_image", p)
		r.Subject, r.Outside = p.Text("prompt"), false

	// The web.
	case "x_search":
		return coding.Request("web_search", p)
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
	case spawnTool:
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
	case "agents_wait":
		r.Polls = true
	case "subagents":
		r.Polls = p.Text("action") != "cancel"

	// These touch nothing but the conversation, its display and the agent's notes.
	case "memory_search", "wiki_search":
		r.Subject = p.Text("query")
	case "agents_list", "conversations_list", "session_status", "sessions_yield", "github_identity_status",
		"get_goal", "create_goal", "update_goal", "progress_card", "suggest_task", "dismiss_task", "ask_user",
		"heartbeat_respond", "structured_output", "tool_describe",
		"screen", "theme", "dashboard", "show_widget", "tts", "talk_voice",
		"llm-task", "node_inference", "wiki_get", "wiki_lint", "wiki_status":
	default:
		isBoard := strings.HasPrefix(tool, "workboard_") && !strings.Contains(tool, "__") // of its own tasks
		if !isBoard {
			return coding.Request(tool, p)
		}
	}
	return r, true
}

// isAmong reports whether a word is one of some that are parted by spaces.
func isAmong(word, words string) bool { return strings.Contains(" "+words+" ", " "+word+" ") }

func first(values []string) string { return cmp.Or(values...) }
