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

// oneEvent is `hook` on a new tool call, with a command of about that many bytes.
func (b *bench) oneEvent(s state, size int) program {
	p, calls := b.on(s, "hook"), 0
	command := "git status --short" + strings.Repeat("; ls -la src/build", size/18)
	p.stdin = func() io.Reader {
		calls++
		return strings.NewReader(fmt.Sprintf(`{"id":"%032x","hook":"before_tool_call","event":{"toolName":"exec","params":{"command":%q},`+
			`"toolCallId":"call%[1]d"},"ctx":{"agentId":"main","sessionKey":"agent:main:main","runId":"run%[3]d"}}`, calls, command, calls/5))
	}
	return p
}

func (b *bench) hook() {
	source, empty := filepath.Join(b.temp, "empty.go"), filepath.Join(b.temp, "empty")
	check(os.WriteFile(source, []byte("package main\n\nfunc main() {}\n"), 0o600))
	program{args: []string{"go", "build", "-ldflags", "-s -w", "-o", empty, source}}.run(nil)
	fresh, huge := b.oneEvent(b.scratch(), 0), b.oneEvent(b.clone(b.huge(), math.MaxInt), 0)
	protected := b.scratch()
	b.on(protected, "policy", "init").run(nil)
	guarded := b.oneEvent(protected, 0)
	for _, p := range []program{fresh, huge, guarded} {
		if reply := p.output(); !bytes.HasPrefix(reply, []byte(`{"ok":true,"seq":`)) {
			check(fmt.Errorf("hook replied %s", reply))
		}
	}
	t := race(300, program{args: []string{empty}, stdin: func() io.Reader { return strings.NewReader("{}") }}, fresh, huge, guarded)
	b.row("`hook`, one event, new log", duration(t[1]), fmt.Sprintf("an empty Go program %s (%.1f×)", duration(t[0]), ratio(t[1], t[0])),
		"at most 4×", verdict(ratio(t[1], t[0]) <= 4))
	b.row("`hook`, one event, the year's log", duration(t[2]), fmt.Sprintf("%.1f× the empty program, %.2f× the new log", ratio(t[2], t[0]), ratio(t[2], t[1])),
		"at most 4×, and the same", verdict(ratio(t[2], t[0]) <= 4 && same(t[2], t[1])))
	b.row("`hook`, one event, the starter policy", duration(t[3]), fmt.Sprintf("%.1f× the empty program", ratio(t[3], t[0])),
		"at most 4×", verdict(ratio(t[3], t[0]) <= 4))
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
