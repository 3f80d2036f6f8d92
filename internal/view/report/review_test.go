package report

import (
	"strings"
	"testing"

	"audit-logger/internal/action/describe"
	"audit-logger/internal/host/hosttest"
	"audit-logger/internal/judge/review"
	"audit-logger/internal/judge/rules"
	"audit-logger/internal/log/logtest"
	"audit-logger/internal/log/record"
)

func TestReviewFitsOneScreenAndIsHarmless(t *testing.T) {
	log := logtest.New(t)
	for _, r := range rules.Rules() {
		if len(r.Match) > 0 {
			command := r.Match[0] + " # \x1b]0;x\a\u202e" + strings.Repeat("long ", 40)
			call := record.Envelope{Event: record.ToolCall, Tool: "exec", Sender: "\x1b[2Jevil"}
			log.Add(call, record.Content{Params: map[string]any{"command": command}})
		}
	}
	result, err := review.Run(t.Context(), review.Options{
		Model: hosttest.Model(log.Paths), Source: log.Source(), State: log.Paths,
	})
	log.Must(err)
	text := Review(result, describe.Style{Width: 80}, "a day", false)
	if n := strings.Count(text, "\n"); n > 24 || n < screenLines {
		t.Errorf("%d lines:\n%s", n, text)
	}
	for line := range strings.Lines(text) {
		if describe.Columns(line) > 81 {
			t.Errorf("too wide: %s", line)
		}
	}
	if all := Review(result, describe.Style{}, "a day", true); strings.ContainsAny(all, "\x1b\a\u202e") {
		t.Errorf("control characters reach the terminal: %q", all)
	}
}
