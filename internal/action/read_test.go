package action_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"audit-logger/internal/action"
	"audit-logger/internal/host/hosttest"
	"audit-logger/internal/log/logtest"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

// story writes a log of calls that overlap, and knows what each should come to.
type story struct {
	tx      *store.Tx
	random  *rand.Rand
	pending []func()         // results that are yet to come
	want    map[int64]string // by the "seq" of each action
}

func (s *story) add(e record.Envelope, c record.Content) int64 {
	content, err := c.Encode(nil)
	if err == nil {
		err = s.tx.Append(&e, content)
	}
	if err != nil {
		panic(err)
	}
	return e.Seq
}

func (s *story) call(tool string, parent int64, params map[string]any) (seq int64, answer func()) {
	e := record.Envelope{Event: record.ToolCall, Tool: tool, Run: "r", Call: record.NewID(), Parent: parent}
	seq = s.add(e, record.Content{Params: params})
	return seq, func() {
		e.Event, e.Parent, e.Result = record.ToolResult, seq, record.Success
		if s.random.IntN(10) == 0 {
			e.Parent = 0 // the writer lost sight of the call
		}
		s.add(e, record.Content{Params: params, Output: fmt.Sprint("of ", seq, strings.Repeat(" ", 500))})
	}
}

func (s *story) step() {
	command := map[string]any{"command": "ls"}
	wrapped := map[string]any{"id": "mcp:mail:mail__send", "args": map[string]any{"to": "bo"}}
	expect := func(seq int64, tool string) { s.want[seq] = fmt.Sprint(tool, " success of ", seq) }
	switch s.random.IntN(12) {
	case 0:
		outer, answerOuter := s.call("tool_call", 0, wrapped)
		inner, answerInner := s.call("mail__send", outer, nil)
		expect(inner, "mail__send")
		s.pending = append(s.pending, func() { answerInner(); answerOuter() })
	case 1:
		seq, answer := s.call("tool_call", 0, wrapped)
		expect(seq, "mail__send")
		s.pending = append(s.pending, answer)
	case 2:
		seq, _ := s.call("read", 0, nil)
		s.want[seq] = "read"
	case 3:
		s.want[s.add(record.Envelope{Event: record.ToolResult, Tool: "nope", Result: record.Error}, record.Content{})] = "nope error"
	case 4:
		s.want[s.add(record.Envelope{Event: record.Command, Action: record.Bash}, record.Content{Params: command})] = "exec"
	case 5:
		s.add(record.Envelope{Event: record.UserMessage}, record.Content{Text: "hello"})
	case 6, 7:
		seq, answer := s.call("bash", 0, command)
		expect(seq, "exec")
		s.pending = append(s.pending, answer)
	default:
		if len(s.pending) > 0 {
			i := s.random.IntN(len(s.pending))
			s.pending[i]()
			s.pending = slices.Delete(s.pending, i, i+1)
		}
	}
}

func tell(t *testing.T, seed uint64, steps int) (*logtest.Log, map[int64]string) {
	l := logtest.New(t)
	s := &story{random: rand.New(rand.NewPCG(seed, 0)), want: map[int64]string{}}
	l.Must(l.Writer.Update(func(tx *store.Tx) error {
		s.tx = tx
		long, answer := s.call("exec", 0, nil)
		s.want[long] = fmt.Sprint("exec success of ", long)
		for range steps {
			l.Clock = l.Clock.Add(100 * time.Millisecond)
			s.step()
		}
		for _, answer := range append(s.pending, answer) {
			answer()
		}
		return nil
	}))
	return l, s.want
}

func brief(a *action.Action) string {
	return strings.Join(strings.Fields(a.Tool+" "+a.Outcome()+" "+a.Output()), " ")
}

func read(t *testing.T, l *logtest.Log, source store.Source, q action.Query) (order []int64, got map[int64]string) {
	got = map[int64]string{}
	l.Must(hosttest.Model(l.Paths).Read(t.Context(), source, q, func(e action.Entry) error {
		if _, twice := got[e.Record.Seq]; twice {
			t.Errorf("action %d came twice", e.Record.Seq)
		}
		order, got[e.Record.Seq] = append(order, e.Record.Seq), brief(e.Action)
		return nil
	}))
	return order, got
}

func TestEachActionComesOnceAndWhole(t *testing.T) {
	for seed, steps := range []int{0, 5, 40, 300, 3000, 12_000} {
		l, want := tell(t, uint64(seed), steps)
		order, got := read(t, l, l.Source(), action.Query{})
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatalf("%d steps: %s", steps, diff)
		}
		if steps <= 3000 && !slices.IsSorted(order) {
			t.Errorf("%d steps: the actions are out of order", steps)
		}

		walked := map[int64]string{}
		l.Must(hosttest.Model(l.Paths).Walk(t.Context(), l.Source(), action.Visitor{Ended: func(a *action.Action) error {
			walked[a.First.Seq] = brief(a)
			return nil
		}}))
		if diff := cmp.Diff(want, walked); diff != "" {
			t.Fatalf("%d steps, walked: %s", steps, diff)
		}
	}
}

func TestTheLastActionsAreTheEndOfAll(t *testing.T) {
	for seed := range uint64(8) {
		l, want := tell(t, seed, 600)
		for _, filter := range []action.Filter{{}, {Tool: "mail__*"}, {Grep: "OF 1"}} {
			all, _ := read(t, l, l.Source(), action.Query{Filter: filter})
			for _, n := range []int{0, 1, 7, 1000} {
				order, got := read(t, l, l.Source(), action.Query{Filter: filter, Last: record.Some(n)})
				if !slices.Equal(order, all[max(0, len(all)-n):]) {
					t.Fatalf("seed %d, %+v: the last %d are %v, of %v", seed, filter, n, order, all)
				}
				for seq, text := range got {
					if text != want[seq] {
						t.Errorf("seed %d: action %d is %q, want %q", seed, seq, text, want[seq])
					}
				}
			}
		}
	}
}

func TestTimesSplitTheActionsWithoutCuttingOne(t *testing.T) {
	l, want := tell(t, 1, 600)
	before, after := l.Source(), l.Source()
	before.Until = l.Clock.Add(-30 * time.Second)
	after.Since = before.Until
	early, got := read(t, l, before, action.Query{})
	late, rest := read(t, l, after, action.Query{})
	for seq, text := range rest {
		got[seq] = text
	}
	if diff := cmp.Diff(want, got); diff != "" || len(early) == 0 || len(late) == 0 || len(early)+len(late) != len(want) {
		t.Errorf("%d and %d of %d: %s", len(early), len(late), len(want), diff)
	}
}

func TestTouches(t *testing.T) {
	for _, c := range []struct {
		kind         action.Kind
		target, name string
		want         bool
	}{
		{action.Write, "/srv/site/a.md", "/srv/site/a.md", true},
		{action.Write, "/srv/site/a.md", "/srv/site/", true},
		{action.Write, "/srv/site/a.md", "a.md", true},
		{action.Write, "/srv/site/a.md", "*.md", true},
		{action.Write, "/srv/site/a.md", "/srv/si", false},
		{action.Write, "/home/ann/a.md", "~/a.md", true},
		{action.Delete, "/srv/site/*.md", "/srv/site/a.md", true},
		{action.Delete, "/srv/site/*.md", "/srv/site/a.txt", false},
		{action.Delete, "/srv", "/srv/site/a.md", true},
		{action.Delete, "/", "/srv/site/a.md", true},
		{action.Read, "/srv", "/srv/site/a.md", false},
		{action.Delete, "/srv/*", "a.md", false},
		{action.Fetch, "docs.widgets.example", "Widgets.example", true},
		{action.Fetch, "mywidgets.example", "widgets.example", false},
		{action.Send, "bo@friend.example", "friend.example", true},
	} {
		if got := (action.Effect{Kind: c.kind, Target: c.target}).Touches(c.name); got != c.want {
			t.Errorf("%+v gave %v", c, got)
		}
	}
}
