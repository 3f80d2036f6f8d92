package codex

import (
	"bytes"
	"io"
	"os"
	"strconv"
	"strings"

	"audit-logger/internal/host"
	"audit-logger/internal/host/coding"
	"audit-logger/internal/log/record"
)

// A transcript is sessions/YYYY/MM/DD/rollout-TIME-THREAD.jsonl, and a subagent has its own.
// Each row is {"timestamp","type","payload"}.

// The kinds of row, as kindOf names them.
const (
	turnStarted   = "task_started"
	tokensUsed    = "token_usage_record"
	itemCompleted = "item_completed"
	toolCalled    = "function_call"
)

// kindOf returns a row's type, or that of its payload where the row's says little. It decodes nothing else.
func kindOf(line []byte) string {
	kind := host.FindString(line, "type")
	if kind != "event_msg" && kind != "response_item" {
		return kind
	}
	_, payload, _ := bytes.Cut(line, []byte(`"payload":`))
	return host.FindString(payload, "type")
}

func payloadOf(line []byte) host.Object { return coding.Decode(line).Obj("payload") }

// originator returns the program that began a transcript.
func originator(transcript string) string {
	if info, err := os.Stat(transcript); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	f, err := os.Open(transcript)
	if err != nil {
		return ""
	}
	defer f.Close()
	start, _ := io.ReadAll(io.LimitReader(f, 8<<10))
	return host.FindString(start, "originator")
}

// usage returns the model's answers in a turn, newest first.
func usage(transcript, turn string) (answers []coding.Usage) {
	for line := range coding.Backward(transcript, coding.WholeTurn) {
		kind := kindOf(line)
		if kind != turnStarted && kind != tokensUsed {
			continue
		}
		row := coding.Pick(record.Find(line, "payload"), "turn_id", "thread_id", "response_id", "model", "usage")
		switch {
		case kind == turnStarted && row.Str("turn_id") == turn:
			return answers
		case kind == turnStarted, turn != "" && row.Str("turn_id") != turn:
		case turn == "" && !strings.Contains(transcript, row.Str("thread_id")): // a subagent may start with a copy
		default:
			answers = append(answers, usageOf(row))
		}
	}
	return answers
}

func usageOf(row host.Object) coding.Usage {
	tokens := row.Obj("usage")
	read, written := tokens.Int("cached_input_tokens").Value, tokens.Int("cache_write_input_tokens").Value
	return coding.Usage{
		ID: row.Str("response_id"), Model: row.Str("model"), CacheRead: read, CacheWrite: written,
		Input: max(0, tokens.Int("input_tokens").Value-read-written), Output: tokens.Int("output_tokens").Value,
	}
}

// callsOf returns the payloads of a turn's calls of a tool, newest first.
func callsOf(transcript, turn, tool string) (calls []host.Object) {
	for line := range coding.Backward(transcript, coding.WholeTurn) {
		switch kind := kindOf(line); {
		case kind == turnStarted && payloadOf(line).Str("turn_id") == turn:
			return calls
		case kind == turnStarted:
			calls = nil // they were a later turn's
		case kind == toolCalled && host.FindString(line, "name") == tool:
			calls = append(calls, payloadOf(line))
		}
	}
	return nil
}

// argumentsOf returns those that the model gave to a recent call, or nil.
func argumentsOf(transcript, call string) host.Object {
	for line := range coding.Backward(transcript, coding.Lately) {
		if kindOf(line) == toolCalled && host.FindString(line, "call_id") == call {
			return coding.Decode([]byte(payloadOf(line).Str("arguments")))
		}
	}
	return nil
}

// exitCode returns that of a command which has just ended.
func exitCode(transcript, call string) (code record.Opt[int64]) {
	id := append([]byte(`"id":`), record.AppendString(nil, call)...)
	coding.Await(func() bool {
		keepsItems := false
		for line := range coding.Backward(transcript, 16*coding.Lately) {
			if kindOf(line) != itemCompleted {
				continue
			}
			keepsItems = true
			if bytes.Contains(line, id) {
				code = payloadOf(line).Obj("item").Int("exit_code")
				return true
			}
		}
		return !keepsItems
	})
	return code
}

// outputOf returns what the model was told of a call, if that is in the transcript's last limit bytes.
func outputOf(transcript, call string, limit int64) (said string, found bool) {
	id := append([]byte(`"call_id":`), record.AppendString(nil, call)...)
	for line := range coding.Backward(transcript, limit) {
		if !bytes.Contains(line, id) {
			continue
		}
		if row := payloadOf(line); row.Str("call_id") == call && strings.Contains(row.Str("type"), "_call") {
			return host.PartsText(row["output"]), row["output"] != nil
		}
	}
	return "", false
}

const endOfHeader = "\nOutput:\n"

// header returns the lines that Codex puts before a tool's own words, or "".
func header(said string) string {
	lines, _, found := strings.Cut(said, endOfHeader)
	if !found || !strings.Contains(lines, "Wall time: ") {
		return ""
	}
	return lines + endOfHeader
}

func afterHeader(said string) string { return said[len(header(said)):] }

// isRunning tells a command that goes on. Its hook comes when it ends.
func isRunning(said string) bool { return strings.Contains(header(said), "Process running with") }

func exitCodeIn(said string) record.Opt[int64] {
	for line := range strings.Lines(header(said)) {
		digits := strings.TrimPrefix(strings.TrimPrefix(line, "Process exited with code "), "Exit code: ")
		if code, err := strconv.ParseInt(strings.TrimSpace(digits), 10, 64); err == nil {
			return record.Some(code)
		}
	}
	return record.Opt[int64]{}
}
