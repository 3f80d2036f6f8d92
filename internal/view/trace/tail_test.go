package trace_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"audit-logger/internal/action"
	"audit-logger/internal/log/logtest"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
	"audit-logger/internal/view/trace"
)

func brief(e *trace.Entry) string {
	if e.ResultSeq > 0 {
		return fmt.Sprintf("%d+%d", e.Seq, e.ResultSeq)
	}
	return fmt.Sprint(e.Seq)
}

func tail(t *testing.T, s store.Source, f trace.Selection, count int) (entries []string) {
	t.Helper()
	f.Count = count
	if err := trace.Tail(t.Context(), model, s, f, func(e *trace.Entry) error {
		entries = append(entries, brief(e))
		return nil
	}); err != nil {
		t.Fatal(err)
	}
	return entries
}

func TestTail(t *testing.T) {
	log := story(t)
	for _, c := range []struct {
		filter trace.Selection
		count  int
		want   string
	}{
		{trace.Selection{}, 20, "1 2 4+5 6 8 9 12+13 16+17 18"},
		{trace.Selection{}, 3, "12+13 16+17 18"},
		{trace.Selection{}, 0, ""},
		{trace.Selection{Errors: true}, 5, "16+17"},
		{trace.Selection{Filter: action.Filter{Tool: "exec"}}, 5, "8 16+17"},
		{trace.Selection{Filter: action.Filter{Tool: "*_*"}}, 5, "4+5 12+13"},
		{trace.Selection{Filter: action.Filter{Sender: "bob"}}, 5, "6 8"},
		{trace.Selection{Filter: action.Filter{Sender: "bo"}}, 5, ""},
		{trace.Selection{Filter: action.Filter{Session: "sub"}}, 5, "16+17"},
		{trace.Selection{Filter: action.Filter{Session: "su"}}, 5, ""},
	} {
		if got := strings.Join(tail(t, log.Source(), c.filter, c.count), " "); got != c.want {
			t.Errorf("%+v -n %d: got %q, want %q", c.filter, c.count, got, c.want)
		}
	}
}

func TestTheLastEntriesAreTheEndOfAll(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	c := &chat{logtest.New(t), "s", "ann", "r"}
	var open []func()
	var call func(parent int64, tool string)
	call = func(parent int64, tool string) {
		seq := c.call(parent, tool, "command", "x")
		if tool == wrapperTool && random.IntN(4) > 0 {
			call(seq, "exec")
		}
		open = append(open, func() { c.result(seq, tool, []string{record.Success, record.Error}[random.IntN(2)], "y") })
	}
	for range 150 {
		switch n := random.IntN(7); {
		case n == 0:
			c.say("hi")
		case n < 4:
			call(0, []string{"exec", "read", wrapperTool}[n-1])
		case len(open) > 0:
			at := random.IntN(len(open))
			open[at]()
			open = slices.Delete(open, at, at+1)
		}
	}
	for _, f := range []trace.Selection{
		{}, {Errors: true}, {Filter: action.Filter{Tool: "exec"}}, {Filter: action.Filter{Tool: "tool_*"}},
	} {
		all := tail(t, c.Source(), f, trace.All)
		for n := range len(all) + 1 {
			if got := tail(t, c.Source(), f, n); !slices.Equal(got, all[len(all)-n:]) {
				t.Fatalf("%+v -n %d: got %v, want the end of %v", f, n, got, all)
			}
		}
	}
}

func TestFollowShowsASlowCallAndThenItsResult(t *testing.T) {
	c := &chat{logtest.New(t), "s", "ann", "r"}
	c.say("old")
	c.say("last")
	ctx, stop := context.WithTimeout(t.Context(), 30*time.Second)
	defer stop()
	s := c.Source()
	s.Follow = true
	var got []string
	c.Must(trace.Tail(ctx, model, s, trace.Selection{Count: 1}, func(e *trace.Entry) error {
		switch got = append(got, e.Text(utc)); len(got) {
		case 1:
			c.NextDay()
			c.result(c.call(0, "read", "path", "f"), "read", record.Success, "")
			c.call(0, "exec", "command", "make")
		case 3:
			c.result(e.Seq, "exec", record.Error, "no rule")
		case 4:
			stop()
		}
		return nil
	}))
	want := []string{
		"Mar 01 12:00:02       2  ann                 message  last",
		"Mar 02 12:00:03       3  ann                 read  f  ✓",
		"Mar 02 12:00:05       5  ann                 exec  make",
		"Mar 02 12:00:05       5  ann                 ↳ exec  make → no rule  ✗ failed",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
}

func TestTailWordsActionsAndAFailedModel(t *testing.T) {
	c := &chat{logtest.New(t), "s", "ann", "r"}
	command := record.Content{Params: map[string]any{"command": "id"}}
	c.add(record.Envelope{Event: record.Command, Action: record.Bash}, command)
	held := c.add(record.Envelope{Event: record.ToolCall, Tool: "bash", Decision: record.Ask}, command)
	c.add(record.Envelope{Event: record.Approval, Action: "timeout", Parent: held}, record.Content{})
	c.add(record.Envelope{Event: record.LLMEnd, Model: "m"}, record.Content{Text: "fine"})
	c.add(record.Envelope{Event: record.LLMEnd, Model: "m", Result: record.Error}, record.Content{Error: "overloaded"})
	all := []string{"exec  id", "exec  id  ✗ not approved: timeout", "model  overloaded  ✗ failed, m"}
	for onlyErrors, want := range map[bool][]string{false: all, true: all[1:]} {
		var got []string
		pick := trace.Selection{Errors: onlyErrors, Count: 9}
		c.Must(trace.Tail(t.Context(), model, c.Source(), pick, func(e *trace.Entry) error {
			got = append(got, utc.Line(&e.Description, 0))
			return nil
		}))
		if !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTailNamesASenderWhoseMessageIsNearOrFar(t *testing.T) {
	for _, between := range []int{0, 60} {
		log := logtest.New(t)
		name := record.Content{Params: map[string]any{"sender_name": "Sam"}}
		log.Add(record.Envelope{Event: record.UserMessage, Sender: "1"}, name)
		for range between {
			log.Add(record.Envelope{Event: record.UserMessage, Sender: "2"}, record.Content{})
		}
		log.Add(record.Envelope{Event: record.ToolCall, Tool: "read", Sender: "1"}, record.Content{})
		var got string
		log.Must(trace.Tail(t.Context(), model, log.Source(), trace.Selection{Count: 1}, func(e *trace.Entry) error {
			got = e.Name
			return nil
		}))
		if got != "Sam" {
			t.Errorf("with %d records between, the name is %q", between, got)
		}
	}
}
