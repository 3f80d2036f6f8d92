package query

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/itchyny/gojq"

	"audit-logger/internal/jq"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

func fromText(log string) store.Source {
	return store.Source{Paths: []string{store.Stdin}, Stdin: strings.NewReader(log)}
}

func mustCompile(t testing.TB, filter string, options ...jq.Option) *jq.Filter {
	t.Helper()
	f, err := jq.Compile(filter, options...)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func printed(t *testing.T, filter, log string, job Job) string {
	t.Helper()
	var out strings.Builder
	if _, err := Print(t.Context(), mustCompile(t, filter, jq.WithStream(io.Discard)), fromText(log), &out, job); err != nil {
		t.Fatalf("%s: %v", filter, err)
	}
	return out.String()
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
	log := manyRecords(12_000) + "torn\n" + manyRecords(3)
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
	f := mustCompile(t, `[inputs | (select(.seq % 2000 == 1), {other: length} | {r: .})] | .[].r | select(.seq)`, jq.WithStream(io.Discard))
	if _, err := Print(t.Context(), f, source, &out, Job{NullInput: true}); err != nil {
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
		if _, err := Print(t.Context(), mustCompile(t, "repeat(1)"), fromText("{}\n"), closedPipe{}, job); !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("%+v: %v", job, err)
		}
	}
}

func TestASourceThatFailsGivesNoPartialTotal(t *testing.T) {
	var out strings.Builder
	source := store.Source{Paths: []string{store.Stdin, t.TempDir() + "/missing"}, Stdin: iotest.HalfReader(strings.NewReader("{}\n"))}
	if _, err := Print(t.Context(), mustCompile(t, "length"), source, &out, Job{Slurp: true}); err == nil || out.Len() > 0 {
		t.Errorf("printed %q, %v", out.String(), err)
	}
}

func BenchmarkPrint(b *testing.B) {
	log := manyRecords(100000)
	for _, filter := range []string{`select(.tool == "t9")`, `{seq, tool}`, `del(.pad)`} {
		b.Run(filter, func(b *testing.B) {
			b.SetBytes(int64(len(log)))
			for f := mustCompile(b, filter); b.Loop(); {
				if _, err := Print(context.Background(), f, fromText(log), io.Discard, Job{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestAContextStopsARunawayFilter(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	f := mustCompile(t, "try last(repeat(1)) catch true")
	if _, err := Print(ctx, f, fromText("{}\n"), io.Discard, Job{}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("Print gave %v", err)
	}
}

func FuzzAppendString(f *testing.F) {
	for _, text := range []string{"", "plain", "a\"b\\\n\t\r", "\x7f\b", "\xff", "é\u2028"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if want, _ := gojq.Marshal(text); !bytes.Equal(appendString(nil, text), want) {
			t.Fatalf("%q is written as %s, want %s", text, appendString(nil, text), want)
		}
	})
}
