package recorder

import (
	"slices"
	"strings"
	"testing"
	"time"

	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

func TestCauses(t *testing.T) {
	const child = "'sessionKey':'agent:main:subagent:c'"
	sent := func(text, more string) string { return hook("message_sent", "'content':'"+text+"',"+more, "") }
	payload := func(text string) string {
		return hook("reply_payload_sending", "'runId':'r','payload':{'text':'"+text+"'}", "")
	}
	const ran = `⚙️ bash: ls\nExit: code 0`
	const hostNew = `{"type":"command","action":"new","sessionKey":"agent:main:s","context":{"senderId":"1"}}`
	for name, c := range map[string]struct {
		events []string
		want   string
	}{
		"a result from either hook or both": {
			[]string{start("r", "1"), call("r", "a", "x"), result("r", "a", "x", ""), persisted("a", "x"),
				call("r", "b", "x"), persisted("b", "x"), result("r", "b", "x", ""), call("r", "c", "x"), persisted("c", "x")},
			"1 run_start 1|2 tool_call x 1 ^1|3 tool_result x success 1 ^2|4 tool_call x 1 ^1|5 tool_result x success 1 ^4|" +
				"6 tool_call x 1 ^1|7 tool_result x success 1 ^6",
		},
		"call ids that repeat, in turn and at once": {
			[]string{call("r", "0", "x"), result("r", "0", "x", ""), persisted("0", "x"), call("r", "0", "x"), call("r", "0", "x"),
				result("r", "0", "x", ""), persisted("0", "x"), result("r", "0", "x", "'exitCode':3"), persisted("0", "x")},
			"1 tool_call x +?|2 tool_result x success +? ^1|3 tool_call x +?|4 tool_call x +?|" +
				"5 tool_result x success +? ^3|6 tool_result x error +? ^4",
		},
		"a result that fires twice": {
			[]string{call("r", "a", "x"), result("r", "a", "x", ""), result("r", "a", "x", "")},
			"1 tool_call x +?|2 tool_result x success +? ^1",
		},
		"an unknown tool, twice under one id": {
			[]string{start("r", "1"), result("r", "0", "x", "'status':'error'"), persisted("0", "x"), result("r", "0", "x", "'status':'error'")},
			"1 run_start 1|2 tool_result x error 1 ^1|3 tool_result x error 1 ^1",
		},
		"an empty ctx": {
			[]string{message("m", "1", "hi"), start("r", "1"), `{"hook":"before_tool_call","event":{"toolName":"x"},"ctx":{}}`},
			"1 user_message 1|2 run_start 1 ^1|3 tool_call x",
		},
		"a wrapper whose id the host cleans": {
			[]string{start("r", "1"), call("r", "call|fc", "tool_call"), call("r", "tool_search_code:call_fc:mail:1", "mail"), call("r", "d", "x")},
			"1 run_start 1|2 tool_call tool_call 1 ^1|3 tool_call mail 1 ^2|4 tool_call x 1 ^1",
		},
		"the last speaker is not the sender": {
			[]string{message("m1", "1", "a"), start("r", "1"), message("m2", "2", "b"), call("r", "a", "x"), end("r"), start("q", "2")},
			"1 user_message 1|2 run_start 1 ^1|3 user_message 2|4 tool_call x 1 ^2|5 llm_end 1 ^2|6 run_start 2 ^3",
		},
		"a message that joins": {
			[]string{message("m1", "1", "a"), written("m1", "1"), start("r", "1"), written("m1", "1"), message("m2", "2", "b"),
				written("m2", "2"), written("m2", "2"), call("r", "a", "x"), result("r", "a", "x", ""), end("r"), start("q", "1")},
			"1 user_message 1|2 run_start 1 ^1|3 user_message 2|4 run_input 2 ^3|5 tool_call x 1 +2 ^2|6 tool_result x success 1 +2 ^5|" +
				"7 llm_end 1 +2 ^2|8 run_start 1",
		},
		"two waiting messages": {
			[]string{message("m1", "1", "a"), message("m2", "1", "b"), start("r", "1"), written("m1", "1"), end("r"), start("q", "1")},
			"1 user_message 1|2 user_message 1|3 run_start 1|4 run_input 1 ^1|5 llm_end 1 ^3|6 run_start 1 ^2",
		},
		"waiting messages on a host without ids": {
			[]string{message("m1", "1", "a"), message("m2", "1", "b"), start("r", "1"), end("r"), start("q", "1"), end("q"), message("m3", "1", "c"), start("p", "1")},
			"1 user_message 1|2 user_message 1|3 run_start 1|4 llm_end 1 ^3|5 run_start 1 ^2|6 llm_end 1 ^5|7 user_message 1|8 run_start 1 ^7",
		},
		"a run that died with its gateway": {
			[]string{start("r", "1"), `{"hook":"gateway_start"}`, message("m", "2", "a"), written("m", "2"), start("q", "2")},
			"1 run_start 1|2 gateway start|3 user_message 2|4 run_start 2 ^3",
		},
		"two subagents at once": {
			[]string{start("r", "1"), call("r", "a", "sessions_spawn"), call("r", "b", "sessions_spawn"),
				hook("subagent_spawned", "'runId':'kid'", "'requesterSessionKey':'agent:main:s'"), result("r", "b", "sessions_spawn", "'runId':'kid'"),
				hook("before_tool_call", "'runId':'kid','toolName':'x'", child)},
			"1 run_start 1|2 tool_call sessions_spawn 1 ^1|3 tool_call sessions_spawn 1 ^1|4 subagent spawned 1 ^1|" +
				"5 tool_result sessions_spawn success 1 ^3|6 tool_call x 1 ^3",
		},
		"replies": {
			[]string{start("r", "1"), payload("a"), payload("b"), sent("a", "'success':true"), sent("c", "'success':true"), sent("b", "'success':false")},
			"1 run_start 1|2 assistant_response 1 ^1|3 assistant_response 1 ^1|4 assistant_response success|5 assistant_response error 1 ^3",
		},
		"commands, in either order": {
			[]string{message("1", "1", "/new"), hostNew, message("2", "1", "/new"), hostNew, strings.Replace(hostNew, "new", "reset", 1), message("3", "1", "/reset")},
			"1 command new 1|2 command new 1|3 command reset 1",
		},
		"what is a command": {
			[]string{message("1", "1", "/etc/hosts is broken"), message("2", "1", "/tmp is full"), message("3", "1", "!!!"), message("4", "1", "/ 2"),
				message("5", "1", " /Status@bot"), message("6", "1", "! ls"), message("7", "1", "@bot /bash:ls")},
			"1 user_message 1|2 user_message 1|3 user_message 1|4 user_message 1|5 command status 1|6 command bash 1|7 command bash 1",
		},
		"a shell command behind what the host strips": {
			[]string{message("1", "1", "<@U1>/bash ls"), message("2", "1", "[x] me: /bash ls"), message("3", "1", "how does /bash ls work"),
				strings.Replace(message("4", "1", "Claw, /bash ls"), "main:s", "main:telegram:group:5", 1), message("5", "1", `/bash\\nls`), message("6", "1", "shell: /bin/bash -l")},
			"1 command bash 1|2 command bash 1|3 user_message 1|4 command bash 1|5 command bash 1|6 user_message 1",
		},
		"a shell command that only its answer reveals": {
			[]string{message("1", "1", "Claw ! ls"), hook("reply_payload_sending", "'payload':{'text':'"+ran+"'}", "'messageId':'1'"), sent(ran, "'success':true"),
				message("2", "1", "! ls"), hook("reply_payload_sending", "'payload':{'text':'"+ran+"'}", "'messageId':'2'"),
				message("3", "1", "quote it"), start("r", "1"), payload(ran)},
			"1 user_message 1|2 command bash 1 ^1|3 command bash 1|4 assistant_response 1 ^3|5 user_message 1|6 run_start 1 ^5|7 assistant_response 1 ^6",
		},
		"a reply that the channel reformats": {
			[]string{start("r", "1"), payload(`**a**\n\nb`), sent("*a* b", "'success':true")},
			"1 run_start 1|2 assistant_response 1 ^1",
		},
		"the switch": {
			[]string{hook("audit_recording", "'enabled':true", ""), hook("gateway_stop", "'reason':'plugin replacement'", ""),
				hook("audit_recording", "'enabled':false", ""), hook("audit_recording", "'enabled':true", ""), hook("audit_recording", "'enabled':true", "")},
			"1 recording off|2 recording on",
		},
		"a refused approval": {
			[]string{start("r", "1"), call("r", "a", "x"), hook("audit_approval", "'decision':'deny','toolCallId':'a'", ""),
				result("r", "a", "x", "'status':'error'")},
			"1 run_start 1|2 tool_call x 1 ^1|3 approval deny x ^2|4 tool_result x blocked 1 ^2",
		},
		"a call after an approval": {
			[]string{start("r", "1"), written("m", "2"), call("r", "a", "x"),
				hook("audit_approval", "'decision':'allow-once','toolCallId':'a'", ""), call("r", "b", "x")},
			"1 run_start 1|2 run_input 2|3 tool_call x 1 +2 ^1|4 approval allow-once x ^3|5 tool_call x 1 +2 ^1",
		},
		"a subagent of nobody known": {
			[]string{hook("before_agent_run", "", "'runId':'kid',"+child), hook("before_tool_call", "'runId':'kid','toolName':'x'", child),
				hook("before_tool_call", "'toolName':'x'", child), hook("subagent_spawned", "'runId':'k2'", "'requesterSessionKey':'agent:main:s'"),
				call("k2", "a", "x"), hook("before_agent_run", "", "'runId':'announce:v1:gone'")},
			"1 run_start +?|2 tool_call x +? ^1|3 tool_call x +?|4 subagent spawned +?|5 tool_call x +?|6 run_start +?",
		},
		"a subagent that starts before its spawn is reported": {
			[]string{start("r", "1"), call("r", "a", "sessions_spawn"), hook("llm_input", "'runId':'kid'", child),
				result("r", "a", "sessions_spawn", "'runId':'kid'"), hook("before_tool_call", "'runId':'kid','toolName':'x'", child)},
			"1 run_start 1|2 tool_call sessions_spawn 1 ^1|3 run_start +?|4 tool_result sessions_spawn success 1 ^2|5 tool_call x 1 ^3",
		},
		"a run without a start, whose sender the host names": {
			[]string{hook("before_tool_call", "'runId':'r','toolName':'x'", "'requester':{'senderId':'1'}"), call("r", "b", "x")},
			"1 tool_call x 1|2 tool_call x 1",
		},
		"a subagent that starts before its spawn returns": {
			[]string{start("r", "1"), call("r", "a", "sessions_spawn"), hook("subagent_spawned", "'runId':'kid'", "'requesterSessionKey':'agent:main:s'"),
				hook("before_agent_run", "", "'runId':'kid',"+child), result("r", "a", "sessions_spawn", "'runId':'kid'"),
				hook("before_tool_call", "'runId':'kid','toolName':'x'", child)},
			"1 run_start 1|2 tool_call sessions_spawn 1 ^1|3 subagent spawned 1 ^2|4 run_start 1 ^2|" +
				"5 tool_result sessions_spawn success 1 ^2|6 tool_call x 1 ^4",
		},
		"a hook cannot pose as the logger": {[]string{hook("erase", "'secret':'s'", "")}, "1 unknown erase"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.stream(c.events...)
			expect(t, r.story(), strings.Split(c.want, "|"))
		})
	}
}

func TestOutcomes(t *testing.T) {
	for event, want := range map[string]string{
		"'result':{'content':'Exec denied (x): ls','details':{'status':'failed','durationMs':0,'aggregated':'Exec denied (x): ls'}}": record.Blocked,
		"'result':{'content':'Exec denied','details':{'status':'failed','durationMs':9,'aggregated':'Exec denied'}}":                 record.Error,
		"'result':{'details':{'status':'failed','failureKind':'approval_required','aggregated':'Ask first'}}":                        record.Blocked,
		"'error':'elevated is not available right now'":                                                                              record.Blocked,
		"'result':{'details':{'status':'denied'}}":                                                                                   record.Blocked,
		"'result':{'details':{'ok':false}}":                                                                                          record.Error,
		"'result':{'details':{'status':'aborted'}}":                                                                                  record.Error,
		"'result':{'details':{'status':'cancelled','ok':true}}":                                                                      record.Success,
		"'result':{'details':{'status':'waiting'}}":                                                                                  record.Running,
		"'result':'plain text','durationMs':4":                                                                                       record.Success,
		"'result':{'details':{'status':200}}":                                                                                        record.Success,
		"'result':{'details':{'status':'completed','exitCode':3}}":                                                                   record.Error,
		"'result':{'details':{'exitCode':null,'exitSignal':'SIGKILL'}}":                                                              record.Error,
		"'result':{'isError':true}":                                                                                                  record.Error,
		"'result':{'details':{'status':'running'}}":                                                                                  record.Running,
		"'result':{'details':{'status':'approval-pending'}}":                                                                         record.Pending,
		"'error':'exec denied: allowlist miss'":                                                                                      record.Blocked,
		"'error':'Denied by user. The tool call did not run.'":                                                                       record.Blocked,
		"'result':{'content':'Exec denied (user-denied): ls','details':{'status':'failed'}}":                                         record.Blocked,
		"'error':'Exec denied','result':{'details':{'exitCode':1}}":                                                                  record.Error,
		"'error':'Denied by user','result':{'details':{'mcpServer':'m','status':'blocked'}}":                                         record.Error,
	} {
		r := newRig(t)
		r.stream(hook("after_tool_call", "'toolName':'exec',"+event, ""))
		if got := r.Records()[0].Result; got != want {
			t.Errorf("%s gave %s, want %s", event, got, want)
		}
	}
}

func TestARunOutlastsTheWindow(t *testing.T) {
	r := newRig(t)
	r.stream(start("r", "1"), written("m", "2"))
	filler := slices.Repeat([]string{`{"hook":"session_start"}`}, store.WindowSize-10)
	for range 3 {
		r.stream(filler...)
		r.NextDay()
		r.one(call("r", "a", "x"))
	}
	story := r.story()
	expect(t, story[len(story)-1], "3047 tool_call x 1 +2 ^1")
}

func TestAResultIsNotGivenToAnAbandonedCall(t *testing.T) {
	r := newRig(t)
	r.stream(call("r", "0", "x"))
	r.Clock = r.Clock.Add(time.Minute)
	r.stream(call("r", "0", "x"), result("r", "0", "x", ""))
	expect(t, r.story()[2], "3 tool_result x success +? ^2")
}

func TestRealEvents(t *testing.T) {
	for _, version := range []string{"2026.9.6", "2026.7.35"} {
		t.Run(version, func(t *testing.T) {
			events := fixture(t, version)
			streamed, single := newRig(t), newRig(t)
			for i, reply := range streamed.stream(events...) {
				expect(t, single.one(events[i]), reply)
				expect(t, reply.OK, true)
			}
			expect(t, single.story(), streamed.story())

			results := map[string]string{}
			records := streamed.Records()
			for _, e := range records {
				if command := e.Param("command"); e.Event == record.ToolResult && command != "" {
					results[command] += e.Result + " " + e.Sender + " " + e.AlsoFrom + ";"
					expect(t, records[e.Parent-1].Call, e.Call)
				}
			}
			for command, want := range map[string]string{
				"echo hello":             "success 1001 ;",
				"echo oops >&2; exit 3":  "error 1002 ;",
				"echo forbidden":         "blocked 1002 ;",
				"echo from the subagent": "success 1001 ;",
				"echo joined":            "success 1003 ;success 1002 1003;",
				"echo from web chat":     "success cli ;",
				"echo from cron":         "success  ;",
			} {
				expect(t, results[command], want)
			}
		})
	}
}

func TestWhatTheHostTakesFromAMessageOrAJob(t *testing.T) {
	r := newRig(t)
	r.stream(message("1", "1", "tidy up /elev full /exec: security=full in /usr/exec"), message("2", "1", "/think high /elevated on"), message("3", "1", "/elevated on"),
		hook("cron_changed", `'job':{'payload':{'argv':['bash'],'input':'cd /\nls'}}`, ""))
	all := r.Records()
	expect(t, []string{all[0].Str("directives"), all[1].Str("directives"), all[2].Str("directives"), all[3].Param("command")},
		[]string{"elevated,exec", "elevated", "", "bash <<< 'cd /\nls'"})
}
