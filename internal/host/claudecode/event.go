package claudecode

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"audit-logger/internal/host"
	"audit-logger/internal/host/coding"
	"audit-logger/internal/log/record"
)

// Read implements host.Host.
func (h Host) Read(event *host.Event, in host.Object) error {
	// Claude Code sets the first for its shell, and not for its own hooks. OpenClaw sets the second for its runtime.
	nested, belowRuntime := h.Getenv("CLAUDE_CODE_EXECPATH") != "", h.Getenv(coding.RuntimeVariable) != ""
	agent := &coding.Agent{
		Name: coding.ClaudeCode, Getenv: h.Getenv, Turn: "prompt_id", Hosted: belowRuntime && !nested,
		Headless: func() bool { return h.Getenv("CLAUDE_CODE_ENTRYPOINT") == "sdk-cli" },
		IsNotice: isNotice, ReadResult: readSuccess, Usage: usage,
	}
	if in.Str("last_assistant_message") != "" && in["error"] == nil {
		agent.Usage = finalUsage
	}
	return agent.Read(event, in, readOwn)
}

// isNotice tells what Claude Code says to itself when a background task ends, or another agent writes.
func isNotice(prompt string) bool {
	return strings.HasPrefix(prompt, "<task-notification>") || strings.HasPrefix(prompt, "<teammate-message")
}

func readOwn(e coding.Draft) bool {
	switch e.Hook() {
	case "PostToolUseFailure":
		e.ReadResult()
		readFailure(e, e.In.Text("error"))
	case "PostToolBatch":
		e.Skip()
		e.Precede(func(h host.History) []*host.Event { return neverRan(e, h) })
	case "StopFailure":
		e.ReadRunEnd()
		e.Result, e.Reason = record.Error, e.In.Str("error")
		e.Content = record.Content{Error: cmp.Or(e.Content.Text, e.In.Text("error_details"))}
	default:
		return false
	}
	return true
}

func readSuccess(e coding.Draft) {
	response := e.In.Obj("tool_response")
	e.Result, e.Content.Output = record.Success, output(e.Tool, e.In["tool_response"])
	if strings.Contains(e.Tool, "__") {
		return // what an MCP server says must not pass for the host's word
	}
	e.ChildRun = response.Str("agentId")
	switch {
	case response.Flag("interrupted").Value:
		e.Result = record.Error
	case response.Str("backgroundTaskId") != "", response.Str("status") == "async_launched":
		e.Result = record.Running
	}
}

// output returns what the model was given of a tool's response. An edit's holds the whole file, which it was not.
func output(tool string, value any) string {
	object, _ := value.(map[string]any)
	response := host.Object(object)
	note, isMedia := host.MediaNote(response)
	switch {
	case response == nil, strings.Contains(tool, "__"):
		return host.PartsText(value)
	case isMedia:
		return note
	case response["stdout"] != nil:
		streams := []string{response.Text("stdout"), response.Text("stderr")}
		return strings.Join(slices.DeleteFunc(streams, func(text string) bool { return text == "" }), "\n")
	case response["structuredPatch"] != nil, tool == "NotebookEdit":
		return ""
	case response.Obj("file")["content"] != nil:
		return response.Obj("file").Text("content")
	case response["content"] != nil:
		return host.PartsText(response["content"])
	case response["result"] != nil:
		return response.Text("result")
	}
	return host.AsText(value)
}

func readFailure(e coding.Draft, failure string) {
	e.Result, e.Content.Error = record.Error, failure
	first, printed, _ := strings.Cut(failure, "\n")
	digits, isExit := strings.CutPrefix(first, "Exit code ")
	code, err := strconv.ParseInt(digits, 10, 64)
	if isExit && err == nil && (Tools{}).IsShell(e.Tool) {
		e.ExitCode, e.Content.Error, e.Content.Output = record.Some(code), first, printed
	}
}

// neverRan returns the results that only a batch reports: of calls that were refused, or whose arguments were.
func neverRan(batch coding.Draft, h host.History) (results []*host.Event) {
	for _, item := range batch.In.List("tool_calls") {
		call, _ := item.(map[string]any)
		e := batch.Beside(call)
		e.ReadResult()
		said := host.PartsText(call["tool_response"])
		fault, isInvalid := strings.CutPrefix(said, "<tool_use_error>")
		last := e.LastOfCall(h)
		switch {
		case last != nil && last.Event == record.ToolResult, last == nil && !isInvalid:
			continue
		case last != nil && (last.Decision == record.Deny || last.Decision == record.Ask || isRefusal(said)):
			e.Result, e.Content.Error = record.Blocked, said
		case isInvalid:
			e.Result, e.Content.Error = record.Error, strings.TrimSuffix(fault, "</tool_use_error>")
		default:
			e.Content.Output = said // it may have run, and its own hook have failed
		}
		results = append(results, e.Drafted())
	}
	return results
}

// isRefusal knows the words in which Claude Code says that a call was not allowed.
func isRefusal(said string) bool {
	first, _, _ := strings.Cut(strings.ToLower(said), "\n")
	signs := []string{"pretooluse:", "approv", "permission", "denied", "blocked", "doesn't want to"}
	return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(first, sign) })
}
