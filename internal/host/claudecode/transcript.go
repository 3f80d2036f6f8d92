package claudecode

import (
	"bytes"

	"audit-logger/internal/host"
	"audit-logger/internal/host/coding"
	"audit-logger/internal/log/record"
)

// row is a line of a transcript: projects/FOLDER/SESSION.jsonl, or SESSION/subagents/agent-ID.jsonl beside it.
// An answer of the model has a row for each of its blocks, and the last of them has its final usage.
type row struct {
	// Turn is set on a prompt and on a tool's result.
	Turn string
	// Answer has an ID on a row of the model's. Final says that it calls no tool.
	Answer coding.Usage
	Final  bool
}

// readRow returns the zero row for a line that is neither the model's nor the user's.
func readRow(line []byte) row {
	if !bytes.Contains(line, []byte(`"type":"assistant"`)) {
		if bytes.Contains(line, []byte(`"type":"user"`)) {
			return row{Turn: host.FindString(line, "promptId")} // it comes before the message, which may be huge
		}
		return row{}
	}
	decoded := coding.Pick(line, "type", "promptId")
	message := coding.Pick(record.Find(line, "message"), "id", "model", "stop_reason", "usage")
	if decoded.Str("type") != "assistant" || message.Str("model") == "<synthetic>" {
		return row{Turn: decoded.Str("promptId")}
	}
	return row{Final: message.Str("stop_reason") != "tool_use", Answer: usageIn(message)}
}

func usageIn(message host.Object) coding.Usage {
	tokens := message.Obj("usage")
	return coding.Usage{
		ID: message.Str("id"), Model: message.Str("model"),
		Input: tokens.Int("input_tokens").Value, Output: tokens.Int("output_tokens").Value,
		CacheRead:  tokens.Int("cache_read_input_tokens").Value,
		CacheWrite: tokens.Int("cache_creation_input_tokens").Value,
	}
}

// usage returns the model's answers in a turn, newest first. An answer is of the turn of the user's row before it.
func usage(transcript, turn string) (answers []coding.Usage) {
	var after []coding.Usage
	seen, reached := map[string]bool{"": true}, false
	for line := range coding.Backward(transcript, coding.WholeTurn) {
		switch r := readRow(line); {
		case !seen[r.Answer.ID]:
			seen[r.Answer.ID], after = true, append(after, r.Answer)
		case r.Turn == "":
		case r.Turn == turn || turn == "":
			answers, after, reached = append(answers, after...), nil, true
		case reached:
			return answers
		default:
			after = nil
		}
	}
	return answers
}

// finalUsage is usage for a turn that ended with an answer, which may not be written yet.
func finalUsage(transcript, turn string) []coding.Usage {
	coding.Await(func() bool { return transcript == "" || endsWithAnswer(transcript, turn) })
	return usage(transcript, turn)
}

func endsWithAnswer(transcript, turn string) bool {
	answered := false
	for line := range coding.Backward(transcript, coding.WholeTurn) {
		r := readRow(line)
		if r.Turn != "" {
			return answered && (r.Turn == turn || turn == "")
		}
		answered = answered || r.Final
	}
	return false
}
