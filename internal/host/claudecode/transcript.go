package claudecode

import (
	"audit-logger/internal/host"
	"audit-logger/internal/host/coding"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/search"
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
	if search.Index(line, []byte(`"type":"assistant"`)) < 0 {
		if search.Index(line, []byte(`"type":"user"`)) >= 0 {
			return row{Turn: host.FindString(line, "promptId")} // it comes before the message, which may be huge
		}
		return row{}
	}
	decoded := coding.Pick(line, "type", "promptId")
	whole := record.Find(line, "message")
	message := coding.Pick(whole, "id", "model", "stop_reason")
	if decoded.Str("type") != "assistant" || message.Str("model") == "<synthetic>" {
		return row{Turn: decoded.Str("promptId")}
	}
	tokens := coding.Pick(record.Find(whole, "usage"), inputTokens, outputTokens, cacheRead, cacheWrite)
	return row{Final: message.Str("stop_reason") != "tool_use", Answer: usageIn(message, tokens)}
}

// The members of a message's "usage".
const (
	inputTokens  = "input_tokens"
	outputTokens = "output_tokens"
	cacheRead    = "cache_read_input_tokens"
	cacheWrite   = "cache_creation_input_tokens"
)

func usageIn(message, tokens host.Object) coding.Usage {
	return coding.Usage{
		ID: message.Str("id"), Model: message.Str("model"),
		Input: tokens.Int(inputTokens).Value, Output: tokens.Int(outputTokens).Value,
		CacheRead: tokens.Int(cacheRead).Value, CacheWrite: tokens.Int(cacheWrite).Value,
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
