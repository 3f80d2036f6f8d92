package recorder

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"audit-logger/internal/log/disk"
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
