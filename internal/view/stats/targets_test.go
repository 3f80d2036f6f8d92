package stats

import (
	"fmt"
	"strings"
	"testing"

	"audit-logger/internal/action"
	"audit-logger/internal/action/describe"
	"audit-logger/internal/host/hosttest"
	"audit-logger/internal/log/logtest"
	"audit-logger/internal/log/record"
)

// touches has three actions: two that ran, of which one came from chat, and one that was denied.
func touches(t *testing.T) *logtest.Log {
	log := logtest.New(t)
	command := func(line string) record.Content { return record.Content{Params: map[string]any{"command": line}} }
	call := log.Add(envelope{Event: record.ToolCall, Tool: "bash", Sender: "ann", AlsoFrom: "bob"}, command("cat /a > /b"))
	log.Add(envelope{Event: record.ToolResult, Tool: "bash", Parent: call, Result: record.Success}, record.Content{Output: "Done"})
	log.Add(envelope{Event: record.Command, Action: record.Bash, Sender: "bob"}, command("cat /a"))
	log.Add(envelope{Event: record.ToolCall, Tool: "exec", Sender: "ann", Decision: record.Deny}, command("rm /a"))
	return log
}

func TestTargets(t *testing.T) {
	report := compute(t, touches(t).Source(), Target)
	var csv strings.Builder
	if err := report.WriteCSV(&csv, Target); err != nil {
		t.Fatal(err)
	}
	const want = `target,effect,touched,calls,errors,blocked,no_result
/b,write,true,1,0,0,0
/a,read,true,2,0,0,1
/a,delete,false,1,0,1,1
`
	if csv.String() != want || report.Total.Calls != 3 {
		t.Errorf("%d calls:\n%s", report.Total.Calls, &csv)
	}
	touched, blocked, _ := strings.Cut(report.Table(Target, describe.Style{}), "Blocked")
	if strings.Contains(touched, "delete") || !strings.Contains(blocked, "delete  /a") {
		t.Errorf("%sBlocked%s", touched, blocked)
	}
}

func TestTheFilterPicksWhatCounts(t *testing.T) {
	log := touches(t)
	for filter, want := range map[action.Filter]string{
		{}:              "3 calls, 1 messages, 4 records",
		{Tool: "exec"}:  "3 calls, 1 messages, 4 records",
		{Sender: "bob"}: "2 calls, 1 messages, 3 records",
		{Target: "/b"}:  "1 calls, 0 messages, 2 records",
		{Grep: "done"}:  "1 calls, 0 messages, 2 records",
		{Tool: "read"}:  "0 calls, 0 messages, 0 records",
	} {
		r, err := Compute(t.Context(), hosttest.Model(log.Paths), log.Source(), Options{By: Dimensions(), Filter: filter})
		log.Must(err)
		if got := fmt.Sprintf("%d calls, %d messages, %d records", r.Total.Calls, r.Total.Messages, r.Records); got != want {
			t.Errorf("%+v: got %s, want %s", filter, got, want)
		}
	}
}

func TestAFloodOfReadsHidesNoRecipient(t *testing.T) {
	var flood []action.Effect
	for i := range maxTargets + 50 {
		flood = append(flood, action.Effect{Kind: action.Read, Target: fmt.Sprint("/", i)})
	}
	all := newTargets()
	all.add(flood, &Row{Calls: 1})
	all.add([]action.Effect{{Kind: action.Send, Target: "x@example.com"}}, &Row{Calls: 1})
	rows := all.sorted(false)
	others := Row{Effect: action.Read, Calls: 1}
	if len(rows) != maxTargets+2 || rows[0].Key != "x@example.com" || rows[1] != others {
		t.Errorf("%d rows, starting with %+v", len(rows), rows[:2])
	}
}
