package openclaw

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"audit-logger/internal/host"
	"audit-logger/internal/log/record"
)

// refusals start the errors with which the host, or a runtime behind it, reports a call that it never ran.
var refusals = [...]string{
	"Denied by user", "Approval timed out", "Approval cancelled", "Plugin approval ", "Exec denied", "exec denied",
	"Exec approval ", "exec host not allowed", "elevated is not available", "SYSTEM_RUN_DENIED", "Tool call blocked",
	"OpenClaw denied", "OpenClaw exec policy denied", "OpenClaw user denied", "OpenClaw approval was not granted",
	"PreToolUse:",
}

// failures are the values of details.status that the host counts as a failure.
var failures = [...]string{
	"error", "failed", "failure", "timeout", "timed_out", "unavailable", "disabled", "aborted", "cancelled",
	"canceled", "killed", "invalid",
}

// cliFailure is the error of every call that fails on Claude CLI. The cause is in the result.
const cliFailure = "CLI tool execution failed"

func isRefusal(text string) bool {
	return slices.ContainsFunc(refusals[:], func(start string) bool { return strings.HasPrefix(text, start) })
}

// readOutcome takes the result, exit code, output and error from after_tool_call. The built-in
// runtime and OpenClaw's own tools give an object. Codex and Claude CLI give their own tools' text or blocks.
func (e draft) readOutcome(event host.Object) {
	result, failure := event.Obj("result"), event.Text("error")
	mirrored := event.Obj("mirror").Flag("isError") // the plugin adds what Codex's transcript says
	if result != nil {
		e.readResultObject(result, failure, mirrored.Value)
		return
	}
	e.Content.Output = outputText(event["result"])
	if failure == cliFailure {
		e.readCLIFailure()
		return
	}
	if e.Tool == "apply_patch" {
		e.ExitCode = leadingNumber(e.Content.Output, "Exit code: ")
	}
	e.Content.Error = failure
	e.Retold = failure == "" && !e.DurationMS.Set
	switch {
	case isRefusal(failure):
		e.Result = record.Blocked
	case failure != "", mirrored.Value, e.ExitCode.Value != 0:
		e.Result = record.Error
	case (Tools{}).IsShell(e.Tool) && !e.DurationMS.Set && !mirrored.Set:
		// Codex reports a command that failed just as it does one that worked.
	default:
		e.Result = record.Success
	}
}

func (e draft) readCLIFailure() {
	e.Result, e.Content.Error = record.Error, cmp.Or(e.Content.Output, cliFailure)
	if (Tools{}).IsShell(e.Tool) {
		e.ExitCode = leadingNumber(e.Content.Output, "Exit code ")
	}
	// What an MCP server said must not pass for the host's word that nothing ran.
	if isRefusal(e.Content.Output) && !strings.HasPrefix(e.Tool, "mcp__") {
		e.Result = record.Blocked
	}
}

// leadingNumber reads a first line that is a label and a number.
func leadingNumber(text, label string) record.Opt[int64] {
	line, _, _ := strings.Cut(text, "\n")
	digits, labelled := strings.CutPrefix(line, label)
	n, err := strconv.ParseInt(digits, 10, 32)
	if !labelled || err != nil {
		return record.Opt[int64]{}
	}
	return record.Some(n)
}

// outputText returns a result that is no object: text, a list of blocks, or some other value.
func outputText(value any) string {
	items, _ := value.([]any)
	isNoBlock := func(item any) bool {
		block, _ := item.(map[string]any)
		return block["type"] == nil
	}
	if len(items) == 0 || slices.ContainsFunc(items, isNoBlock) {
		return host.AsText(value)
	}
	return host.PartsText(items)
}

// readResultObject reads a tool's result, or the transcript's message with it. Failure is the host's error, if any.
func (e draft) readResultObject(result host.Object, failure string, failed bool) {
	failed = failed || failure != "" || result.Flag("isError").Value
	if inner := result.Obj("details").Obj("result"); e.Tool == wrapperTool && inner != nil {
		// The wrapper's own text is the tool's description around the same result.
		result, failure, failed = inner, "", failed || inner.Flag("isError").Value
	}
	details := result.Obj("details")
	switch {
	case result["content"] != nil:
		e.Content.Output = host.PartsText(result["content"])
	case result["role"] == nil:
		e.Content.Output = host.AsText(map[string]any(result))
	}
	if details == nil && result["content"] == nil && (Tools{}).IsShell(e.Tool) {
		details = result // a status and an exit code, as Codex gives them where its own hooks are off
	}
	if failed && (failure == "" || failure == cliFailure) {
		failure = cmp.Or(details.Text("error"), details.Str("reason"), e.Content.Output, failure)
	}
	e.Content.Error, e.ExitCode = failure, details.Int("exitCode")
	if e.Tool == spawnTool || e.Tool == sendTool && isACP(details.Str("sessionKey")) {
		e.ChildRun = details.Str("runId")
	}
	e.Result = e.outcome(details, failed)
}

func (e draft) outcome(details host.Object, failed bool) string {
	status := strings.ToLower(details.Str("status"))
	if (details["ok"] == true || details["success"] == true) && status != "running" {
		status = "" // it describes something else, such as a job that was cancelled as asked
	}
	// What a command printed or an MCP server said must not pass for the host's word that nothing ran.
	ran := e.ExitCode.Set || details["exitSignal"] != nil || details["mcpServer"] != nil
	switch {
	case !ran && e.wasRefused(details, status):
		return record.Blocked
	case !ran && status == "approval-pending":
		return record.Pending
	case failed, e.ExitCode.Value != 0, saysFailed(details), slices.Contains(failures[:], status):
		return record.Error
	case status == "running", status == "waiting" && (e.Tool == "exec" || e.Tool == "wait"): // code mode
		return record.Running
	}
	return record.Success
}

func saysFailed(details host.Object) bool {
	return details["exitSignal"] != nil || details.Flag("timedOut").Value ||
		details["ok"] == false || details["success"] == false || details.Str("error") != ""
}

func (e draft) wasRefused(details host.Object, status string) bool {
	switch status {
	case "blocked", "denied", "declined", "forbidden", "approval-unavailable":
		return true
	}
	if details.Str("failureKind") == "approval_required" {
		return true
	}
	said, printed := e.Content.Error, details.Str("aggregated") != ""
	if status == "failed" {
		// A declined exec has the host's words as its output, but took no time.
		said = cmp.Or(e.Content.Output, said)
		printed = printed && details.Float("durationMs") != record.Some(0.0)
	}
	return !printed && isRefusal(said) && !strings.HasPrefix(e.Tool, "mcp__")
}
