package coding_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"audit-logger/internal/host/openclaw"
	"audit-logger/internal/log/disk"
	"audit-logger/internal/log/logtest"
	"audit-logger/internal/log/record"
)

// cause says who is behind the last call, and by which call of the gateway's.
func (r rig) cause() string {
	records, calls := r.Records(), r.all(record.ToolCall)
	last := calls[len(calls)-1]
	for seq := last.Parent; seq > 0; seq = records[seq-1].Parent {
		if records[seq-1].Event == record.ToolCall {
			return last.Sender + last.AlsoFrom + " by " + records[seq-1].Call
		}
	}
	return last.Sender + last.AlsoFrom
}

// shell gives a person a run of their own with one command, whose call has the person's name as its id and mark.
func (r rig) shell(person, command string, ends bool) {
	r.gateway("before_agent_run", person, person, "")
	event := fmt.Sprintf(`"toolName":"exec","toolCallId":%q,"params":{"command":%q}`, person, command)
	r.send(openclaw.Host{}, fmt.Sprintf(`{"hook":"before_tool_call","event":{%s},"mark":%q,
		"ctx":{"sessionKey":"agent:main:group","runId":%[2]q}}`, event, person))
	if ends {
		r.gateway("after_tool_call", person, person, event+`,"result":{"details":{"exitCode":0}}`)
		r.gateway("llm_output", person, person, "")
	}
}

// work has a new Claude Code take a prompt and make a call.
func (r rig) work(e env, session, prompt string) {
	r.claude(e, session, "SessionStart", `,"source":"startup"`)
	r.claude(e, session, "UserPromptSubmit", fmt.Sprintf(`,"prompt":%q`, prompt))
	r.claude(e, session, "PreToolUse", `,"tool_name":"Bash","tool_use_id":"inner"`)
}

func TestAMarkLeadsToItsCallOnlyWhereNobodyElseGaveThePrompt(t *testing.T) {
	for name, c := range map[string]struct {
		env  env
		want string
	}{
		"headless":              {nil, "ann by ann"},
		"anyone may type":       {env{"CLAUDE_CODE_ENTRYPOINT": "cli"}, "?"},
		"tmux has passed it on": {env{"TMUX_PANE": "%3"}, "?"},
		"a gateway in tmux":     {env{"TMUX_PANE": "%3", "AUDIT_LOGGER_CALL": "ann:%3"}, "ann by ann"},
		"no call has it":        {env{"AUDIT_LOGGER_CALL": "cy:"}, "?"},
	} {
		marked := env{"OPENCLAW_SHELL": "exec", "AUDIT_LOGGER_CALL": "ann:", "CLAUDE_CODE_ENTRYPOINT": "sdk-cli"}
		maps.Copy(marked, c.env)
		r := rig{logtest.New(t)}
		r.shell("ann", "nohup ./work.sh &", true)
		r.shell("bob", "sleep 60", false)
		r.work(marked, "s", "hi")
		if got := r.cause(); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestWordsTypedThroughTmuxLeadToTheOneCallThatHasThem(t *testing.T) {
	const typing = `tmux send-keys -t work "Fix the build" Enter`
	for name, c := range map[string]struct {
		env        env
		bobs, want string
	}{
		"one call":        {env{"TMUX_PANE": "%1"}, `tmux send-keys -t work "Go home" Enter`, "ann by ann"},
		"two calls":       {env{"TMUX_PANE": "%1", "OPENCLAW_CLI": "1"}, typing, "?"},
		"outside of tmux": {nil, "ls", ""},
	} {
		r := rig{logtest.New(t)}
		r.shell("ann", typing, true)
		r.shell("bob", c.bobs, true)
		r.work(c.env, "s", "Fix the build")
		if got := r.cause(); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func (r rig) acp(hook, run, event string) {
	r.send(openclaw.Host{}, fmt.Sprintf(`{"hook":"acp_%s","event":{%s},
		"ctx":{"sessionKey":"agent:claude:acp:%s","runId":%[3]q}}`, hook, event, run))
}

func TestATurnOverACPLeadsToItsSpawn(t *testing.T) {
	const turn = `"prompt":"Fix it","provenance":"agent","spawnedBy":"agent:main:group","agentSessionId":"s"`
	const call = `"toolCallId":"inner","kind":"execute","rawInput":{"command":"ls"}`
	// Each word is a step. A name is a spawn of that person's, which "accepted" ends with the id of the turn.
	for steps, want := range map[string]string{
		"ann turn call":                     "ann by ann",
		"ann accepted turn call":            "ann by ann",
		"bob ann accepted turn call":        "ann by ann",
		"bob ann turn call":                 "?",
		"turn call":                         "?",
		"ann accepted turn hooks call":      "ann by ann",
		"ann accepted turn end hooks":       "?",
		"ann accepted turn call result end": "ann by ann",
	} {
		r := rig{logtest.New(t)}
		spawn := func(person string) string { return `"toolName":"sessions_spawn","toolCallId":"` + person + `"` }
		for step := range strings.FieldsSeq(steps) {
			switch step {
			case "accepted":
				r.gateway("after_tool_call", "ann", "ann", spawn("ann")+`,"result":{"details":{"runId":"child"}}`)
			case "turn":
				r.acp("turn", "child", turn)
			case "call":
				r.acp("tool_call", "child", call)
			case "result":
				r.acp("tool_result", "child", call+`,"end":{"status":"completed"}`)
			case "end":
				r.acp("turn_end", "child", "")
			case "hooks":
				r.work(env{"OPENCLAW_CLI": "1"}, "s", "Fix it")
			default:
				r.gateway("before_agent_run", step, step, "")
				r.gateway("before_tool_call", step, step, spawn(step))
			}
		}
		inner := 0
		for _, call := range r.all(record.ToolCall) {
			if call.Call == "inner" {
				inner++
			}
		}
		if got := r.cause(); got != want || inner != 1 {
			t.Errorf("%s: got %q and %d calls, want %q", steps, got, inner, want)
		}
	}
}

func TestACallOverACPIsNotHeldBackByADenial(t *testing.T) {
	r := rig{logtest.New(t)}
	r.Must(disk.WriteFile(r.Policy(), []byte(`{version: 1, rules: [{id: no, match: {tool: edit}, action: deny}]}`)))
	const call = `"toolCallId":"1","kind":"edit","content":[{"type":"diff","path":"/a","newText":"x"}]`
	r.acp("turn", "child", "")
	r.acp("tool_call", "child", call)
	r.acp("tool_result", "child", call+`,"end":{"status":"failed"}`)
	decision, result := r.all(record.ToolCall)[0].Decision, r.all(record.ToolResult)[0].Result
	if decision != record.Deny || result != record.Error {
		t.Errorf("the decision is %q, and the result %q", decision, result)
	}
}
