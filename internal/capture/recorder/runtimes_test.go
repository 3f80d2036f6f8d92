package recorder

import (
	"fmt"
	"strings"
	"testing"

	"audit-logger/internal/action"
	"audit-logger/internal/host/openclaw"
	"audit-logger/internal/log/disk"
	"audit-logger/internal/log/record"
)

func prompt(run, sender string) string {
	return hook("llm_input", "'runId':'"+run+"','prompt':'p'", "'trigger':'user','channel':'telegram','senderId':'"+sender+"'")
}

func TestARunHasOneStartOnEveryRuntime(t *testing.T) {
	for name, c := range map[string]struct {
		events []string
		want   string
	}{
		"both hooks":                {[]string{start("r", "1"), prompt("r", "1"), end("r"), prompt("r", "1")}, "1 run_start 1|2 llm_end 1 ^1"},
		"both, the wrong way round": {[]string{prompt("r", "1"), start("r", "1")}, "1 run_start 1"},
		"only the prompt": {
			[]string{message("m", "1", "hi"), prompt("r", "1"), prompt("r", "1"), written("m2", "2"), call("r", "a", "x")},
			"1 user_message 1|2 run_start 1 ^1|3 run_input 2|4 tool_call x 1 +2 ^2",
		},
		"another person under the same id": {
			[]string{start("r", "1"), end("r"), prompt("r", "2"), call("r", "a", "x")},
			"1 run_start 1|2 llm_end 1 ^1|3 run_start 2|4 tool_call x 2 ^3",
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.stream(c.events...)
			expect(t, r.story(), strings.Split(c.want, "|"))
		})
	}
}

func TestResultsInEveryShape(t *testing.T) {
	const failed = "'error':'CLI tool execution failed','durationMs':4,"
	for event, want := range map[string]string{
		`'toolName':'exec','result':'oops'`:                                               "||oops",
		`'toolName':'exec'`:                                                               "||",
		`'toolName':'exec','result':'oops','mirror':{'isError':true}`:                     "error||oops",
		`'toolName':'exec','result':'ok','mirror':{'isError':false}`:                      "success||ok",
		`'toolName':'exec','result':'Exit code 3','durationMs':4`:                         "success||Exit code 3",
		`'toolName':'exec','result':{'status':'failed','exitCode':2}`:                     `error|2|{"exitCode":2,"status":"failed"}`,
		`'toolName':'exec','result':{'status':'declined'}`:                                `blocked||{"status":"declined"}`,
		`'toolName':'apply_patch','result':'Exit code: 1\nno'`:                            "error|1|Exit code: 1\nno",
		`'toolName':'x','result':[{'type':'text','text':'a'},{'type':'text','text':'b'}]`: "success||a\nb",
		`'toolName':'x','result':[1,2]`:                                                   "success||[1,2]",
		`'toolName':'exec','error':'OpenClaw exec policy denied this'`:                    "blocked||",
		`'toolName':'mcp__m__x','error':'OpenClaw denied this'`:                           "blocked||",
		failed + `'toolName':'exec','result':'Exit code 3\nOpenClaw denied'`:              "error|3|Exit code 3\nOpenClaw denied",
		failed + `'toolName':'write','result':'OpenClaw user denied it'`:                  "blocked||OpenClaw user denied it",
		failed + `'toolName':'exec','result':'PreToolUse:Bash hook error: no'`:            "blocked||PreToolUse:Bash hook error: no",
		failed + `'toolName':'mcp__m__x','result':'OpenClaw denied this'`:                 "error||OpenClaw denied this",
	} {
		r := newRig(t)
		r.stream(hook("after_tool_call", event, ""))
		got, exit := r.Records()[0], ""
		if got.ExitCode.Set {
			exit = fmt.Sprint(got.ExitCode.Value)
		}
		if got := got.Result + "|" + exit + "|" + got.Output(); got != want {
			t.Errorf("%s gave %q, want %q", event, got, want)
		}
	}
}

func TestRealRuntimes(t *testing.T) {
	for _, runtime := range []string{"codex", "claude-cli"} {
		t.Run(runtime, func(t *testing.T) {
			r := newRig(t)
			r.stream(fixture(t, "2026.9.6-"+runtime)...)
			records := r.Records()
			seen, outcomes := map[string]bool{}, map[string]string{}
			for _, e := range records {
				if key := e.Event + " " + e.Run + " " + e.Call; e.Event == record.RunStart || e.Call != "" {
					expect(t, key+fmt.Sprint(seen[key], e.Sender != "", e.AlsoFrom, e.Parent > 0), key+fmt.Sprint(false, true, "", true))
					seen[key] = true
				}
				if e.Event == record.ToolCall {
					expect(t, records[e.Parent-1].Event, record.RunStart)
				}
				if e.Event == record.ToolResult {
					outcomes[e.Param("command")] = e.Result
				}
			}
			expect(t, []string{outcomes["echo hello"], outcomes["echo oops >&2; exit 3"]}, []string{record.Success, record.Error})
		})
	}
}

func TestSkillsPairingsCompactionsAndNames(t *testing.T) {
	events := []string{
		hook("skill_changed", "'action':'removed','source':'clawhub','before':{'name':'tidy','revision':{'treeSha256':'ab12'}}", ""),
		hook("channel_pairing_requested", "'channel':'telegram','senderId':'7','code':'QX7K2M9P','metadata':{'firstName':'Eve','code':'QX7K2M9P'}", ""),
		hook("after_compaction", "'messageCount':-1,'compactedCount':0", ""),
		hook("after_compaction", "'messageCount':4,'compactedCount':0,'tokenCount':900", ""),
		hook("message_received", "'senderId':'1','content':'hi','metadata':{'senderName':'Annika'}", ""),
	}
	r := newRig(t)
	r.stream(events...)
	expect(t, r.story(), []string{"1 skill removed", "2 pairing requested 7", "3 compaction", "4 user_message 1"})
	all := r.Records()
	expect(t, []any{all[0].Str("skill"), all[0].Str("sha256"), all[1].Param("sender_name"), all[2].Facts, all[3].Param("sender_name")},
		[]any{"tidy", "ab12", "Eve", []record.Fact{{Name: "messages", Value: int64(4)}, {Name: "context_tokens", Value: int64(900)}}, "Annika"})
	expect(t, strings.Contains(r.everything(), "QX7K2M9P"), false)

	r = newRig(t)
	r.configure("content: tools\n")
	r.stream(events...)
	expect(t, strings.Contains(r.everything(), "Annika"), false)
}

func TestAQuestionSaysWhoAskedAndHoldsNoSecret(t *testing.T) {
	r := newRig(t)
	r.configure("content: none\n")
	r.Must(disk.WriteFile(r.Policy(), []byte("version: 1\nrules: [{id: a, match: {tool: exec}, action: require_approval}]\n")))
	asked := func(params string) string {
		return `{"id":"` + record.NewID() + `",` + hook("before_tool_call", "'runId':'r','toolName':'exec','params':"+params, "")[1:]
	}
	command := asked("{'command':'deploy --token Zx81kQp0Lm52Vb77'}")
	replies := r.stream(start("r", "1"), written("m", "2"), command, command, asked("{'to':'x','password':'Zx81kQp0Lm52Vb77'}"))
	for i, want := range []string{"deploy --token [REDACTED]", "deploy --token [REDACTED]", `{"password":"[REDACTED]","to":"x"}`} {
		expect(t, []string{replies[2+i].Asker, replies[2+i].Subject}, []string{"1 on telegram and 2", want})
	}
}

// otherHost is OpenClaw under another name.
type otherHost struct{ openclaw.Host }

func (otherHost) Name() string { return "other" }

func TestOnlyAnotherHostsRecordsNameIt(t *testing.T) {
	r := newRig(t)
	r.stream(call("r", "a", "x"))
	r.recorder = New(otherHost{}, r.Writer, action.NewModel(r.Paths, openclaw.Host{}, otherHost{}), "test")
	r.stream(call("q", "a", "x"))
	expect(t, []any{r.Records()[0].Fact("app"), r.Records()[1].Fact("app")}, []any{nil, "other"})
}
