package history

import (
	"fmt"
	"strings"
	"testing"

	"audit-logger/internal/log/record"
)

func TestATurnOfAnEmbeddedCodexCountsOnce(t *testing.T) {
	mirror := func(second int, id, more string) string {
		return entry(second, id, `{"role":"assistant","__openclaw":{"mirrorIdentity":"turn:`+id+`"},`+more+`}`)
	}
	copied := func(second int, id, tool string) string {
		const call = `"stopReason":"toolUse","content":[{"type":"toolCall","id":%q,"name":%q}]`
		return mirror(second, id, fmt.Sprintf(call, id, tool))
	}
	openclaw := said(0, "ann") + copied(5, "1", "bash") + copied(6, "2", "message") +
		mirror(9, "end", `"content":[{"type":"text","text":"Done"}],"usage":{"output":7}`)
	var codex strings.Builder
	for second, row := range [][2]string{
		{"session_meta", `"id":"thread","originator":"openclaw"`},
		{"event_msg", `"type":"task_started","turn_id":"turn"`},
		{"event_msg", `"type":"user_message","message":"Go"`},
		{"response_item", `"type":"function_call","call_id":"1","name":"exec_command","arguments":"{\"cmd\":\"ls\"}"`},
		{"response_item", `"type":"function_call","call_id":"2","name":"message"`},
		{"response_item", `"type":"function_call","call_id":"3","name":"view_image"`},
		{"token_usage_record", `"usage":{"output_tokens":7}`},
		{"event_msg", `"type":"task_complete","last_agent_message":"Done"`},
	} {
		fmt.Fprintf(&codex, `{"timestamp":"2026-02-02T02:40:0%dZ","type":%q,"payload":{%s}}`+"\n", second, row[0], row[1])
	}
	for want, transcripts := range map[string][]string{
		"ann:Bash ann:view_image ann:message 7": {openclaw, codex.String()},
		"ann:bash ann:message 7":                {openclaw},
		"?:Bash ?:message ?:view_image 7":       {codex.String()},
	} {
		records, _ := read(t, transcripts...)
		var got []string
		for _, r := range records {
			switch r.Event {
			case record.ToolCall:
				got = append(got, r.Sender+r.AlsoFrom+":"+r.Tool)
			case record.LLMEnd:
				got = append(got, fmt.Sprint(r.OutputTokens))
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}
}
