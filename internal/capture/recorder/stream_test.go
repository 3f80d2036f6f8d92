package recorder

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"audit-logger/internal/log/disk"
	"audit-logger/internal/log/store"
)

func calls(from, to int) (events []string) {
	for i := from; i < to; i++ {
		events = append(events, fmt.Sprintf(`{"id":"e%d",`, i)+call("r1", fmt.Sprint("c", i), "read")[1:])
	}
	return events
}

func TestEventsThatArriveTogetherShareASync(t *testing.T) {
	r := newRig(t)
	r.one(start("r1", "ann"))
	syncs := 0
	disk.Fault = func(op, _ string) error {
		if op == "sync" {
			syncs++
		}
		return nil
	}
	defer func() { disk.Fault = nil }()
	replies := r.stream(append(calls(0, 2*maxCommit), "")...)
	for i, reply := range replies {
		expect(t, reply.Seq, int64(i+2))
	}
	expect(t, [2]int{len(replies), syncs}, [2]int{2 * maxCommit, 2})
}

func TestRepliesDoNotWaitForTheSender(t *testing.T) {
	big := exec(map[string]any{"command": strings.Repeat("x", 2*bigBatch)})
	for name, c := range map[string]struct {
		events []string
		rest   string
	}{
		"a full batch":           {calls(0, maxBatch), ""},
		"blank lines after it":   {calls(0, maxBatch), "\n \n"},
		"half a line after it":   {calls(0, maxBatch), `{"hook":`},
		"a big event among them": {append([]string{big}, calls(0, 3*maxBatch)...), ""},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			in, sender := io.Pipe()
			replies, out := io.Pipe()
			ended := make(chan error)
			go func() { ended <- r.recorder.Stream(in, out) }()
			go func() { _, _ = io.WriteString(sender, strings.Join(c.events, "\n")+"\n"+c.rest) }()
			stuck := time.AfterFunc(time.Minute, func() { _ = replies.Close() })
			defer stuck.Stop()
			lines := bufio.NewScanner(replies)
			for i := range c.events {
				if !lines.Scan() {
					t.Fatalf("event %d got no reply", i)
				}
			}
			r.Must(r.Writer.Home.HoldWriters(func() error { return nil })) // the lock is free
			r.Must(sender.Close())
			r.Must(replies.Close())
			r.Must(<-ended)
		})
	}
}

func TestOneEventKnowsTheIDsOfTheWholeWindow(t *testing.T) {
	r := newRig(t)
	events := calls(0, 2*store.WindowSize)
	ids := filepath.Join(r.Own(), "memory", "index")
	sent := 0
	var old []byte
	for _, step := range []struct {
		streamed int
		before   func()
	}{
		{bookmarkLag, func() {}},
		{1, func() {}},
		{store.WindowSize - 2*bookmarkLag, func() { old, _ = os.ReadFile(ids) }},
		{bookmarkLag, func() {}},
		{bookmarkLag, func() {}},
		{0, func() { r.Must(os.WriteFile(ids, old, 0o600)) }},
		{0, func() { r.Must(os.WriteFile(ids, []byte("damaged"), 0o600)) }},
		{0, func() { r.Must(os.Remove(ids)) }},
	} {
		r.stream(events[sent : sent+step.streamed]...)
		sent += step.streamed
		step.before()
		for _, known := range []int{max(0, sent-store.WindowSize), sent / 2, sent - 1} {
			expect(t, r.one(events[known]).Seq, int64(known+1))
		}
		expect(t, r.one(events[sent]).Seq, int64(sent+1))
		sent++
		_, err := os.Stat(ids)
		r.Must(err)
	}
	expect(t, r.one(events[sent-store.WindowSize-1]).Seq, int64(sent+1)) // it has left the window
}
