package stats

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"audit-logger/internal/config"
	"audit-logger/internal/host/hosttest"
	"audit-logger/internal/log/logtest"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

type envelope = record.Envelope

func write(t testing.TB, envelopes ...envelope) *logtest.Log {
	log := logtest.New(t)
	log.Must(log.Writer.Update(func(tx *store.Tx) (err error) {
		for i := 0; i < len(envelopes) && err == nil; i++ {
			err = tx.Append(&envelopes[i], nil)
		}
		return err
	}))
	return log
}

func compute(t testing.TB, s store.Source, by ...Dimension) *Report {
	t.Helper()
	options := Options{By: by, Location: time.FixedZone("", 5*3600+1800)}
	report, err := Compute(t.Context(), hosttest.Model(config.Paths{}), s, options)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func sourceOf(lines string) store.Source {
	return store.Source{Paths: []string{store.Stdin}, Stdin: strings.NewReader(lines)}
}

func called(tool, id string, parent int64) envelope {
	return envelope{Event: record.ToolCall, Tool: tool, Call: id, Parent: parent}
}

func answered(tool, id string, parent int64, outcome string) envelope {
	return envelope{Event: record.ToolResult, Tool: tool, Call: id, Parent: parent, Result: outcome}
}

func TestACallCountsOnce(t *testing.T) {
	const wrapper = "tool_call"
	denied := envelope{Event: record.ToolCall, Tool: "exec", Decision: "deny"}
	for name, c := range map[string]struct {
		log  []envelope
		want string // tool: calls, errors, blocked, without a result
	}{
		"both":           {[]envelope{called("exec", "a", 0), answered("exec", "a", 1, "error")}, "exec 1 1 0 0;"},
		"only a call":    {[]envelope{called("exec", "a", 0)}, "exec 1 0 0 1;"},
		"only a result":  {[]envelope{{Event: record.RunStart}, answered("nope", "a", 1, "error")}, "nope 1 1 0 0;"},
		"one id twice":   {[]envelope{called("exec", "a", 0), answered("exec", "a", 1, "success"), called("exec", "a", 0), answered("exec", "a", 3, "error")}, "exec 2 1 0 0;"},
		"denied":         {[]envelope{denied, answered("exec", "", 1, "blocked"), denied}, "exec 2 0 2 1;"},
		"wrapped":        {[]envelope{called(wrapper, "a", 0), called("mcp", "a1", 1), answered("mcp", "a1", 2, "error"), answered(wrapper, "a", 1, "error")}, "mcp 1 1 0 0;"},
		"wrapped result": {[]envelope{called(wrapper, "a", 0), answered("mcp", "a1", 1, "error"), answered(wrapper, "a", 1, "error")}, "mcp 1 1 0 0;"},
		"empty wrapper":  {[]envelope{called(wrapper, "a", 0), answered(wrapper, "a", 1, "error"), called(wrapper, "b", 0)}, "tool_call 2 1 0 1;"},
		"unlinked":       {[]envelope{called("exec", "a", 0), answered("exec", "a", 0, "error")}, "exec 1 1 0 0;"},
		"long overdue":   {slices.Concat([]envelope{called("exec", "a", 0)}, slices.Repeat([]envelope{called("read", "b", 0)}, 2053), []envelope{answered("exec", "a", 0, "error")}), "read 2053 0 0 2053;exec 1 1 0 0;"},
	} {
		got := ""
		for _, row := range compute(t, write(t, c.log...).Source(), Tool).Groups[Tool] {
			got += fmt.Sprintf("%s %d %d %d %d;", row.Key, row.Calls, row.Errors, row.Blocked, row.NoResult)
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestModelsDaysAndHours(t *testing.T) {
	const evening, night = "2026-02-01T18:29:59.000Z", "2026-02-01T18:30:00.000Z"
	report := compute(t, write(t,
		envelope{Event: record.UserMessage, TS: evening},
		envelope{Event: record.RunStart, TS: evening, Run: "r"},
		envelope{Event: record.ToolCall, TS: evening, Run: "r", Tool: "exec"},
		envelope{Event: record.ToolCall, TS: night, Run: "never ends", Tool: "exec"},
		envelope{Event: record.LLMEnd, TS: night, Run: "r", Model: "m", InputTokens: 3, OutputTokens: 4, Cost: record.Some(0.1)},
		envelope{Event: record.ToolResult, TS: night, Run: "r", Tool: "exec", Parent: 3, Result: "error", DurationMS: record.Some[int64](7)},
		envelope{Event: record.LLMEnd, TS: night, Model: "m", CacheReadTokens: 5, Cost: record.Some(0.2)},
	).Source(), Model, Day, Hour)
	seven := &Latency{7, 7, 7, 7}
	before := Row{Key: "2026-02-01", Calls: 1, Errors: 1, ErrorRate: 1, Latency: seven, Messages: 1, Runs: 1}
	after := Row{Key: "2026-02-02", Calls: 1, NoResult: 1, InputTokens: 3, OutputTokens: 4, CacheReadTokens: 5, Cost: 0.3}
	want := map[Dimension][]Row{Day: {before, after}, Model: {
		{Key: "m", Calls: 1, Errors: 1, ErrorRate: 1, Latency: seven, Runs: 1, InputTokens: 3, OutputTokens: 4, CacheReadTokens: 5, Cost: 0.3},
		{Calls: 1, NoResult: 1, Messages: 1},
	}}
	before.Key, after.Key = "2026-02-01T23:00", "2026-02-02T00:00"
	want[Hour] = []Row{before, after}
	if diff := cmp.Diff(want, report.Groups); diff != "" || report.Records != 7 || report.First != evening || report.Last != night {
		t.Errorf("%+v\n%s", report, diff)
	}
}

func TestPercentilesAreExact(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, n := range []int{1, 2, 100, denseSize, denseSize + 1, 20_000} {
		var d durations
		all := make([]int64, n)
		for i := range all {
			all[i] = int64(random.ExpFloat64() * 3000)
			d.add(all[i], 1)
		}
		slices.Sort(all)
		rank := func(p int) int64 { return all[(n*p+99)/100-1] }
		if got, want := *d.percentiles(), (Latency{rank(50), rank(95), rank(99), all[n-1]}); got != want {
			t.Errorf("of %d: got %v, want %v", n, got, want)
		}
	}
}

func TestLinesThatWereWrittenAgainCountTheSame(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	name := func() string { return pick("", "exec", "tool_call", `a","tool":"b`, `\`, "é\n", `,"id":"`) }
	envelopes := make([]envelope, 3000)
	for i := range envelopes {
		envelopes[i] = envelope{
			Event: pick(record.ToolCall, record.ToolResult, record.LLMEnd, record.UserMessage, record.RunStart, "other"),
			Tool:  name(), Sender: name(), Session: name(), Agent: name(), Channel: name(), Run: name(), Model: name(), Call: name(),
			Result: pick("", "error", "blocked"), Decision: pick("", "", "deny"), Parent: max(0, int64(i-random.IntN(3))),
			DurationMS: record.Some(random.Int64N(99)), InputTokens: random.Int64N(9), Cost: record.Some(0.25),
		}
	}
	log := write(t, envelopes...)
	var respaced strings.Builder
	for _, r := range log.Records() {
		fmt.Fprintf(&respaced, "{ %s\r\n", strings.ReplaceAll(string(r.Line[1:]), "exec", `\u0065xec`))
	}
	for _, by := range append([][]Dimension{Dimensions()}, slices.Collect(slices.Chunk(Dimensions(), 1))...) {
		fast := compute(t, log.Source(), by...)
		if diff := cmp.Diff(compute(t, sourceOf(respaced.String()), by...), fast); diff != "" || fast.Total.Calls < 500 {
			t.Fatalf("by %v, %d calls:\n%s", by, fast.Total.Calls, diff)
		}
	}
}

func TestOtherSpellings(t *testing.T) {
	const line = `{"v":1,"seq":1,"ts":"2026-02-01T18:29:59.000Z","event":"tool_result","duration_ms":12.6,"id":"x"}`
	if l := compute(t, sourceOf(line)).Total.Latency; l == nil || l.Max != 13 {
		t.Errorf("a fraction gives %+v", l)
	}
	s, damaged := sourceOf(line+"\r"+line+"\r"), 0
	s.Damaged = func(store.Place, error) { damaged++ }
	if compute(t, s); damaged != 1 {
		t.Error("lines that end in CR alone were not reported")
	}
}

func TestCSVHoldsNoFormula(t *testing.T) {
	for key, want := range map[string]string{"=1+1": "'=1+1", "a; @x": "a;' @x", "-500": "'-500", "a;=b": "a;'=b", "\t=x": `\t=x`, "a-b": "a-b"} {
		if got := inert(key); got != want {
			t.Errorf("%q: got %q, want %q", key, got, want)
		}
	}
}

func BenchmarkByTool(b *testing.B) {
	var envelopes []envelope
	for seq := int64(1); seq < 20_000; seq += 2 {
		e := envelope{Event: record.ToolCall, Tool: "exec", Sender: "1001", Session: "agent:main:telegram:direct:1001", Agent: "main", Run: record.NewID(), Call: record.NewID()}
		envelopes = append(envelopes, e)
		e.Event, e.Parent, e.Result, e.DurationMS = record.ToolResult, seq, record.Success, record.Some(seq%500)
		envelopes = append(envelopes, e)
	}
	s := write(b, envelopes...).Source()
	for b.Loop() {
		compute(b, s, Tool)
	}
}

func FuzzAnyLine(f *testing.F) {
	f.Add(`{"v":1,"seq":1,"ts":"2026-02-01T18:29:59.000Z","event":"tool_result","tool":"a\"","parent":1,"id":"x"}`)
	f.Add(`{"seq":-5,"ts":1767225600,"event":"tool_call","sender":7}`)
	f.Fuzz(func(t *testing.T, lines string) {
		if total := compute(t, sourceOf(lines), Dimensions()...).Total; total.Errors+total.Blocked > total.Calls || total.NoResult < 0 {
			t.Errorf("%+v", total)
		}
	})
}
