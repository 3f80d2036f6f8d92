//go:build unix

package main

import (
	"bufio"
	"bytes"
	"crypto/ed25519"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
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
	for _, agent := range []string{"claude-code", "codex"} {
		b.sessions(agent, "new log, no policy", b.scratch(), empty)
		b.sessions(agent, "the year's log, no policy", aYear(), empty)
		b.sessions(agent, "the year's log, the starter policy", b.protect(aYear()), empty)
	}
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
