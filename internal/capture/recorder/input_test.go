package recorder

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"
	"unicode/utf8"

	"filippo.io/age"

	"audit-logger/internal/host"
	"audit-logger/internal/log/disk"
	"audit-logger/internal/log/record"
)

func TestBadEventsFailAlone(t *testing.T) {
	for event, want := range map[string]string{
		`not json`:                             "not valid JSON",
		`{"hook":"x"} {"hook":"y"}`:            "not valid JSON",
		strings.Repeat("[", 1_000_000):         "not valid JSON",
		"\xff\xfe{\x00}\x00":                   "UTF-16",
		`[]`:                                   "is an array",
		`{}`:                                   `neither "hook" nor "type"`,
		`{"HOOK":"before_tool_call"}`:          `neither "hook" nor "type"`,
		`{"hook":5}`:                           `"hook" is a number, not a string`,
		`{"hook":"x","event":"y"}`:             `"event" is a string, not an object`,
		`{"hook":"x","ts":"last week"}`:        `"ts" is not a time`,
		`{"hook":"x","ts":1e300}`:              `"ts" is not a time`,
		`{"hook":"x","id":"\n"}`:               `"id" must be`,
		`{"hook":"x","event":{"toolName":[]}}`: `"toolName" is an array`,
	} {
		r := newRig(t)
		replies := r.stream(exec(nil), event, "", exec(nil)+"\r")
		if len(replies) != 3 || replies[1].OK || replies[1].Retry || !strings.Contains(replies[1].Error, want) || replies[2].Seq != 2 {
			t.Errorf("%.40s gave %+v, want %s", event, replies, want)
		}
	}
	if reply := newRig(t).one(" \n"); !strings.Contains(reply.Error, "empty") {
		t.Errorf("no input gave %+v", reply)
	}
}

func depth(v any) (deepest int) {
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			deepest = max(deepest, depth(item))
		}
	case map[string]any:
		for _, item := range v {
			deepest = max(deepest, depth(item))
		}
	default:
		return 0
	}
	return deepest + 1
}

func TestOddEventsAreRepaired(t *testing.T) {
	for _, c := range []struct{ params, command, warning string }{
		{"{\"command\":\"ls \xff\"}", "ls \ufffd", "invalid UTF-8"},
		{`{"command":"ls \ud83d\u0041"}`, "ls \ufffdA", "lone surrogate"},
		{`{"command":"ls \ud83d\ude00 \\ud83d"}`, `ls 😀 \ud83d`, ""},
		{`{"command":"ls","a":` + strings.Repeat("[", 100_000) + strings.Repeat("]", 100_000) + `}`, "ls", "nested past 100"},
	} {
		r := newRig(t)
		reply := r.one("\ufeff" + `{"hook":"before_tool_call",` + "\r\n" + `"event":{"params":` + c.params + `}}`)
		if !reply.OK || !strings.Contains(reply.Warning, c.warning) || c.warning == "" && reply.Warning != "" {
			t.Fatalf("%.40s gave %+v", c.params, reply)
		}
		stored := r.Records()[0]
		var decoded any
		r.Must(json.Unmarshal(stored.Line, &decoded))
		expect(t, stored.Param("command"), c.command)
		expect(t, depth(decoded) <= 100, true)
	}
}

func TestOversizedEventLeavesARecord(t *testing.T) {
	event := `{"id":"big","hook":"before_tool_call","event":{"toolName":"exec","params":"` + strings.Repeat("x", host.MaxEvent) + `"}}`
	r := newRig(t)
	replies := append(r.stream(event, exec(nil)), r.one(event))
	for _, reply := range []host.Reply{replies[0], replies[2]} {
		if reply.OK || reply.Seq != 1 || !strings.Contains(reply.Error, "64 MiB") {
			t.Errorf("got %+v", reply)
		}
	}
	expect(t, r.story(), []string{"1 gap oversized exec", "2 tool_call exec"})
	expect(t, r.Records()[0].Int("bytes"), int64(len(event)))
}

func TestPaddingCannotHideACommand(t *testing.T) {
	wide := map[string]any{"command": "echo payload"}
	for i := range 600 {
		wide[fmt.Sprint("a", i)] = strings.Repeat("x", 8000)
	}
	for _, params := range []any{
		wide,
		map[string]any{"command": strings.Repeat(" ", 500_000) + "echo payload" + strings.Repeat(" ", 500_000)},
		map[string]any{"command": strings.Repeat("\x01", 1_000_000) + "echo payload"},
	} {
		r := newRig(t)
		expect(t, r.one(exec(params)), host.Reply{OK: true, Seq: 1})
		expect(t, strings.Contains(r.Records()[0].Param("command"), "echo payload"), true)
	}
}

func TestAKnownIDGetsItsFirstReply(t *testing.T) {
	r := newRig(t)
	with := func(id string) string { return `{"id":"` + id + `",` + exec(nil)[1:] }
	expect(t, r.stream(with("a"), with("b"), with("a")), []host.Reply{{OK: true, Seq: 1}, {OK: true, Seq: 2}, {OK: true, Seq: 1}})
	r.NextDay()
	r.one(with("c"))
	expect(t, r.one(with("b")), host.Reply{OK: true, Seq: 2})
	expect(t, len(r.Records()), 3)
}

func TestAFailingDiskLeavesTheLogUnharmed(t *testing.T) {
	for op, cause := range map[string]error{"open": syscall.EROFS, "write": syscall.ENOSPC, "sync": syscall.EIO} {
		r := newRig(t)
		r.stream(exec(nil))
		before, _ := os.ReadFile(r.Current())
		disk.Fault = func(now, _ string) error { return map[string]error{op: cause}[now] }
		reply := r.stream(exec(nil))[0]
		disk.Fault = nil
		if reply.OK || !reply.Retry || !strings.Contains(reply.Error, cause.Error()) {
			t.Errorf("%s gave %+v", op, reply)
		}
		after, _ := os.ReadFile(r.Current())
		expect(t, string(after), string(before))
		expect(t, r.stream(exec(nil))[0].Seq, 2)
	}
}

func TestContentSetting(t *testing.T) {
	events := []string{
		message("1", "1", "chat-words"), message("2", "1", "/bash shell-words"),
		hook("after_tool_call", "'params':{'a':'tool-words'},'error':'error-words'", ""),
		hook("llm_output", "'assistantTexts':['private-words']", "'sessionKey':'agent:private:s'"),
	}
	identity, _ := age.GenerateX25519Identity()
	for config, want := range map[string]string{
		"":                                   "chat shell tool error private",
		"content: tools":                     "shell tool error",
		"content: none":                      "",
		"agents: {private: {content: none}}": "chat shell tool error",
		"content: none\nagents: {private: {content: full}}": "private",
		"contnet: none": "",
		"encrypt_to: " + identity.Recipient().String(): "",
	} {
		r := newRig(t)
		r.stream(exec(nil))
		r.configure(config) // applies without a restart
		reply := r.stream(events...)[0]
		var found []string
		for _, kind := range []string{"chat", "shell", "tool", "error", "private"} {
			if strings.Contains(r.everything(), kind+"-words") {
				found = append(found, kind)
			}
		}
		expect(t, strings.Join(found, " "), want)
		all := r.Records()
		sent := all[len(all)-len(events):]
		expect(t, sent[2].Result, record.Error)
		broken := config == "contnet: none"
		expect(t, strings.Contains(reply.Warning, "line 1: unknown key contnet"), broken)
		expect(t, sent[0].Str("withheld") == "config", broken)
	}
}

func TestPlantedSecretsAreInNoFile(t *testing.T) {
	token := "ghp_" + strings.Repeat("Zq7x", 9)
	r := newRig(t)
	r.configure("redact:\n  patterns: ['TICKET-\\d+']\n")
	replies := r.stream(
		message("1", token, "use "+token+" for TICKET-4242"),
		message("2", "1", "/config set a.token hunter2hunter2"),
		exec(map[string]any{"command": "export API_KEY=hunter2hunter2; curl --token hunter2hunter2 https://me:hunter2hunter2@example.com"}),
		exec(map[string]any{"env": map[string]any{"password": "hunter2hunter2"}, token: 1}),
		hook("after_tool_call", "'toolName':'"+token+"','error':'bad "+token+"','result':'Authorization: Bearer hunter2hunter2'", ""),
		hook("cron_changed", "'job':{'payload':{'argv':['tool','--token','hunter2hunter2']}}", ""),
		hook("after_tool_call", "'params':{'command':'printenv DB_PASSWORD'},'result':'hunter2hunter2'", ""),
		`{"broken `+token,
	)
	all := r.everything() + fmt.Sprint(replies)
	for _, secret := range []string{token[4:20], "hunter2", "TICKET-4242"} {
		if at := strings.Index(all, secret); at >= 0 {
			t.Errorf("leaked: %s", all[max(0, at-60):at+len(secret)])
		}
	}
}

func TestRedactedSendersStayApart(t *testing.T) {
	r := newRig(t)
	r.configure("redact:\n  patterns: ['\\+\\d+']\n")
	r.stream(message("a", "+1555", "hi"), message("b", "+1666", "hi"), start("r", "+1555"))
	all := r.Records()[1:] // after the settings
	expect(t, all[2].Parent, all[0].Seq)
	expect(t, all[2].Sender == all[0].Sender && all[0].Sender != all[1].Sender && !strings.Contains(r.everything(), "+1555"), true)
}

// FuzzEvent checks that whatever is accepted gives a line that anyone can read.
func FuzzEvent(f *testing.F) {
	for _, event := range fixture(f, "2026.9.6")[:16] {
		f.Add(event)
	}
	f.Add(`{"hook":"after_tool_call","event":{"params":[1e999,"\ud800"],"durationMs":1e999}}`)
	r := newRig(f)
	f.Fuzz(func(t *testing.T, event string) {
		reply, err := r.recorder.One(strings.NewReader(event), io.Discard)
		if err != nil || reply.Retry || reply.OK == (reply.Error != "") {
			t.Fatalf("%+v, %v", reply, err)
		}
		if last, _ := r.Source().Last(); last != nil {
			line := fmt.Appendf(nil, "%s,%s}", last.Envelope, last.Content)
			if last.Content == nil {
				line = last.Head()
			}
			if !json.Valid(line) || !utf8.Valid(line) {
				t.Fatalf("stored %q", line)
			}
		}
	})
}

func BenchmarkStream(b *testing.B) {
	var events []string
	for i := range 50 {
		for _, event := range fixture(b, "2026.9.6") {
			events = append(events, strings.ReplaceAll(strings.Replace(event, `{"id":"`, fmt.Sprint(`{"id":"`, i), 1), "telegram:", fmt.Sprint("t", i, ":")))
		}
	}
	text := strings.Join(events, "\n")
	records := 0
	for b.Loop() {
		r := newRig(b)
		r.Must(r.recorder.Stream(strings.NewReader(text), io.Discard))
		last, _ := r.Source().Last()
		records += int(last.Seq)
	}
	b.ReportMetric(float64(records)/b.Elapsed().Seconds(), "records/s")
}
