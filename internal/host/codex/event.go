package codex

import (
	"math"
	"slices"
	"strings"

	"audit-logger/internal/host"
	"audit-logger/internal/host/coding"
	"audit-logger/internal/log/record"
)

// Read implements host.Host.
func (h Host) Read(event *host.Event, in host.Object) error {
	agent := &coding.Agent{
		Name: coding.Codex, Getenv: h.Getenv, Turn: "turn_id",
		Hosted:   h.Getenv("OPENCLAW_CLI") != "" && originator(in.Str("transcript_path")) == embedder,
		Headless: func() bool { return originator(in.Str("transcript_path")) == "codex_exec" },
		IsNotice: isNotice, ReadResult: readResult, Usage: usage,
	}
	return agent.Read(event, in, readOwn)
}

func isNotice(prompt string) bool { return strings.HasPrefix(prompt, "<subagent_notification>") }

// readOwn also looks for the results that no hook reports: those of calls that failed or were refused.
func readOwn(e coding.Draft) bool {
	run := e.Beside(e.In) // a subagent's end moves e to the session above
	switch e.Hook() {
	case "PreToolUse":
		addWorkdir(e)
		e.Precede(func(h host.History) []*host.Event { return unreported(run, h, lately) })
	case "Stop", "SubagentStop", "Interrupt", "SessionEnd":
		e.Precede(func(h host.History) []*host.Event { return unreported(run, h, wholeTurn) })
		e.Precede(func(h host.History) []*host.Event { return typed(run, h) })
	}
	if e.Hook() != "Interrupt" {
		return false
	}
	e.ReadRunEnd()
	e.Result, e.Reason = record.Error, "aborted"
	return true
}

// addWorkdir gives a command back the folder that it runs in, which the hook leaves out.
func addWorkdir(e coding.Draft) {
	params := e.In.Obj("tool_input")
	if params == nil || !(Tools{}).IsShell(e.In.Str("tool_name")) {
		return
	}
	if workdir := argumentsOf(e.Transcript(), e.In.Str("tool_use_id")).Str("workdir"); workdir != "" {
		params["workdir"] = workdir
	}
}

func readResult(e coding.Draft) {
	response := e.In["tool_response"]
	e.Result, e.Content.Output = record.Success, host.PartsText(response)
	if answer := e.In.Obj("tool_response"); answer["content"] != nil {
		e.Content.Output = host.PartsText(answer["content"])
		if answer.Flag("isError").Value {
			e.Result = record.Error
		}
	}
	if e.Tool == "spawn_agent" {
		e.ChildRun = coding.Decode([]byte(e.Content.Output)).Str("agent_id")
	}
	if (Tools{}).IsShell(e.Tool) {
		addWorkdir(e)
		e.ExitCode = exitCode(e.Transcript(), e.Call)
		e.Result = resultOf(e.ExitCode)
	}
}

// resultOf leaves the result out when the exit code is not known, since the hook looks the same for a failure.
func resultOf(exitCode record.Opt[int64]) string {
	switch {
	case !exitCode.Set:
		return ""
	case exitCode.Value != 0:
		return record.Error
	}
	return record.Success
}

// readExitCode gives a result the outcome that its code says. Codex makes one up for a patch, which is not kept.
func readExitCode(e *host.Event) {
	e.Result = resultOf(e.ExitCode)
	if e.Tool == "apply_patch" {
		e.ExitCode = record.Opt[int64]{}
	}
}

// reach is how far back results are looked for: in the session's records, and in the transcript's bytes.
type reach struct {
	records int
	bytes   int64
}

// Each call looks only a little way, so that its cost does not grow with the turn. The turn's end finds the rest.
var lately, wholeTurn = reach{32, coding.Lately}, reach{math.MaxInt, coding.WholeTurn}

// unreported returns the results that the transcript has for the run's open calls.
func unreported(run coding.Draft, h host.History, back reach) (results []*host.Event) {
	open := coding.OpenCalls(h, run.Session, back.records, func(r *record.Envelope) bool { return r.Session == run.Session })
	for _, call := range slices.Backward(open) {
		said, found := outputOf(run.Transcript(), call.Call, back.bytes)
		stopped := call.Decision == record.Deny || call.Decision == record.Ask
		if !stopped && (!found || isRunning(said)) {
			continue
		}
		e := run.Beside(host.Object{"tool_name": call.Tool, "tool_use_id": call.Call})
		e.Run = call.Run
		e.ReadResult()
		e.ExitCode = exitCodeIn(said)
		switch {
		case e.ExitCode.Set:
			e.Content.Output = said
			readExitCode(e.Drafted())
		case stopped || isRefusal(said):
			e.Result, e.Content.Error = record.Blocked, said
		default:
			e.Result, e.Content.Error = record.Error, said
		}
		results = append(results, e.Drafted())
	}
	return results
}

// typed returns what the turn typed into running programs. No hook fires for that, so no policy saw it.
func typed(run coding.Draft, h host.History) (results []*host.Event) {
	if run.In.Str("turn_id") == "" {
		return nil
	}
	for _, call := range slices.Backward(callsOf(run.Transcript(), run.In.Str("turn_id"), "write_stdin")) {
		arguments := map[string]any(coding.Decode([]byte(call.Str("arguments"))))
		e := run.Beside(host.Object{"tool_name": "write_stdin", "tool_use_id": call["call_id"], "tool_input": arguments})
		e.ReadResult()
		if host.Object(arguments).Str("chars") != "" && e.LastOfCall(h) == nil {
			e.Add("workspace", run.In.Str("cwd"))
			e.Content.Output, _ = outputOf(run.Transcript(), e.Call, coding.Lately)
			results = append(results, e.Drafted())
		}
	}
	return results
}

// isRefusal knows the words in which Codex says that a call was not allowed.
func isRefusal(said string) bool {
	starts := []string{
		"Command blocked by PreToolUse hook", "Tool call blocked by PreToolUse hook", "patch rejected",
		`exec_command failed: CreateProcess { message: "Rejected(`, "MCP tool call cancelled", "user rejected",
	}
	said = afterHeader(said)
	return slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(said, start) })
}
