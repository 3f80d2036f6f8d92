package jq

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"time"

	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

func fromText(log string) store.Source {
	return store.Source{Paths: []string{store.Stdin}, Stdin: strings.NewReader(log)}
}

func mustCompile(t testing.TB, filter string, options ...Option) *Filter {
	t.Helper()
	f, err := Compile(filter, options...)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func printed(t *testing.T, filter, log string, job Job) string {
	t.Helper()
	var out strings.Builder
	if _, err := mustCompile(t, filter, WithStream(io.Discard)).Print(t.Context(), fromText(log), &out, job); err != nil {
		t.Fatalf("%s: %v", filter, err)
	}
	return out.String()
}

func TestMatch(t *testing.T) {
	line := []byte(`{"tool":"exec","n":0,"params":{"command":"ls"}}`)
	value := map[string]any{"tool": "exec", "n": int64(0), "params": map[string]string{"command": "ls"}}
	for filter, want := range map[string]string{
		`.tool == "exec"`: "true", `select(.tool == "exec")`: "true", `.tool == "read"`: "false", `select(.tool == "read")`: "false",
		`.n`: "true", `.n + 1 == 1`: "true", `.missing`: "false", `false, null, 1`: "true", `.params.command == $c`: "true", ``: "true",
		`true, error`: "true", `.missing | startswith("a")`: "error", `halt`: "false", `env.PATH, $ENV.PATH`: "false",
	} {
		f := mustCompile(t, filter, WithVariable("c", "old"), WithVariable("c", "ls"))
		var all sync.WaitGroup
		for _, match := range []func() (bool, error){
			func() (bool, error) { return f.Match(t.Context(), line) },
			func() (bool, error) { return f.MatchValue(t.Context(), value) },
		} {
			all.Go(func() {
				matched, err := match()
				got := fmt.Sprint(matched)
				if err != nil && !matched {
					got = "error"
				}
				if got != want {
					t.Errorf("%s: %s (%v), want %s", filter, got, err, want)
				}
			})
		}
		all.Wait()
	}
	if _, err := mustCompile(t, "true").Match(t.Context(), line[:20]); !errors.Is(err, record.ErrObject) {
		t.Errorf("a torn line gave %v", err)
	}
}

func TestAContextStopsARunawayFilter(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	f := mustCompile(t, "try last(repeat(1)) catch true")
	if _, err := f.MatchValue(ctx, nil); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("MatchValue gave %v", err)
	}
	if _, err := f.Print(ctx, fromText("{}\n"), io.Discard, Job{}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("Print gave %v", err)
	}
}

func TestCompileErrors(t *testing.T) {
	for filter, want := range map[string]string{
		`select(.a = = 1)`:     "at column 13: unexpected token \"=\"\n    select(.a = = 1)\n                ^",
		".a |\r\n \"é\" | $no": "at line 2, column 8: variable not defined: $no\n     \"é\" | $no\n           ^",
		`.foo | foo`:           "at column 8: function not defined: foo/0",
		`input`:                "not allowed",
		`inputs`:               "not allowed",
		`debug`:                "not defined",
		`include "x"; .`:       "cannot load module",
	} {
		if _, err := Compile(filter); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", filter, err, want)
		}
	}
}

func TestOutput(t *testing.T) {
	const line = `{"z":1.10,"ts":"2027-01-02T11:32:01.450Z", "big":12345678901234567890123,"s":"\u0061` + "\u202e\u009b" + `\u001b\n","e":{},"l":[null]}`
	for _, c := range []struct {
		filter string
		job    Job
		want   string
	}{
		{`select(.z > 1)`, Job{}, line},
		{`select(keys | length > 1)`, Job{Limit: 1}, line},
		{`sort_by(.ts)`, Job{Slurp: true}, "[" + line + "]"},
		{`{all: .}`, Job{Slurp: true}, `{"all":[` + line + "]}"},
		{`last(inputs)`, Job{NullInput: true}, line},
		{`.big, .big + 1, .z`, Job{}, "12345678901234567890123\n12345678901234567890124\n1.10"},
		{`.ts | fromdate, fromdateiso8601, (fromdate | todate)`, Job{}, "1798889521.45\n1798889521.45\n\"2027-01-02T11:32:01Z\""},
		{`"2027-01-02T12:32:01+01:00" | fromdate`, Job{}, "1798889521"},
		{`{z, a: 1, "m": 2}`, Job{}, `{"z":1.10,"a":1,"m":2}`},
		{`{z, a: 1}`, Job{Format: Format{SortKeys: true}}, `{"a":1,"z":1.10}`},
		{`del(.s, .big, .l) | .a = 1`, Job{}, `{"z":1.10,"ts":"2027-01-02T11:32:01.450Z","e":{},"a":1}`},
		{`.s`, Job{Format: Format{Raw: true}}, "a\u202e\u009b\x1b\n"},
		{`.s`, Job{Format: Format{Raw: true, Terminal: true}}, `a\u202e\u009b\u001b` + "\n"},
		{`{(.s): 1}`, Job{Format: Format{Terminal: true}}, `{"a\u202e\u009b\u001b\n":1}`},
		{`{l, ts: "x"}`, Job{Format: Format{Colour: true}}, "{\x1b[34;1m\"l\"\x1b[0m:[\x1b[90mnull\x1b[0m],\x1b[34;1m\"ts\"\x1b[0m:\x1b[32m\"x\"\x1b[0m}"},
		{`.`, Job{Format: Format{Pretty: true, Terminal: true}}, `{
  "z": 1.10,
  "ts": "2027-01-02T11:32:01.450Z",
  "big": 12345678901234567890123,
  "s": "\u0061\u202e\u009b\u001b\n",
  "e": {},
  "l": [
    null
  ]
}`},
	} {
		if got := printed(t, c.filter, line+"\n", c.job); got != c.want+"\n" {
			t.Errorf("%s gave\n%s\nwant\n%s", c.filter, got, c.want)
		}
	}
}

func manyRecords(n int) string {
	var log strings.Builder
	for i := range n {
		fmt.Fprintf(&log, `%s%d,"tool":"t%d","pad":"%0200d"}`+"\n", record.Opening, i+1, i%7, i)
	}
	return log.String()
}

// These cross chunks, overflow a chunk's output, and exhaust the guard's memory.
func TestALongLogAgreesWithPlainGojq(t *testing.T) {
	log := manyRecords(3*maxVerdicts) + "torn\n" + manyRecords(3)
	for _, filter := range []string{
		`select(.tool == "t3") | .seq`, `select(.seq % 5 == 0) | .seq`, `select(.seq < 3000) | .pad * 8`, `select(.seq > 9000 and .tool.a)`,
	} {
		want, _ := plainly(t.Context(), filter, log, Job{})
		agree(t, filter, log, Job{}, want)
	}
}

func TestRecordsKeptAcrossCollectionsStayUnchanged(t *testing.T) {
	log := manyRecords(5000)
	source := fromText("")
	source.Stdin = collecting{strings.NewReader(log)}
	var out strings.Builder
	f := mustCompile(t, `[inputs | (select(.seq % 2000 == 1), {other: length} | {r: .})] | .[].r | select(.seq)`, WithStream(io.Discard))
	if _, err := f.Print(t.Context(), source, &out, Job{NullInput: true}); err != nil {
		t.Fatal(err)
	}
	if lines := slices.Collect(strings.Lines(log)); out.String() != lines[0]+lines[2000]+lines[4000] {
		t.Errorf("got %s", out.String())
	}
}

type collecting struct{ io.Reader }

func (c collecting) Read(b []byte) (int, error) {
	runtime.GC()
	return c.Reader.Read(b[:min(len(b), 64<<10)])
}

type closedPipe struct{}

func (closedPipe) Write([]byte) (int, error) { return 0, io.ErrClosedPipe }

func TestAnEndlessFilterEndsWithItsReader(t *testing.T) {
	for _, job := range []Job{{}, {NullInput: true}} {
		if _, err := mustCompile(t, "repeat(1)").Print(t.Context(), fromText("{}\n"), closedPipe{}, job); !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("%+v: %v", job, err)
		}
	}
}

func TestASourceThatFailsGivesNoPartialTotal(t *testing.T) {
	var out strings.Builder
	source := store.Source{Paths: []string{store.Stdin, t.TempDir() + "/missing"}, Stdin: iotest.HalfReader(strings.NewReader("{}\n"))}
	if _, err := mustCompile(t, "length").Print(t.Context(), source, &out, Job{Slurp: true}); err == nil || out.Len() > 0 {
		t.Errorf("printed %q, %v", out.String(), err)
	}
}

// The differential test shows that shortcuts are right. This shows that they are taken.
func TestCommonFiltersTakeTheFastPaths(t *testing.T) {
	var describe func(*need) string
	describe = func(n *need) (s string) {
		if n.all() && n.name == "" {
			return "all"
		}
		for _, f := range n.fields {
			s += " " + f.name + strings.ReplaceAll(describe(f), " ", ".")
		}
		return s
	}
	for _, c := range []struct {
		filter       string
		mode         mode
		needs, guard string
	}{
		{`.`, eachRecord, "", ""},
		{`select(.sender == "1")`, eachRecord, " sender", " sender"},
		{`select(.event == "x" and (.params.command | test("rm"))) | {ts}`, eachRecord, " event params.command ts", " event"},
		{`select(.tool | startswith("a") or startswith("b")) | "\(.ts)"`, eachRecord, " tool ts", " tool"},
		{`map(select(.event == "x")) | group_by(.tool) | map({tool: .[0].tool, n: length})`, slurped, " event tool", " event"},
		{`reduce (inputs | select(.event == "x")) as $r ({}; .[$r.tool] += 1)`, nullInput, " event tool", " event"},
		{`keys`, eachRecord, "all", ""},
	} {
		f := mustCompile(t, c.filter, WithStream(io.Discard))
		needs, _ := f.analyse(f.query, c.mode)
		guard := ""
		if g := f.newGuard(c.mode); g != nil && newSieve(g.needs) != nil {
			guard = describe(g.needs)
		}
		if describe(needs) != c.needs || guard != c.guard {
			t.Errorf("%s needs %q, and its guard %q", c.filter, describe(needs), guard)
		}
	}
}

func BenchmarkPrint(b *testing.B) {
	log := manyRecords(100000)
	for _, filter := range []string{`select(.tool == "t9")`, `{seq, tool}`, `del(.pad)`} {
		b.Run(filter, func(b *testing.B) {
			b.SetBytes(int64(len(log)))
			for f := mustCompile(b, filter); b.Loop(); {
				if _, err := f.Print(context.Background(), fromText(log), io.Discard, Job{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
