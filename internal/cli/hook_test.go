//go:build unix

package cli

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"audit-logger/internal/log/logtest"
	"audit-logger/internal/log/record"
)

func startHook(t *testing.T, state string, flags ...string) (*exec.Cmd, io.WriteCloser, io.ReadCloser) {
	cmd := exec.Command("audit-logger", append([]string{"--state-dir", state, "hook"}, flags...)...)
	stdin, _ := cmd.StdinPipe()
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Error(err)
	}
	return cmd, stdin, stdout
}

func callEvent(id string, ts time.Time, padding int) string {
	return fmt.Sprintf(`{"id":%q,"hook":"before_tool_call","ts":%q,"event":{"toolName":"exec","params":{"command":"echo %s"}}}`+"\n",
		id, record.Timestamp(ts), strings.Repeat("x", padding))
}

// Sixteen senders, half with a process an event, cross several midnights and
// kill their processes at random. Each sends again what was not acknowledged.
func TestSixteenWritersAndRandomKills(t *testing.T) {
	const writers, each = 16, 40
	l := logtest.New(t)
	var ticks, kills atomic.Int64
	var acknowledged sync.Map
	var running sync.WaitGroup
	for w := range writers {
		running.Go(func() {
			random := rand.New(rand.NewPCG(uint64(w), 1))
			for next := 0; next < each && !t.Failed(); {
				flags, count := []string{"--stream"}, min(10, each-next)
				if w%2 == 0 {
					flags, count = nil, 1
				}
				events := make([]string, count)
				for i := range events {
					ts := l.Clock.Add(time.Duration(ticks.Add(1)) * 10 * time.Minute)
					events[i] = callEvent(fmt.Sprint(w, "-", next+i), ts, random.IntN(2)*random.IntN(40_000))
				}
				cmd, stdin, stdout := startHook(t, l.State, flags...)
				go func() {
					_, _ = io.WriteString(stdin, strings.Join(events, ""))
					_ = stdin.Close()
				}()
				if random.IntN(3) == 0 {
					timer := time.AfterFunc(time.Duration(random.IntN(60_000))*time.Microsecond, func() { _ = cmd.Process.Kill() })
					defer timer.Stop()
				}
				for replies := bufio.NewScanner(stdout); replies.Scan(); next++ {
					var reply struct{ Seq int64 }
					if json.Unmarshal(replies.Bytes(), &reply) != nil || reply.Seq == 0 {
						t.Errorf("got the reply %s", replies.Bytes())
					}
					acknowledged.Store(fmt.Sprint(w, "-", next), reply.Seq)
				}
				if cmd.Wait() != nil {
					kills.Add(1)
				}
			}
		})
	}
	running.Wait()

	calls := 0
	for _, r := range l.Records() {
		if r.Event != record.ToolCall {
			continue
		}
		calls++
		if seq, _ := acknowledged.Load(r.ID); seq != r.Seq {
			t.Errorf("event %s is record %d, but was acknowledged as %v", r.ID, r.Seq, seq)
		}
	}
	days, _ := filepath.Glob(filepath.Join(l.Logs(), "audit-*.jsonl"))
	if calls != writers*each || len(days) < 3 || kills.Load() == 0 {
		t.Errorf("%d calls in %d earlier days, after %d kills", calls, len(days), kills.Load())
	}
	if stdout, stderr, code := runIn(t, l.State, "", "verify", "--all-signatures"); code != 0 {
		t.Errorf("verify: %s%s", stdout, stderr)
	}
}

func TestStreamDrainsThroughSignalsAndAClosedStdout(t *testing.T) {
	l := logtest.New(t)
	cmd, stdin, stdout := startHook(t, l.State, "--stream")
	send := func(id string) {
		_, err := io.WriteString(stdin, callEvent(id, l.Clock, 0))
		l.Must(err)
	}
	send("first")
	_, err := bufio.NewReader(stdout).ReadString('\n')
	l.Must(err)
	l.Must(stdout.Close())
	for i := range 50 {
		l.Must(cmd.Process.Signal([]os.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP}[i%3]))
		send(fmt.Sprint(i))
	}
	l.Must(stdin.Close())
	l.Must(cmd.Wait())
	if n := len(l.Records()); n != 51 {
		t.Errorf("%d of 51 events were recorded", n)
	}
}

// The kernel's own short write, from a limit on file size, stands in for a full disk.
func TestFullDisk(t *testing.T) {
	l := logtest.New(t)
	l.Exec("before")
	cmd := exec.Command("sh", "-c", `ulimit -f 8 && exec audit-logger --state-dir "$0" hook`, l.State)
	cmd.Stdin = strings.NewReader(callEvent("big", l.Clock, 20_000))
	output, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != 1 || !strings.Contains(string(output), "audit.jsonl: file too large") {
		t.Errorf("%v: %s", cmd.ProcessState, output)
	}
	if seq := l.Exec("after"); seq != 2 {
		t.Errorf("the failed write left its mark: the next record is %d", seq)
	}
}
