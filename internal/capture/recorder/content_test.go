package recorder

import (
	"fmt"
	"strings"
	"testing"

	"audit-logger/internal/action"
	"audit-logger/internal/config"
	"audit-logger/internal/host/hosttest"
	"audit-logger/internal/log/record"
)

// stored records one finished call, and returns its action.
func stored(t *testing.T, tool string, params any, output string) *action.Action {
	t.Helper()
	event, err := record.Marshal(map[string]any{
		"hook":  "after_tool_call",
		"event": map[string]any{"toolName": tool, "toolCallId": "c", "params": params, "result": output, "error": output},
	})
	r := newRig(t)
	r.Must(err)
	expect(t, r.one(string(event)).OK, true)
	return hosttest.Model(config.Paths{}).Alone(r.Records()[0])
}

func TestEvidenceIsWholeUpToTheLimits(t *testing.T) {
	content, output := strings.Repeat("a line.\n", record.MaxArgument/8), strings.Repeat("a line.\n", record.MaxText/8)
	a := stored(t, "write", map[string]any{"path": "a", "content": content}, output)
	expect(t, a.Result.Param("content") == content && a.Output() == output, true)
	expect(t, a.Cut(), action.Cut{})
}

func TestBothEndsAreKeptPastTheLimits(t *testing.T) {
	for _, filler := range []string{"a", "\x01"} {
		long := "start " + strings.Repeat(filler, record.MaxArgument) + " end"
		a := stored(t, "write", map[string]any{"content": long}, long)
		for _, text := range []string{a.Result.Param("content"), a.Output(), a.Result.ErrorText()} {
			expect(t, strings.HasPrefix(text, "start ") && strings.HasSuffix(text, " end"), true)
		}
		expect(t, a.Cut(), action.Cut{Arguments: true, Output: true})
	}
	expect(t, stored(t, "read", nil, strings.Repeat("a", record.MaxText+1)).Cut(), action.Cut{Output: true})
}

func TestLongArgumentsLeaveCodeAndShortOnesWhole(t *testing.T) {
	command := strings.Repeat(" ", record.MaxArgument-4) + "true"
	params := map[string]any{"command": command, "workdir": "/srv"}
	for i := range 8 {
		params[fmt.Sprint("padding", i)] = strings.Repeat("a", record.MaxArgument/2)
	}
	a := stored(t, "exec", params, "")
	expect(t, a.Result.Param("command") == command && a.Result.Param("workdir") == "/srv", true)
	expect(t, a.Cut(), action.Cut{Arguments: true})
}

func TestAListPastTheLimitOfValuesIsCut(t *testing.T) {
	a := stored(t, "view_image", map[string]any{"paths": strings.Split(strings.Repeat("a,", 13_000), ",")}, "")
	expect(t, a.Cut(), action.Cut{Arguments: true})
}
