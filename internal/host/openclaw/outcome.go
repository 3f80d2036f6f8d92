package openclaw

import (
	"cmp"
	"slices"
	"strings"

	"audit-logger/internal/host"
	"audit-logger/internal/log/record"
)

// refusals start the errors with which the host reports a call that it never ran.
var refusals = [...]string{
	"Denied by user", "Approval timed out", "Approval cancelled", "Plugin approval ", "Exec denied", "exec denied",
	"Exec approval ", "exec host not allowed", "elevated is not available", "SYSTEM_RUN_DENIED", "Tool call blocked",
}

// failures are the values of details.status that the host counts as a failure.
var failures = [...]string{
	"error", "failed", "failure", "timeout", "timed_out", "unavailable", "disabled", "aborted", "cancelled", "canceled", "killed", "invalid",
}

// readOutcome takes the result, exit code, output and error from a tool's result.
func (e draft) readOutcome(value any, failure string) {
	m, _ := value.(map[string]any)
	result := host.Object(m)
	failed := failure != "" || result.Flag("isError").Value
	if inner := result.Obj("details").Obj("result"); e.Tool == wrapperTool && inner != nil {
		// The wrapper's own text is the tool's description around the same result.
		result, failure, failed = inner, "", failed || inner.Flag("isError").Value
	}
	details := result.Obj("details")
	switch {
	case result["content"] != nil:
		e.Content.Output = partsText(result["content"])
	case result["role"] == nil:
		e.Content.Output = partsText(value)
	}
	if failure == "" && failed {
		failure = cmp.Or(details.Text("error"), details.Str("reason"), e.Content.Output)
	}
	e.Content.Error, e.ExitCode = failure, details.Int("exitCode")
	if e.Tool == spawnTool {
		e.ChildRun = details.Str("runId")
	}

	// What a command printed or an MCP server said must not pass for the host's word that nothing ran.
	ran := e.ExitCode.Set || details["exitSignal"] != nil || details["mcpServer"] != nil
	said := failure
	if details.Str("status") == "failed" {
		said = cmp.Or(e.Content.Output, failure)
	}
	// A declined exec has the host's words as its output, but took no time.
	instant := details.Str("status") == "failed" && details.Float("durationMs") == record.Some(0.0)
	refused := !ran && (details.Str("aggregated") == "" || instant) &&
		slices.ContainsFunc(refusals[:], func(start string) bool { return strings.HasPrefix(said, start) })
	status := strings.ToLower(details.Str("status"))
	if (details["ok"] == true || details["success"] == true) && status != "running" {
		status = "" // it describes something else, such as a job that was cancelled as asked
	}
	switch {
	case refused, !ran && details.Str("failureKind") == "approval_required",
		!ran && (status == "blocked" || status == "denied" || status == "forbidden" || status == "approval-unavailable"):
		e.Result = record.Blocked
	case !ran && status == "approval-pending":
		e.Result = record.Pending
	case failed, e.ExitCode.Value != 0, details["exitSignal"] != nil, details.Flag("timedOut").Value,
		details["ok"] == false, details["success"] == false, details.Str("error") != "", slices.Contains(failures[:], status):
		e.Result = record.Error
	case status == "running", status == "waiting" && (e.Tool == "exec" || e.Tool == "wait"): // code mode
		e.Result = record.Running
	default:
		e.Result = record.Success
	}
}

// partsText returns a message's content, which is a string or a list of parts. Media is named, not stored.
func partsText(content any) string {
	parts, ok := content.([]any)
	if !ok {
		return host.AsText(content)
	}
	texts := make([]string, len(parts))
	for i, part := range parts {
		m, _ := part.(map[string]any)
		p := host.Object(m)
		note, isMedia := host.MediaNote(p)
		switch {
		case p["text"] != nil:
			texts[i] = p.Text("text")
		case isMedia:
			texts[i] = note
		default:
			texts[i] = host.AsText(part)
		}
	}
	return strings.Join(texts, "\n")
}
