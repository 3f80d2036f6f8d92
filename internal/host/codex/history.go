package codex

import (
	"cmp"
	"strings"
	"time"

	"audit-logger/internal/host"
	"audit-logger/internal/host/coding"
	"audit-logger/internal/log/record"
)

const (
	// shellTool is the name that hooks give to all of Codex's shells.
	shellTool = "Bash"
	// embedder is the originator of a thread that is an OpenClaw agent's runtime.
	embedder = "openclaw"
)

// HistoryFolders implements host.Historian.
func (h Host) HistoryFolders(site host.Site) []string {
	return []string{h.Beside(site, "sessions"), h.Beside(site, "archived_sessions")}
}

// OpenTranscript implements host.Historian.
func (Host) OpenTranscript(_ host.Site, path string, first host.Object, c *host.Conversation) func(host.Object) {
	h := &history{running: map[string]bool{}}
	meta := first.Obj("payload")
	switch first.Str("type") {
	case "session_meta":
		h.thread, c.Workspace, c.Embedded = meta.Str("id"), meta.Str("cwd"), meta.Str("originator") == embedder
		h.began, _ = time.Parse(time.RFC3339, meta.Str("timestamp")) // without it, no turn is taken for a copy
	case "event_msg", "response_item", "turn_context": // the first row is lost
		name, _, _ := strings.Cut(path[strings.LastIndexAny(path, `/\`)+1:], ".")
		h.thread = name[max(0, len(name)-len("01234567-0123-0123-0123-0123456789ab")):]
	}
	if h.thread == "" || meta == nil {
		return nil
	}
	session, child := h.thread, ""
	if parent := meta.Str("parent_thread_id"); parent != "" {
		session, child = cmp.Or(meta.Str("session_id"), parent), h.thread
	}
	h.Conversation = coding.Open(c, coding.Codex, session, child)
	return h.read
}

type history struct {
	coding.Conversation
	thread string
	began  time.Time

	copied     bool            // the turn is one of the thread from which this one was forked
	running    map[string]bool // the commands that went on after their result
	model      string
	hasRecords bool  // of tokens, which older versions only count
	counted    int64 // tokens, by the last count
}

func (h *history) read(row host.Object) {
	payload, kind := row.Obj("payload"), row.Str("type")
	if kind == "event_msg" || kind == "response_item" {
		kind = payload.Str("type")
	}
	id := ""
	if ordinal := row.Str("ordinal"); ordinal != "" {
		id = h.thread + "." + ordinal
	}
	h.At(row.Str("timestamp"), id)
	if kind == turnStarted {
		started := payload.Int("started_at")
		h.copied = started.Set && started.Value < h.began.Unix()
		h.Turn(payload.Str("turn_id"))
	}
	if h.copied {
		return
	}
	switch {
	case row.Str("type") != "response_item":
		h.readEvent(kind, payload)
	case strings.HasSuffix(kind, "_call"):
		h.readCall(kind, payload)
	case strings.HasSuffix(kind, "_output") && h.Awaits(payload.Str("call_id")):
		h.readOutput(payload.Str("call_id"), host.PartsText(payload["output"]))
	}
}

func (h *history) readEvent(kind string, payload host.Object) {
	switch kind {
	case "turn_context":
		h.Workspace, h.model = cmp.Or(payload.Str("cwd"), h.Workspace), payload.Str("model")
	case "user_message":
		h.Told(payload.Str("message"), isNotice(payload.Str("message")))
	case itemCompleted:
		h.readItem(payload.Obj("item"))
	case tokensUsed:
		h.hasRecords = true
		h.Use(usageOf(payload))
	case "token_count":
		h.readCount(payload.Obj("info"))
	case "task_complete":
		h.Answer(payload.Str("last_agent_message"))
		h.End()
	case "turn_aborted":
		h.Fail("aborted", "")
	}
}

func (h *history) readCount(info host.Object) {
	total := info.Obj("total_token_usage").Int("total_tokens").Value
	if h.hasRecords || info == nil || total == h.counted {
		return
	}
	h.counted = total
	h.Use(usageOf(host.Object{"usage": info["last_token_usage"], "model": h.model}))
}

// readItem takes what only an item tells: a prompt, an MCP call's outcome, and a command that a script ran.
func (h *history) readItem(item host.Object) {
	id := item.Str("id")
	switch item.Str("type") {
	case "UserMessage":
		text := host.PartsText(item["content"])
		h.Told(text, isNotice(text))
	case "McpToolCall":
		if !h.Awaits(id) {
			h.Call(id, "mcp__"+item.Str("server")+"__"+item.Str("tool"), item["arguments"])
		}
		e := h.Result(id)
		e.Result, e.Content.Output = record.Success, host.PartsText(item.Obj("result")["content"])
		if item.Str("status") != "completed" || item.Obj("result").Flag("isError").Value {
			e.Result, e.Content.Error = record.Error, item.Obj("error").Text("message")
		}
	case "CommandExecution":
		if h.Awaits(id) || h.running[id] {
			delete(h.running, id)
			return
		}
		h.Call(id, shellTool, map[string]any{"command": commandOf(item["command"])})
		e := h.Result(id)
		e.ExitCode, e.Content.Output = item.Int("exit_code"), item.Str("aggregated_output")
		e.Result = resultOf(e.ExitCode)
	}
}

// readCall gives a call the name and arguments that its hook would have had.
func (h *history) readCall(kind string, call host.Object) {
	id := call.Str("call_id")
	tool := cmp.Or(call.Str("name"), strings.TrimSuffix(kind, "_call"))
	params := coding.Decode([]byte(call.Text("arguments")))
	if params == nil {
		params = call.Obj("action")
	}
	if params == nil {
		params = host.Object{"input": cmp.Or(call.Text("input"), call.Text("arguments"))}
	}
	switch {
	case strings.HasPrefix(call.Str("namespace"), "mcp__"):
		tool = strings.TrimSuffix(call.Str("namespace"), "__") + "__" + tool
	case tool == "apply_patch":
		params = host.Object{"command": params["input"]}
	case tool == "write_stdin" && params.Str("chars") == "": // it only waits
		return
	case tool == "exec_command", tool == "shell", tool == "shell_command", tool == "local_shell":
		shell := host.Object{"command": cmp.Or(params.Str("cmd"), commandOf(params["command"]))}
		if workdir := params.Str("workdir"); workdir != "" {
			shell["workdir"] = workdir
		}
		tool, params = shellTool, shell
	}
	h.Call(id, tool, map[string]any(params))
	if id == "" { // the provider ran it, and no output follows
		h.Result(id)
	}
}

// commandOf returns a command that is a text or a list of words, without the shell that Codex puts around it.
func commandOf(command any) string {
	list, isList := command.([]any)
	if !isList || len(list) == 0 {
		return host.AsText(command)
	}
	words := make([]string, len(list))
	for i, word := range list {
		words[i] = host.AsText(word)
	}
	if len(words) == 3 && words[1] == "-lc" {
		return words[2]
	}
	return host.CommandLine(host.Quote(words[0]), words[1:]...)
}

func (h *history) readOutput(id, said string) {
	e := h.Result(id)
	runs := e.Tool == shellTool || e.Tool == "apply_patch"
	e.ExitCode, e.Content.Output = exitCodeIn(said), afterHeader(said)
	if old := coding.Decode([]byte(said)); runs && old["metadata"] != nil {
		e.ExitCode, e.Content.Output = old.Obj("metadata").Int("exit_code"), old.Str("output")
	}
	switch {
	case e.ExitCode.Set:
		readExitCode(e)
	case isRunning(said):
		e.Result, h.running[id] = record.Running, true
	case isRefusal(said):
		e.Result, e.Content = record.Blocked, record.Content{Params: e.Content.Params, Error: said}
	case runs:
		e.Result, e.Content = record.Error, record.Content{Params: e.Content.Params, Error: said}
	case e.Tool == "spawn_agent":
		e.ChildRun = coding.Decode([]byte(said)).Str("agent_id")
		h.NameChild(e)
		if e.ChildRun != "" {
			e.Result = record.Success
		}
	}
}
