package action_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"audit-logger/internal/action"
	"audit-logger/internal/host/hosttest"
	"audit-logger/internal/log/logtest"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

func TestPassingOverLinesChangesNoEntry(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	log := logtest.New(t)
	log.Must(log.Writer.Update(func(tx *store.Tx) error {
		var open []record.Envelope
		for i := range 900 {
			e := record.Envelope{Event: record.ToolCall, Call: fmt.Sprint(i), Session: pick("a:x", "b:x", "")}
			e.Tool = pick("exec", "bash", "read", "tool_call", `q"`, "")
			at := random.IntN(len(open) + 1)
			switch step := random.IntN(5); {
			case step == 0:
				e.Event, e.Tool = pick(record.UserMessage, record.RunStart, record.LLMEnd), ""
			case step == 1 && at < len(open):
				e.Parent, e.Session = open[at].Seq, open[at].Session
			case at < len(open):
				e.Event, e.Parent, e.Tool, e.Session = record.ToolResult, open[at].Seq, open[at].Tool, open[at].Session
				if random.IntN(10) == 0 {
					e.Parent, e.Call = 0, open[at].Call // the writer lost sight of the call
				}
				open = slices.Delete(open, at, at+1)
			}
			if e.Run = e.Session; e.Event == record.RunStart {
				e.Add("workspace", fmt.Sprint("/work/", i))
			}
			log.Must(tx.Append(&e, nil))
			if e.Event == record.ToolCall {
				open = append(open, e)
			}
		}
		return nil
	}))
	read := func(q action.Query) (entries []string) {
		q.Records = func(*record.Record) bool { return true }
		log.Must(hosttest.Model(log.Paths).Read(t.Context(), log.Source(), q, func(e action.Entry) error {
			entry := e.Record.Line
			if e.Action != nil {
				entry = e.Action.AppendJSON(nil, nil)
			}
			entries = append(entries, string(entry))
			return nil
		}))
		return entries
	}
	for _, every := range []int64{2, 7, 50} {
		sift := func(_ []byte, parts *record.Line) action.Lacks {
			return action.Lacks(min(1, parts.Seq%every) | parts.Seq%3/2<<1)
		}
		accept := func(e action.Entry) bool {
			if e.Action != nil {
				e.Action.Workspace = ""
			}
			lacks := sift(nil, &record.Line{Seq: e.Record.Seq})
			if e.Action != nil && e.Action.Result != nil {
				lacks &= sift(nil, &record.Line{Seq: e.Action.Result.Seq})
			}
			return lacks == 0
		}
		got, want := read(action.Query{Sift: sift, Accept: accept}), read(action.Query{Accept: accept})
		if !slices.Equal(got, want) || len(want) == 0 {
			t.Errorf("a sift of one in %d:\n got %v\nwant %v", every, got, want)
		}
	}
	filters := []action.Filter{
		{Tool: "exec"}, {Tool: "tool_call"}, {Tool: "q*"}, {Session: "a"}, {Session: "b", Tool: "re*"},
	}
	for _, f := range filters {
		got, want := read(action.Query{Filter: f}), read(action.Query{Accept: f.Entry})
		if !slices.Equal(got, want) || len(want) == 0 {
			t.Errorf("%+v:\n got %v\nwant %v", f, got, want)
		}
	}
}
