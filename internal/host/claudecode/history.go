package claudecode

import (
	"cmp"
	"strings"

	"audit-logger/internal/host"
	"audit-logger/internal/host/coding"
	"audit-logger/internal/log/record"
)

// HistoryFolders implements host.Historian.
func (h Host) HistoryFolders(site host.Site) []string { return []string{h.Beside(site, "projects")} }

// OpenTranscript implements host.Historian. Rows of a conversation are chained, and bookkeeping lies between them.
func (Host) OpenTranscript(_ host.Site, _ string, first host.Object, c *host.Conversation) func(host.Object) {
	_, isChained := first["parentUuid"]
	if !isChained || first.Str("uuid") == "" || first.Str("sessionId") == "" {
		return nil
	}
	h := &history{Conversation: coding.Open(c, coding.ClaudeCode, first.Str("sessionId"), first.Str("agentId"))}
	return h.read
}

type history struct {
	coding.Conversation
	turn string
}

func (h *history) read(row host.Object) {
	if row.Str("uuid") == "" {
		return
	}
	h.At(row.Str("timestamp"), row.Str("uuid"))
	h.Workspace = cmp.Or(row.Str("cwd"), h.Workspace)
	switch attached := row.Obj("attachment"); {
	case row.Str("type") == "user":
		h.readUser(row)
	case row.Str("type") == "assistant":
		h.readAnswer(row)
	case attached.Str("type") == "queued_command": // typed while the agent worked
		text := host.PartsText(attached["prompt"])
		h.Told(text, isNotice(text))
	}
}

// blocksOf returns a message's blocks of one type.
func blocksOf(message host.Object, kind string) (blocks []host.Object) {
	for _, item := range message.List("content") {
		if block, _ := item.(map[string]any); block["type"] == kind {
			blocks = append(blocks, block)
		}
	}
	return blocks
}

func (h *history) readUser(row host.Object) {
	results := blocksOf(row.Obj("message"), "tool_result")
	for _, result := range results {
		h.readResult(row, result)
	}
	if len(results) > 0 || row.Flag("isMeta").Value || row.Flag("isCompactSummary").Value {
		return
	}
	text := host.PartsText(row.Obj("message")["content"])
	if strings.HasPrefix(text, "[Request interrupted by user") {
		h.Fail("aborted", "")
		return
	}
	if turn := row.Str("promptId"); turn == "" || turn != h.turn {
		h.turn = turn
		h.Turn(turn)
	}
	h.Told(text, isNotice(text) || strings.HasPrefix(text, "<local-command-"))
}

func (h *history) readResult(row, result host.Object) {
	said := host.PartsText(result["content"])
	e := coding.AsDraft(h.Result(result.Str("tool_use_id")), host.Object{"tool_response": result["content"]})
	fault, isInvalid := strings.CutPrefix(said, "<tool_use_error>")
	decision := row.Obj("permissionDecision").Str("decision")
	switch {
	case !result.Flag("is_error").Value:
		if response := row["toolUseResult"]; response != nil {
			e.In["tool_response"] = response
		}
		readSuccess(e)
		h.NameChild(e.Drafted())
	case decision == "reject", row.Str("toolDenialKind") != "", decision == "" && wasTurnedDown(e.Tool, said):
		e.Result, e.Content.Error = record.Blocked, said
	case isInvalid:
		e.Result, e.Content.Error = record.Error, strings.TrimSuffix(fault, "</tool_use_error>")
	default:
		readFailure(e, said)
	}
}

// wasTurnedDown is for a row with no decision. A call that ran can fail with "permission denied", so it asks more
// than isRefusal does. What an MCP server says must not pass for the host's word.
func wasTurnedDown(tool, said string) bool {
	for _, start := range []string{"The user doesn't want to", "Permission to use ", "PreToolUse:"} {
		if strings.HasPrefix(said, start) {
			return !strings.Contains(tool, "__")
		}
	}
	return false
}

func (h *history) readAnswer(row host.Object) {
	message := row.Obj("message")
	if row.Flag("isApiErrorMessage").Value {
		h.Fail(row.Str("error"), host.PartsText(message["content"]))
	}
	if message.Str("model") == "<synthetic>" {
		return
	}
	for _, block := range blocksOf(message, "tool_use") {
		h.Call(block.Str("id"), block.Str("name"), block["input"])
	}
	h.Use(usageIn(message, message.Obj("usage")))
	if message.Str("stop_reason") == "tool_use" {
		return
	}
	for _, block := range blocksOf(message, "text") {
		h.Answer(block.Str("text"))
	}
}
