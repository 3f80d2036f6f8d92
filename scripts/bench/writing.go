//go:build unix

package main

import (
	"bufio"
	"bytes"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const streamEvents = 50_000

// hookRounds is how often each program is timed for one event.
const hookRounds = 300

// each is a program whose input is made anew for each run, from the run's number.
func (p program) each(input func(n int) string) program {
	n := 0
	p.stdin = func() io.Reader {
		n++
		return strings.NewReader(input(n))
	}
	return p
}

// oneEvent is `hook` on a new tool call, with a command of about that many bytes.
func (b *bench) oneEvent(s state, size int) program {
	const event = `{"id":"%032x","hook":"before_tool_call",` +
		`"event":{"toolName":"exec","params":{"command":%q},"toolCallId":"call%[1]d"},` +
		`"ctx":{"agentId":"main","sessionKey":"agent:main:main","runId":"run%[3]d"}}`
	command := "git status --short" + strings.Repeat("; ls -la src/build", size/18)
	return b.on(s, "hook").each(func(n int) string { return fmt.Sprintf(event, n, command, n/5) })
}

// protect gives a state folder the starter policy.
func (b *bench) protect(s state) state {
	b.on(s, "policy", "init").run(nil)
	return s
}

func (b *bench) emptyProgram() program {
	source, empty := filepath.Join(b.temp, "empty.go"), filepath.Join(b.temp, "empty")
	check(os.WriteFile(source, []byte("package main\n\nfunc main() {}\n"), 0o600))
	program{args: []string{"go", "build", "-ldflags", "-s -w", "-o", empty, source}}.run(nil)
	return program{args: []string{b.installed(empty)}}.each(func(int) string { return "{}" })
}

func (b *bench) hook() {
	empty := b.emptyProgram()
	aYear := func() state { return b.clone(b.huge(), math.MaxInt) }
	programs := []program{empty}
	for _, s := range []state{b.scratch(), aYear(), b.protect(b.scratch()), b.protect(aYear())} {
		p := b.oneEvent(s, 0)
		if reply := p.output(); !bytes.HasPrefix(reply, []byte(`{"ok":true,"seq":`)) {
			check(fmt.Errorf("hook replied %s", reply))
		}
		programs = append(programs, p)
	}
	t := race(hookRounds, programs...)
	for i, policy := range []string{"no policy", "the starter policy"} {
		fresh, huge := t[1+2*i], t[2+2*i]
		b.row("`hook`, one event, new log, "+policy, duration(fresh),
			fmt.Sprintf("an empty Go program %s (%.1f×)", duration(t[0]), ratio(fresh, t[0])),
			"at most 4×", verdict(ratio(fresh, t[0]) <= 4))
		b.row("`hook`, one event, the year's log, "+policy, duration(huge),
			fmt.Sprintf("%.1f× the empty program, %.2f× the new log", ratio(huge, t[0]), ratio(huge, fresh)),
			"at most 4×, and the same", verdict(ratio(huge, t[0]) <= 4 && same(huge, fresh)))
	}
	for _, a := range codingAgents {
		b.turns(a, "new log", b.protect(b.scratch()), empty)
		b.turns(a, "the year's log", b.protect(aYear()), empty)
	}
}

// codingAgent names a host, and the field in which its events have their run.
type codingAgent struct{ name, runField string }

var codingAgents = []codingAgent{{"claude-code", "prompt_id"}, {"codex", "turn_id"}}

// turnEvents are the kinds of event that are timed, in a turn's order.
var turnEvents = []struct{ name, hook string }{
	{"prompt", "UserPromptSubmit"}, {"call", "PreToolUse"}, {"result", "PostToolUse"}, {"end", "Stop"},
}

// captured returns the first event of each kind that the real program sent, and its transcript.
func (a codingAgent) captured() (events map[any]object, transcript string) {
	folders := must(filepath.Glob("testdata/events/" + a.name + "-*"))
	if len(folders) == 0 {
		check(errors.New("testdata is missing: run this from the repository's root"))
	}
	events = map[any]object{}
	for line := range bytes.Lines(must(os.ReadFile(filepath.Join(folders[0], "hooks.jsonl")))) {
		var event object
		check(json.Unmarshal(line, &event))
		if events[event["hook_event_name"]] == nil {
			events[event["hook_event_name"]] = event
		}
	}
	_, path, _ := strings.Cut(strings.TrimPrefix(events["Stop"]["transcript_path"].(string), "/home/user/"), "/")
	return events, string(must(os.ReadFile(filepath.Join(folders[0], path))))
}

// turns times each event of a coding agent's turn. The row's figure is that of the slowest kind.
func (b *bench) turns(a codingAgent, log string, s state, empty program) {
	events, transcript := a.captured()
	run := func(n int) string { return fmt.Sprintf("run%033d", n) }
	path := func(n int) string { return filepath.Join(b.temp, run(n)+".jsonl") }
	for n := 1; n <= hookRounds; n++ {
		text := strings.ReplaceAll(transcript, events["Stop"][a.runField].(string), run(n))
		check(os.WriteFile(path(n), []byte(text), 0o600))
	}
	check(exec.Command("sync").Run())
	programs := []program{empty}
	for _, kind := range turnEvents {
		programs = append(programs, b.on(s, "hook", "--host", a.name).each(func(n int) string {
			event := events[kind.hook]
			event["session_id"], event["transcript_path"], event[a.runField] = "bench", path(n), run(n)
			return string(must(json.Marshal(event)))
		}))
	}
	t := race(hookRounds, programs...)
	// These hosts get exit 0 also for an event that was not recorded.
	const recorded = `[inputs | select(.session == "bench") | .event] | unique | join(" ")`
	found := string(b.on(s, "query", "--since", "1h", "-rn", recorded).output())
	for _, want := range []string{"run_start", "tool_call", "tool_result", "assistant_response"} {
		if !strings.Contains(found, want) {
			check(fmt.Errorf("%s left no %s, only: %s", a.name, want, found))
		}
	}
	var each []string
	for i, kind := range turnEvents {
		each = append(each, fmt.Sprintf("%s %.1f×", kind.name, ratio(t[1+i], t[0])))
	}
	slowest := slices.Max(t[1:])
	b.row(fmt.Sprintf("`hook --host %s`, %s, the starter policy", a.name, log), duration(slowest),
		fmt.Sprintf("an empty Go program %s: %s", duration(t[0]), strings.Join(each, ", ")),
		"at most 4×", verdict(ratio(slowest, t[0]) <= 4))
}

// manyEvents is `hook --stream` on a new log. The events are made beforehand, so that making them is not timed.
func (b *bench) manyEvents() program {
	path := filepath.Join(b.temp, "events.jsonl")
	if _, err := os.Stat(path); err != nil {
		file := must(os.Create(path))
		events := bufio.NewWriter(file)
		check(errors.Join(workload{seed: b.seed, records: streamEvents, span: time.Hour}.write(events), events.Flush(), file.Close()))
	}
	p := b.on(b.scratch(), "hook", "--stream")
	p.stdin = func() io.Reader { return must(os.Open(path)) }
	return p
}

func (b *bench) stream() {
	const signatures = 20_000
	key, envelope := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)), make([]byte, 500)
	var streams, signings []time.Duration
	for range 3 {
		var replies bytes.Buffer
		took, _ := b.manyEvents().run(&replies)
		checkReplies(&replies, streamEvents)
		start := time.Now()
		for range signatures {
			copy(envelope, ed25519.Sign(key, envelope))
		}
		streams, signings = append(streams, took), append(signings, time.Since(start))
	}
	rate, bare := streamEvents/median(streams).Seconds(), signatures/median(signings).Seconds()
	b.row("`hook --stream`", number(rate)+" records/s", fmt.Sprintf("bare Ed25519 %s/s (%.0f%%)", number(bare), 100*rate/bare),
		"25,000/s", verdict(rate >= 25_000))
}

func (b *bench) size() {
	size := float64(must(os.Stat(b.binary)).Size()) / 1e6
	b.row("Binary", fmt.Sprintf("%.1f MB", size), "", "at most 17 MB", verdict(size <= 17))
}
