package openclaw

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"audit-logger/internal/host"
	"audit-logger/internal/log/record"
)

// A transcript is agents/AGENT/sessions/ID.jsonl: a header, and then entries, of which some hold a message.
// An archive has .reset.TIME or .deleted.TIME after that name, and may be compressed.
// The events.jsonl of an export has the same messages, between events of the runtime.

// codeMode is the kind of an exec that holds JavaScript.
const codeMode = "code_mode_exec"

// HistoryFolders implements host.Historian.
func (Host) HistoryFolders(site host.Site) []string {
	return []string{filepath.Join(site.State, "agents")}
}

// OpenTranscript implements host.Historian.
func (Host) OpenTranscript(site host.Site, path string, row host.Object, c *host.Conversation) func(host.Object) {
	t := transcript{Conversation: c, wrapped: map[string]bool{}}
	if row.Str("traceSchema") == "openclaw-trajectory" && !strings.Contains(filepath.Base(path), ".trajectory.") {
		t.name(row.Str("sessionId"), row.Str("sessionKey"))
		t.paths = exportedPaths(site, path)
		return t.readExported
	}
	isHeader := row.Str("type") == "session" && row.Str("id") != "" && row["timestamp"] != nil
	isEntry := row.Str("type") == "message" && row.Obj("message").Str("role") != "" && row.Str("id") != ""
	if !isHeader && !isEntry {
		return nil
	}
	id, _, _ := strings.Cut(filepath.Base(path), ".")
	if isHeader {
		id, c.Workspace = row.Str("id"), row.Str("cwd")
	}
	c.Agent = agentAbove(path)
	t.name(id, sessionKey(filepath.Dir(path), id))
	return t.readEntry
}

// agentAbove returns the agent in whose folder a file lies, or "".
func agentAbove(path string) string {
	absolute, _ := filepath.Abs(path) // without it there is no agent
	folders := strings.Split(filepath.ToSlash(absolute), "/")
	for i := len(folders) - 3; i >= 0; i-- {
		if folders[i] == "agents" && slices.Contains([]string{"sessions", "agent"}, folders[i+2]) {
			return folders[i+1]
		}
	}
	return ""
}

type transcript struct {
	*host.Conversation
	paths   *strings.Replacer // of an export
	wrapped map[string]bool   // the open calls of the wrapper
}

// name falls back on the id where the key is not known, as for most archives.
func (t transcript) name(id, key string) {
	t.SessionID, t.Session = id, cmp.Or(key, id)
	if rest, ok := strings.CutPrefix(key, "agent:"); ok {
		t.Agent, _, _ = strings.Cut(rest, ":")
	}
}

func (t transcript) readEntry(row host.Object) {
	t.At(row.Str("timestamp"), row.Str("id"))
	if row.Str("type") == "message" {
		t.readMessage(row.Obj("message"))
	}
}

func (t transcript) readExported(row host.Object) {
	t.At(row.Str("ts"), row.Str("entryId"))
	if folder := row.Str("workspaceDir"); row.Str("source") == "runtime" && folder != "" {
		t.Workspace = t.paths.Replace(folder)
	}
	if message := row.Obj("data").Obj("message"); row.Str("source") == "transcript" && message != nil {
		t.restorePaths(map[string]any(message))
		t.readMessage(message)
	}
}

// exportedPaths undoes an export's names for the state folder, and for the folder in which it was made.
func exportedPaths(site host.Site, path string) *strings.Replacer {
	names := []string{"$OPENCLAW_STATE_DIR", site.State}
	absolute, _ := filepath.Abs(path) // without it the second name stays
	if made, _, found := strings.Cut(absolute, filepath.FromSlash("/.openclaw/trajectory-exports/")); found {
		names = append(names, "$WORKSPACE_DIR", made)
	}
	return strings.NewReplacer(names...)
}

// restorePaths puts folders back, so that what was done in them is judged as such.
func (t transcript) restorePaths(value any) any {
	switch v := value.(type) {
	case string:
		return t.paths.Replace(v)
	case []any:
		for i := range v {
			v[i] = t.restorePaths(v[i])
		}
	case map[string]any:
		for name := range v {
			v[name] = t.restorePaths(v[name])
		}
	}
	return value
}

func (t transcript) readMessage(message host.Object) {
	t.Retells, _, _ = strings.Cut(message.Obj("__openclaw").Str("mirrorIdentity"), ":") // Codex's turn comes first
	t.Sketch = false
	switch message.Str("role") {
	case "user":
		text := host.PartsText(message["content"])
		t.Prompt(text, t.origin(message, text))
	case "assistant":
		t.readAnswer(message)
	case "toolResult":
		t.readToolResult(message)
	case "custom":
		if message.Str("customType") == "openclaw.nested-tool.v1" {
			t.readNested(message.Obj("details"))
		}
	}
}

// origin returns who or what a prompt is from.
func (t transcript) origin(message host.Object, text string) (from record.Envelope) {
	meta := message.Obj("__openclaw")
	from.Sender, from.Owner = cmp.Or(meta.Str("senderId"), message.Str("senderId")), meta.Flag("senderIsOwner")
	from.Channel, from.MessageID = meta.Obj("transport").Str("channel"), meta.Obj("transport").Str("messageId")
	key := strings.Split(t.Session, ":") // agent:AGENT:CHANNEL:direct:PERSON
	kind := message.Obj("provenance").Str("kind")
	switch {
	case from.Sender != "":
	case strings.Contains(t.Session, ":cron:"):
		return record.Envelope{Trigger: "cron"}
	case text == "[OpenClaw heartbeat poll]":
		return record.Envelope{Trigger: "heartbeat"}
	case kind == "inter_session", kind == "internal_system", isSubagent(t.Session):
		return record.Envelope{Source: host.FromHost}
	case len(key) == 5 && key[3] == "direct":
		from.Sender = key[4] // 2026.7 names no sender in a direct chat
	}
	if len(key) >= 5 && slices.Contains([]string{"direct", "group", "channel"}, key[3]) {
		from.Channel = cmp.Or(from.Channel, key[2])
	}
	return from
}

func (t transcript) readAnswer(message host.Object) {
	var said []string
	for _, item := range message.List("content") {
		part, _ := item.(map[string]any)
		switch block := host.Object(part); block.Str("type") {
		case "text":
			said = append(said, block.Str("text"))
		case "toolCall", "toolUse", "tool_use", "functionCall":
			t.readToolCall(block)
		}
	}
	stop := message.Str("stopReason")
	if stop != "toolUse" {
		t.Answer(strings.Join(said, "\n"))
	}
	if message.Str("provider") == "openclaw" {
		return // no model's answer, but a note of something that was delivered
	}
	usage := message.Obj("usage")
	t.Use(host.Tokens{
		Provider: message.Str("provider"), Model: message.Str("model"), Cost: usage.Obj("cost").Float("total"),
		Input: usage.Int("input").Value, Output: usage.Int("output").Value,
		CacheRead: usage.Int("cacheRead").Value, CacheWrite: usage.Int("cacheWrite").Value,
	})
	t.stop(stop, message.Text("errorMessage"))
}

// stop ends the run, unless the model has more to do.
func (t transcript) stop(reason, failure string) {
	switch {
	case reason == "error", reason == "aborted":
		t.Fail(reason, failure)
	case reason != "toolUse" && !t.AwaitsAny():
		t.End()
	}
}

// readToolCall tells of the real call in place of its wrapper, which names it SOURCE:PROVIDER:TOOL or TOOL.
func (t transcript) readToolCall(block host.Object) {
	tool, params := block.Str("name"), block["arguments"]
	if params == nil {
		params = block["input"]
	}
	if inner := block.Obj("arguments").Str("id"); tool == wrapperTool && inner != "" {
		tool, params = inner[strings.LastIndexByte(inner, ':')+1:], block.Obj("arguments")["args"]
		t.wrapped[block.Str("id")] = true
	}
	// A copy from Codex has no exit code and no patch, and calls an MCP tool SERVER.TOOL, as no hook does.
	t.Sketch = tool == "bash" || tool == "apply_patch" || strings.Contains(tool, ".")
	call := t.Call(block.Str("id"), tool, params)
	code, command := block.Obj("arguments").Str("code"), block.Obj("arguments").Str("command")
	if tool == "exec" && code != "" && cmp.Or(command, code) == code {
		call.ToolKind = codeMode
	}
}

// readNested reads a call that another one made, as code mode does, with its result.
func (t transcript) readNested(nested host.Object) {
	outer := nested.Str("parentToolCallId")
	if t.wrapped[outer] {
		return // its wrapper has been read in its place
	}
	t.Call(nested.Str("toolCallId"), nested.Str("toolName"), nested["input"]).Via = t.ToolOf(outer)
	e := draft{t.Result(nested.Str("toolCallId"))}
	e.readResultObject(nested.Obj("result"), "", nested.Flag("isError").Value)
}

func (t transcript) readToolResult(message host.Object) {
	e := draft{t.Result(message.Str("toolCallId"))}
	e.Tool = cmp.Or(e.Tool, message.Str("toolName"))
	delete(t.wrapped, e.Call)
	failed := message.Flag("isError").Value
	if inner := message.Obj("details").Obj("result"); message.Str("toolName") == wrapperTool && inner != nil {
		message = inner
	}
	e.DurationMS = message.Obj("details").Int("durationMs")
	e.readResultObject(message, "", failed)
	if e.Tool == spawnTool {
		e.ChildSession = message.Obj("details").Str("childSessionKey")
	}
}
