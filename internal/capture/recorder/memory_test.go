package recorder

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"audit-logger/internal/log/disk"
	"audit-logger/internal/log/store"
)

const childSession = "'sessionKey':'agent:main:subagent:c'"

// chatter returns the events of n records of other people's whole turns, in other sessions.
func chatter(name string, n int) (events []string) {
	for i := 0; len(events) < n; i++ {
		run, person := fmt.Sprint(name, i), fmt.Sprint(900+i%40)
		turn := []string{message(run, person, "hi"), start(run, person), call(run, "0", "x"), result(run, "0", "x", ""), end(run)}
		for _, event := range turn {
			events = append(events, strings.Replace(event, "agent:main:s", "agent:main:"+person, 1))
		}
	}
	return events[:n]
}

// told gives the story of the records outside the chatter, with parents counted among those alone.
func (r *rig) told() (lines []string) {
	place := map[int64]int{}
	for _, e := range r.Records() {
		if strings.HasPrefix(e.Session, "agent:main:9") {
			continue
		}
		place[e.Seq] = len(place) + 1
		lines = append(lines, fmt.Sprintln(place[e.Seq], e.Event, e.Action, e.Tool, e.Result, e.Sender, e.Owner, e.AlsoFrom,
			e.Trigger, e.Str("workspace"), e.MessageID, e.Decision, place[e.Parent]))
	}
	return lines
}

const ownerOnly = `version: 1
rules:
- {id: shell-for-the-owner, match: {tool: exec, sender: {not_one_of: [1, ""]}}, action: deny}
`

func (r *rig) memoryFile() string { return filepath.Join(r.Own(), "memory", "open") }

func (r *rig) last() string {
	story := r.story()
	_, line, _ := strings.Cut(story[len(story)-1], " ")
	return line
}

// Whatever comes between two of a turn's events, they give the records that they give on a quiet gateway.
func TestABusyGatewayChangesNothing(t *testing.T) {
	t.Parallel()
	turn := []string{
		hook("cron_changed", "'action':'started','jobId':'j'", ""),
		message("m1", "1", "build it"), start("r", "1"), call("r", "quick", "read"), call("r", "long", "exec"),
		result("r", "quick", "read", ""), message("m2", "2", "and this"), message("m3", "3", "me next"),
		result("r", "long", "exec", ""), persisted("quick", "read"), call("r", "b", "exec"), written("m2", "2"),
		hook("audit_approval", "'decision':'deny','toolCallId':'b'", ""), result("r", "b", "exec", "'status':'error'"),
		call("r", "s", "sessions_spawn"), hook("subagent_spawned", "'runId':'kid'", "'requesterSessionKey':'agent:main:s'"),
		result("r", "s", "sessions_spawn", "'runId':'kid'"), hook("before_agent_run", "", "'runId':'kid',"+childSession),
		end("r"), start("q", "3"), hook("before_tool_call", "'runId':'kid','toolName':'exec'", childSession),
		hook("llm_output", "'runId':'kid'", childSession), end("q"), hook("before_agent_run", "", "'runId':'announce:v1:kid'"),
		call("announce:v1:kid", "c", "exec"), hook("cron_changed", "'action':'finished','jobId':'j'", ""),
	}
	quiet, busy := newRig(t), newRig(t)
	quiet.Must(disk.WriteFile(quiet.Policy(), []byte(ownerOnly)))
	busy.Must(disk.WriteFile(busy.Policy(), []byte(ownerOnly)))
	quiet.stream(turn...)
	for i, event := range turn {
		busy.one(event)
		busy.stream(chatter(fmt.Sprint("c", i, "-"), store.WindowSize+75)...)
	}
	expect(t, busy.told(), quiet.told())
	expect(t, strings.Count(strings.Join(quiet.told(), ""), " deny "), 3) // an approval, the subagent's call, and its report's
}

func TestAnOpenRunOutlastsAHundredThousandRecords(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Must(disk.WriteFile(r.Policy(), []byte(ownerOnly)))
	r.stream(start("r", "1"), call("r", "a", "exec"))
	for day := range 4 {
		r.stream(chatter(fmt.Sprint("c", day, "-"), 25_000)...)
		r.NextDay()
	}
	kept, err := os.ReadFile(r.memoryFile())
	r.Must(err)
	expect(t, len(kept) < 256<<10 && !bytes.Contains(kept, []byte("agent:main")), true)
	r.Must(os.Remove(r.memoryFile()))
	r.one(result("r", "a", "exec", ""))
	expect(t, r.one(call("r", "b", "exec")).Decision, "")
	expect(t, r.story()[100_007:], []string{"100008 tool_result exec success 1 ^3", "100009 tool_call exec 1 ^2"})
}

func TestNoStateOfTheFileMisattributes(t *testing.T) {
	other := newRig(t)
	other.stream(append([]string{start("r", "7")}, chatter("c", 4*store.WindowSize)...)...)
	foreign, err := os.ReadFile(other.memoryFile())
	other.Must(err)
	for name, change := range map[string]func(now, earlier []byte) []byte{
		"as it is":      func(now, _ []byte) []byte { return now },
		"empty":         func(_, _ []byte) []byte { return nil },
		"cut":           func(now, _ []byte) []byte { return now[:len(now)/2] },
		"edited":        func(now, _ []byte) []byte { now[len(now)/2]++; return now },
		"stale":         func(_, earlier []byte) []byte { return earlier },
		"another log's": func(_, _ []byte) []byte { return foreign },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.stream(append([]string{start("r", "1")}, chatter("a", store.WindowSize)...)...)
			earlier, err := os.ReadFile(r.memoryFile())
			r.Must(err)
			r.stream(append([]string{written("m", "2")}, chatter("b", 3*store.WindowSize)...)...)
			r.Edit(r.memoryFile(), func(now []byte) []byte { return change(now, earlier) })
			r.one(call("r", "a", "x"))
			expect(t, r.last(), "tool_call x 1 +2 ^1")
		})
	}
}

func TestWhatCannotBeRebuiltIsADoubt(t *testing.T) {
	named := func(run string) string {
		return hook("before_tool_call", "'runId':'"+run+"','toolName':'x'", "'requester':{'senderId':'1'}")
	}
	r := newRig(t)
	r.stream(start("r", "1"))
	r.NextDay()
	r.stream(written("m", "2"))
	r.NextDay()
	r.stream(chatter("a", 2*store.WindowSize)...)
	r.Must(errors.Join(os.Remove(r.memoryFile()), os.Remove(filepath.Join(r.Logs(), "audit-2030-01-02.jsonl"))))
	r.one(named("r"))
	expect(t, r.last(), "tool_call x 1 +?")

	r.NextDay()
	r.stream(`{"hook":"gateway_start"}`, named("new"))
	expect(t, r.last(), "tool_call x 1")
}

func TestTooManyOpenRunsKeepThoseThatAwaitAResult(t *testing.T) {
	r := newRig(t)
	r.stream(start("r", "1"), call("r", "a", "x"))
	var starts []string
	for i := range 6 * store.WindowSize {
		starts = append(starts, strings.Replace(start(fmt.Sprint("o", i), "2"), "main:s", fmt.Sprint("main:9", i), 1))
	}
	r.stream(starts...)
	r.one(result("r", "a", "x", ""))
	expect(t, r.last(), "tool_result x success 1 ^2")
	r.one(hook("before_tool_call", "'runId':'o0','toolName':'x'", "'requester':{'senderId':'2'}"))
	expect(t, r.last(), "tool_call x 2 +?")
}

// Real events, spread over a busy log, through one process, through one each, and through two in turn.
func TestEveryNumberOfProcessesGivesTheSameRecords(t *testing.T) {
	t.Parallel()
	events := fixture(t, "2026.9.6")[:60]
	quiet := newRig(t)
	quiet.stream(events...)
	for _, processes := range []string{"one", "each", "two"} {
		r := newRig(t)
		first := r.recorder
		r.restart()
		recorders := []*Recorder{first, r.recorder}
		for i, event := range events {
			switch processes {
			case "each":
				r.one(event)
			case "two":
				r.recorder = recorders[i%2]
				fallthrough
			default:
				r.stream(event)
			}
			if strings.Contains(event, `"hook":"before_tool_call"`) {
				r.stream(chatter(fmt.Sprint("c", i, "-"), store.WindowSize+5)...)
			}
		}
		expect(t, r.told(), quiet.told())
	}
}
