package recorder

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"audit-logger/internal/config"
	"audit-logger/internal/host"
	"audit-logger/internal/host/hosttest"
	"audit-logger/internal/host/openclaw"
	"audit-logger/internal/log/disk"
	"audit-logger/internal/log/logtest"
	"audit-logger/internal/log/store"
	"audit-logger/internal/manage/prune"
)

type rig struct {
	*logtest.Log
	t        testing.TB
	recorder *Recorder
	warnings []string
}

func newRig(t testing.TB) *rig {
	r := &rig{Log: logtest.New(t), t: t}
	r.Clock = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC) // after the fixtures
	r.restart()
	return r
}

func (r *rig) restart() {
	r.Restart()
	r.recorder = New(openclaw.Host{}, r.Writer, hosttest.Model(r.Paths), "test")
	r.recorder.Retain = func(ctx context.Context, writer *store.Writer, cfg *config.Config) error {
		_, err := prune.Retain(ctx, writer, cfg)
		return err
	}
	r.recorder.Warn = func(text string) { r.warnings = append(r.warnings, text) }
}

func (r *rig) configure(text string) { r.Must(disk.WriteFile(r.Config(), []byte(text))) }

// stream sends events through one stream, and returns the replies as a sender would read them.
func (r *rig) stream(events ...string) (replies []host.Reply) {
	r.t.Helper()
	var out bytes.Buffer
	r.Must(r.recorder.Stream(strings.NewReader(strings.Join(events, "\n")), &out))
	for line := range bytes.Lines(out.Bytes()) {
		var reply host.Reply
		r.Must(json.Unmarshal(line, &reply))
		replies = append(replies, reply)
	}
	return replies
}

// one sends an event through a recorder of its own.
func (r *rig) one(event string) host.Reply {
	r.t.Helper()
	r.restart()
	reply, err := r.recorder.One(strings.NewReader(event), &bytes.Buffer{})
	r.Must(err)
	return reply
}

// story gives a line for each record: "seq event action tool result sender +others ^parent".
func (r *rig) story() (lines []string) {
	for _, e := range r.Records() {
		line := fmt.Sprintln(e.Seq, e.Event, e.Action, e.Tool, e.Result, e.Sender, "+"+e.AlsoFrom, fmt.Sprintf("^%d", e.Parent))
		line = strings.NewReplacer(" + ", " ", "^0\n", "").Replace(line)
		lines = append(lines, strings.Join(strings.Fields(line), " "))
	}
	return lines
}

// everything returns all that is in the state folder's files, but for the config.
func (r *rig) everything() string {
	var all []byte
	r.Must(filepath.WalkDir(r.State, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || path == r.Config() {
			return err
		}
		text, err := os.ReadFile(path)
		all = append(all, text...)
		return err
	}))
	return string(all)
}

func fixture(t testing.TB, version string) []string {
	text, err := os.ReadFile("../../../testdata/events/openclaw-" + version + ".jsonl")
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSpace(string(text)), "\n")
}

func expect[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

// hook builds an event in the session "agent:main:s". Event and ctx are JSON members, with ' for ".
func hook(name, event, ctx string) string {
	if !strings.Contains(ctx, "sessionKey") {
		ctx = strings.TrimSuffix("'sessionKey':'agent:main:s',"+ctx, ",")
	}
	return strings.ReplaceAll(fmt.Sprintf("{'hook':'%s','event':{%s},'ctx':{%s}}", name, event, ctx), "'", `"`)
}

func message(id, sender, text string) string {
	return hook("message_received", fmt.Sprintf("'messageId':'%s','senderId':'%s','content':'%s'", id, sender, text), "'channelId':'telegram'")
}

func start(run, sender string) string {
	return hook("before_agent_run", "'prompt':'p','senderId':'"+sender+"'", "'runId':'"+run+"','trigger':'user','channel':'telegram'")
}

func written(id, sender string) string {
	return hook("before_message_write",
		fmt.Sprintf("'message':{'role':'user','content':'p','__openclaw':{'senderId':'%s','transport':{'messageId':'%s'}}}", sender, id), "")
}

func end(run string) string { return hook("llm_output", "'runId':'"+run+"'", "") }

func call(run, id, tool string) string {
	return hook("before_tool_call", fmt.Sprintf("'runId':'%s','toolCallId':'%s','toolName':'%s','params':{}", run, id, tool), "")
}

func result(run, id, tool, details string) string {
	return hook("after_tool_call", fmt.Sprintf("'runId':'%s','toolCallId':'%s','toolName':'%s','result':{'details':{%s}}", run, id, tool, details), "")
}

func persisted(id, tool string) string {
	return hook("tool_result_persist", fmt.Sprintf("'toolCallId':'%s','toolName':'%s','message':{'role':'toolResult'}", id, tool), "")
}

func exec(params any) string {
	encoded, _ := json.Marshal(params)
	return `{"hook":"before_tool_call","event":{"toolName":"exec","params":` + string(encoded) + `}}`
}
