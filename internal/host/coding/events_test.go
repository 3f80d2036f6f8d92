package coding_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"audit-logger/internal/action"
	"audit-logger/internal/action/place"
	"audit-logger/internal/capture/recorder"
	"audit-logger/internal/host"
	"audit-logger/internal/host/claudecode"
	"audit-logger/internal/host/codex"
	"audit-logger/internal/host/coding"
	"audit-logger/internal/host/hosttest"
	"audit-logger/internal/host/openclaw"
	"audit-logger/internal/log/disk"
	"audit-logger/internal/log/logtest"
	"audit-logger/internal/log/record"
)

type env map[string]string

func (e env) get(name string) string { return e[name] }

type rig struct{ *logtest.Log }

// send records an event as a process of its own would, and returns what the host is told.
func (r rig) send(h host.Host, event string) (answer string, code int) {
	r.Restart()
	r.Clock = r.Clock.Add(time.Second)
	var out bytes.Buffer
	reply, err := recorder.New(h, r.Writer, hosttest.Model(r.Paths), "test").One(strings.NewReader(event), &out)
	r.Must(err)
	return out.String(), h.ExitCode(reply)
}

func (r rig) claude(e env, session, hook, more string) {
	r.send(claudecode.New(e.get), fmt.Sprintf(`{"hook_event_name":%q,"session_id":%q,"prompt_id":"turn-%s"%s}`,
		hook, session, session, more))
}

func (r rig) gateway(hook, sender, run, event string) {
	r.send(openclaw.Host{}, fmt.Sprintf(`{"hook":%q,"event":{%s},"ctx":{"sessionKey":"agent:main:group",
		"runId":%q,"senderId":%q,"requester":{"senderId":%[4]q}}}`, hook, event, run, sender))
}

func (r rig) all(event string) []*record.Record {
	return slices.DeleteFunc(r.Records(), func(r *record.Record) bool { return r.Event != event })
}

// fixture returns a real run's hook payloads, which lead to the transcripts beside them.
func fixture(t testing.TB, name string) []string {
	t.Helper()
	folders, _ := filepath.Glob("../../../testdata/events/" + name + "-*")
	text, err := os.ReadFile(filepath.Join(folders[0], "hooks.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	folder := filepath.ToSlash(folders[0])
	moved := strings.NewReplacer("/home/user/.claude", folder, "/home/user/.codex", folder).Replace(string(text))
	return strings.Split(strings.TrimSpace(moved), "\n")
}

func hosts() []host.Host { return []host.Host{claudecode.New(env{}.get), codex.New(env{}.get)} }

func TestRealRunsGiveEachCallOneResultAndEachRunItsTokens(t *testing.T) {
	for _, h := range hosts() {
		r := rig{logtest.New(t)}
		r.Must(disk.WriteFile(r.Policy(), []byte(`{version: 1, rules: [
			{id: no, match: {params.command: {contains: forbidden}}, action: deny},
			{id: ask, match: {params.command: {contains: doubtful}}, action: require_approval}]}`)))
		var answers []string
		for _, event := range fixture(t, h.Name()) {
			answer, code := r.send(h, event)
			if code != 0 {
				t.Errorf("exit %d for %s", code, event)
			}
			if answer != "" {
				answers = append(answers, coding.Decode([]byte(answer)).Obj("hookSpecificOutput").Str("permissionDecision"))
			}
		}
		got := map[string]int64{}
		for _, result := range r.all(record.ToolResult) {
			got[result.Result]++
			got["exit"] += result.ExitCode.Value
		}
		for _, end := range r.all(record.LLMEnd) {
			got["tokens"] += end.InputTokens + end.OutputTokens
		}
		want := map[string]int64{"success": 10, "error": 2, "blocked": 3, "exit": 3, "tokens": 15 * (312 + 87)}
		asked := map[string]string{coding.ClaudeCode: "ask", coding.Codex: "deny"}[h.Name()]
		if diff := cmp.Diff(want, got) + cmp.Diff([]string{"deny", asked}, answers); diff != "" {
			t.Errorf("%s: %s", h.Name(), diff)
		}
		if messages := r.all(record.UserMessage); len(messages) != 1 {
			t.Errorf("%s: %d prompts pass for a person's", h.Name(), len(messages))
		}
	}
}

func TestTokensCountOnceHoweverARunEnds(t *testing.T) {
	for _, h := range hosts() {
		for _, stops := range []int{0, 2} {
			r := rig{logtest.New(t)}
			for _, event := range fixture(t, h.Name()) {
				times := 1
				if strings.Contains(event, `"hook_event_name":"Stop"`) {
					times = stops
				}
				for range times {
					r.send(h, event)
				}
			}
			var tokens int64
			for _, end := range r.all(record.LLMEnd) {
				tokens += end.OutputTokens
			}
			if tokens != 15*87 {
				t.Errorf("%s with %d stops: %d tokens", h.Name(), stops, tokens)
			}
		}
	}
}

func TestTokensCountOnceWhenARunStartsAgain(t *testing.T) {
	for _, h := range hosts() {
		r := rig{logtest.New(t)}
		prompt := ""
		for _, event := range fixture(t, h.Name()) {
			r.send(h, event)
			if strings.Contains(event, `"hook_event_name":"UserPromptSubmit"`) && !strings.Contains(event, `"agent_id"`) {
				prompt = event
			}
			if strings.Contains(event, `"hook_event_name":"Stop"`) {
				r.send(h, prompt)
				r.send(h, event)
			}
		}
		var tokens int64
		for _, end := range r.all(record.LLMEnd) {
			tokens += end.OutputTokens
		}
		if tokens != 15*87 {
			t.Errorf("%s: %d tokens", h.Name(), tokens)
		}
	}
}

func TestANoticeIsNoPersonsPrompt(t *testing.T) {
	r := rig{logtest.New(t)}
	r.claude(nil, "s", "UserPromptSubmit", `,"prompt":"Build it."`)
	r.claude(nil, "s", "UserPromptSubmit", `,"prompt":"<task-notification>done</task-notification>"`)
	r.claude(nil, "s", "UserPromptSubmit", `,"prompt":"And test it."`)
	r.claude(nil, "s", "PreToolUse", `,"tool_name":"Bash","tool_use_id":"a"`)
	inputs := r.all(record.RunInput)
	if len(r.all(record.UserMessage)) != 2 || inputs[0].Source != host.FromHost || inputs[1].Source != "" {
		t.Errorf("the inputs are %+v and %+v", inputs[0].Envelope, inputs[1].Envelope)
	}
	if call := r.all(record.ToolCall)[0]; call.AlsoFrom != "" {
		t.Errorf("the call is also from %q", call.AlsoFrom)
	}
}

func TestAnAgentIsTiedToItsStarterOnlyWhenThatIsCertain(t *testing.T) {
	const (
		start   = "claude -p hi"
		running = `{"details":{"status":"running"}}`
		done    = `{"details":{"exitCode":0}}`
	)
	type call struct{ sender, run, tool, command, result string }
	shell := env{"OPENCLAW_SHELL": "exec"}
	named := env{"OPENCLAW_SHELL": "exec", "OPENCLAW_CHANNEL_CONTEXT": `{"sender":{"id":"bob"}}`}
	ann, bob := call{"ann", "a", "exec", start, ""}, call{"bob", "b", "exec", "cd x && npx @anthropic-ai/claude-code", ""}
	behind := call{"ann", "a", "exec", start, running}
	for name, c := range map[string]struct {
		env   env
		calls []call
		want  string // the sender, the others, and the kind of the run's parent
	}{
		"one open call":          {shell, []call{ann}, "ann  tool_call"},
		"in the background":      {shell, []call{behind}, "ann  tool_call"},
		"two of one run":         {shell, []call{ann, ann}, "ann  run_start"},
		"two people":             {shell, []call{ann, bob}, " ? "},
		"two people, one named":  {named, []call{ann, bob}, "bob  tool_call"},
		"another is named":       {named, []call{ann}, " ? "},
		"a call that has ended":  {shell, []call{{"ann", "a", "exec", start, done}}, " ? "},
		"a script may be it":     {shell, []call{ann, {"bob", "b", "exec", "./work.sh", ""}}, " ? "},
		"only a mention":         {shell, []call{{"ann", "a", "exec", "echo claude", ""}}, " ? "},
		"the other agent":        {shell, []call{{"ann", "a", "exec", "codex exec hi", ""}}, " ? "},
		"someone typed into it":  {shell, []call{behind, {"bob", "b", "process", "", done}}, " ? "},
		"not from a shell":       {env{"OPENCLAW_CLI": "1"}, []call{ann}, " ? "},
		"a person at a terminal": {nil, []call{ann}, "  user_message"},
	} {
		r := rig{logtest.New(t)}
		for i, call := range c.calls {
			if i == 0 || call.run != c.calls[i-1].run {
				r.gateway("before_agent_run", call.sender, call.run, "")
			}
			event := fmt.Sprintf(`"toolName":%q,"toolCallId":"%d","params":{"command":%q}`, call.tool, i, call.command)
			r.gateway("before_tool_call", call.sender, call.run, event)
			if call.result != "" {
				r.gateway("after_tool_call", call.sender, call.run, event+`,"result":`+call.result)
			}
		}
		r.claude(c.env, "s", "SessionStart", `,"source":"startup"`)
		r.claude(c.env, "s", "UserPromptSubmit", `,"prompt":"hi"`)
		r.claude(c.env, "s", "PreToolUse", `,"tool_name":"Bash","tool_use_id":"inner"`)
		records := r.Records()
		inner, cause := records[len(records)-1], ""
		if parent := records[inner.Parent-1].Parent; parent > 0 {
			cause = records[parent-1].Event
		}
		if got := inner.Sender + " " + inner.AlsoFrom + " " + cause; got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestOnlyTheFirstPromptOfANewProcessHasAStarter(t *testing.T) {
	shell, runtime := env{"OPENCLAW_SHELL": "exec"}, env{coding.RuntimeVariable: "key"}
	nested := env{coding.RuntimeVariable: "key", "CLAUDE_CODE_EXECPATH": "/bin/claude"}
	// Each word is a step. A word that is not known is the source of a session's start.
	for steps, want := range map[string]string{
		"call startup prompt":        "ann",
		"call resume prompt":         "ann",
		"call compact prompt":        "?",
		"call prompt":                "?",
		"startup call prompt":        "?",
		"call startup prompt prompt": "?",
		"call startup late prompt":   "?",
		"call nested":                "ann",
		"call runtime":               "no run",
	} {
		r := rig{logtest.New(t)}
		r.gateway("before_agent_run", "ann", "a", "")
		for i, step := range strings.Fields(steps) {
			prompt := fmt.Sprintf(`{"hook_event_name":"UserPromptSubmit","session_id":"s","prompt_id":"%d"}`, i)
			switch step {
			case "call":
				r.gateway("before_tool_call", "ann", "a", `"toolName":"exec","params":{"command":"claude"}`)
			case "late":
				r.Clock = r.Clock.Add(time.Hour)
			case "prompt":
				r.send(claudecode.New(shell.get), prompt)
			case "nested":
				r.claude(nested, "s", "SessionStart", `,"source":"startup"`)
				r.send(claudecode.New(nested.get), prompt)
			case "runtime":
				r.send(claudecode.New(runtime.get), prompt)
			default:
				r.claude(shell, "s", "SessionStart", `,"source":"`+step+`"`)
			}
		}
		got := "no run"
		for _, start := range r.all(record.RunStart) {
			if start.Agent == coding.ClaudeCode {
				got = start.Sender + start.AlsoFrom
			}
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", steps, got, want)
		}
	}
}

func TestTheGatewaysRuntimeAddsOnlyWhatTheGatewayLeftOut(t *testing.T) {
	runtime := env{"OPENCLAW_MCP_CLI_CAPTURE_KEY": "key"}
	play := func(r rig) {
		r.claude(runtime, "s", "UserPromptSubmit", `,"prompt":"hi"`)
		for _, id := range []string{"reported", "left-out"} {
			call := `,"tool_name":"Bash","tool_input":{"command":"ls"},"tool_use_id":"` + id + `"`
			r.claude(runtime, "s", "PreToolUse", call)
			if id == "reported" && len(r.all(record.ToolCall)) == 0 {
				r.gateway("before_tool_call", "ann", "a", `"toolName":"exec","toolCallId":"reported"`)
			}
			r.claude(runtime, "s", "PostToolUse", call)
		}
	}
	ours := func(r rig) (got []string) {
		for _, e := range r.Records() {
			if e.Str("app") != "" {
				got = append(got, e.Event+" "+e.Call)
			}
		}
		return got
	}
	recording, silent := rig{logtest.New(t)}, rig{logtest.New(t)}
	recording.gateway("before_agent_run", "ann", "a", "")
	play(recording)
	play(silent)
	all := []string{
		"run_start ", "tool_call reported", "tool_result reported", "tool_call left-out", "tool_result left-out",
	}
	if diff := cmp.Diff([]string{"tool_result left-out"}, ours(recording)) + cmp.Diff(all, ours(silent)); diff != "" {
		t.Error(diff)
	}
}

func TestACallThatCannotBeRecordedIsDeniedOnlyUnderAPolicy(t *testing.T) {
	r := rig{logtest.New(t)}
	r.Must(disk.WriteFile(r.Logs(), nil)) // a file, where the folder should be
	const call = `{"hook_event_name":"PreToolUse","tool_name":"Bash"}`
	h := hosts()[0]
	if answer, code := r.send(h, call); answer != "" || code != 1 {
		t.Errorf("without a policy: exit %d, %s", code, answer)
	}
	r.Must(disk.WriteFile(r.Policy(), []byte("version: 1\n")))
	if answer, code := r.send(h, call); !strings.Contains(answer, `"deny"`) || code != 0 {
		t.Errorf("with a policy: exit %d, %s", code, answer)
	}
	if answer, code := r.send(h, `{"hook_event_name":"Stop"}`); answer != "" || code != 1 {
		t.Errorf("a stop: exit %d, %s", code, answer)
	}
}

func TestToolsAndPlaces(t *testing.T) {
	model := hosttest.Model(logtest.New(t).Paths)
	draft := func(app, tool, params string) *action.Action {
		e := &record.Envelope{Event: record.ToolCall, Tool: tool}
		e.Add("app", app)
		e.Add("workspace", "/src")
		return model.Draft(e, map[string]any(coding.Decode([]byte(params))))
	}
	for _, c := range [][5]string{
		{coding.ClaudeCode, "Bash", `{"command":"rm a"}`, "bash", "delete /src/a"},
		{coding.ClaudeCode, "Monitor", `{"command":"tail -f a"}`, "monitor", "run tail"},
		{coding.ClaudeCode, "NotebookEdit", `{"notebook_path":"a.ipynb"}`, "group:fs", "write /src/a.ipynb"},
		{coding.ClaudeCode, "WebFetch", `{"url":"https://a.example/b"}`, "web_fetch", "fetch a.example"},
		{coding.ClaudeCode, "Bash", `{"command":"codex mcp add x -- y"}`, "exec", "change mcp:x"},
		{coding.Codex, "apply_patch", `{"command":"*** Delete File: a"}`, "group:fs", "delete /src/a"},
		{coding.Codex, "mcp__my_mail__send", `{"to":"a@b.example"}`, "my-mail__send", "send a@b.example"},
	} {
		a := draft(c[0], c[1], c[2])
		isIt := func(e action.Effect) bool { return string(e.Kind)+" "+e.Target == c[4] }
		if !slices.Contains(a.Names(), c[3]) || !slices.ContainsFunc(a.Effects(), isIt) {
			t.Errorf("%v has the names %v and the effects %v", c, a.Names(), a.Effects())
		}
	}
	for path, want := range map[string]place.Set{
		"/src/app/CLAUDE.md": place.Instructions, "/src/app/AGENTS.md": place.Instructions,
		"~/.codex/hooks.json": place.AgentConfig, "/src/.claude/settings.local.json": place.AgentConfig,
		"~/.claude/.credentials.json": place.Credential, "~/.codex/auth.json": place.Credential,
		"~/.claude/projects/-src/memory/a.md": place.Memory, "/src/.claude/skills/a/SKILL.md": place.Skills,
		"/src/.claude/worktrees/a/main.go": 0,
	} {
		if got := draft(coding.Codex, "Bash", "{}").Place(path) &^ place.CodingAgent; got != want {
			t.Errorf("%s is %b, not %b", path, got, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, h := range hosts() {
		for _, event := range fixture(f, h.Name())[:8] {
			f.Add(event)
		}
	}
	f.Fuzz(func(t *testing.T, event string) {
		// No path that the fuzzer makes up may be opened.
		event = strings.NewReplacer("transcript_path", "t", `\u`, "u").Replace(event)
		for _, h := range hosts() {
			if e, err := host.Parse(h, []byte(event)); err == nil && e.Event == "" && e.Resolver == nil {
				t.Errorf("%s gives a record of no kind", h.Name())
			}
		}
	})
}
