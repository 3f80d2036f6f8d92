package query

import (
	"context"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/itchyny/gojq"

	"audit-logger/internal/jq"
	"audit-logger/internal/jq/jqtest"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

// outcome is all that a user sees of a run. Results are re-encoded, so that their spelling does not count.
type outcome struct {
	Results         []string
	Damaged         []int
	Records, Failed int
	Failure         string
	FailedAt        int
	LastTrue, Fatal bool
}

func canonical(v any) string {
	encoded, _ := gojq.Marshal(v)
	v, _ = jqtest.StandardDecode(string(encoded))
	encoded, _ = gojq.Marshal(v)
	return string(encoded)
}

// plainly is the reference: encoding/json, and one run of gojq for each record.
func plainly(ctx context.Context, filter, log string, job Job) (o outcome, err error) {
	var inputs []any
	var lines []int
	for i, line := range strings.Split(log, "\n") {
		line = strings.Trim(strings.TrimPrefix(line, "\ufeff"), " \t\r")
		if v, ok := jqtest.StandardDecode(line); ok && line[0] == '{' {
			inputs, lines = append(inputs, v), append(lines, i+1)
		} else if line != "" {
			o.Damaged = append(o.Damaged, i+1)
		}
	}
	if job.Slurp {
		inputs = []any{append([]any{}, inputs...)}
	}
	stream := &countingIter{values: inputs}
	q, err := gojq.Parse(filter)
	if err != nil {
		return o, err
	}
	code, err := gojq.Compile(q, gojq.WithVariables([]string{"$who"}), gojq.WithInputIter(stream))
	if err != nil {
		return o, err
	}
	var main gojq.Iter = stream
	if job.NullInput {
		main = gojq.NewIter[any](nil)
	}
	full := func() bool { return job.Limit > 0 && len(o.Results) == job.Limit }
	for !full() {
		input, more := main.Next()
		if !more {
			break
		}
		for results := code.RunWithContext(ctx, input, "1001"); !full(); {
			v, more := results.Next()
			if err, failed := v.(error); failed {
				if o.Fatal = job.NullInput || job.Slurp; !o.Fatal {
					if o.Failed++; o.Failed == 1 {
						o.Failure, o.FailedAt = err.Error(), lines[stream.taken-1]
					}
				}
				break
			} else if !more {
				break
			}
			o.Results, o.LastTrue = append(o.Results, canonical(v)), jq.Truthy(v)
		}
	}
	if !job.NullInput && !job.Slurp {
		o.Records = stream.taken
	}
	return o, ctx.Err()
}

type countingIter struct {
	values []any
	taken  int
}

func (c *countingIter) Next() (any, bool) {
	if c.taken == len(c.values) {
		return nil, false
	}
	c.taken++
	return c.values[c.taken-1], true
}

func quickly(t *testing.T, filter, log string, job Job) (o outcome) {
	t.Helper()
	f, err := jq.Compile(filter, jq.WithVariable("who", "1001"), jq.WithStream(t.Output()))
	if err != nil {
		t.Fatalf("%s: %v", filter, err)
	}
	var out strings.Builder
	source := fromText(log)
	source.Damaged = func(p store.Place, _ error) { o.Damaged = append(o.Damaged, p.Line) }
	sum, err := Print(context.Background(), f, source, &out, job)
	for line := range strings.Lines(out.String()) {
		v, ok := jqtest.StandardDecode(line)
		if !ok {
			t.Fatalf("%s printed %q", filter, line)
		}
		o.Results = append(o.Results, canonical(v))
	}
	o.Failed, o.Failure, o.FailedAt, o.LastTrue, o.Fatal = sum.Failed, sum.Failure, sum.FailedAt.Line, sum.LastTrue, err != nil
	if !job.NullInput && !job.Slurp {
		o.Records = sum.Inputs
	}
	return o
}

func agree(t *testing.T, filter, log string, job Job, want outcome) {
	t.Helper()
	got := quickly(t, filter, log, job)
	if job.NullInput || job.Limit > 0 { // these may stop before the end
		want.Damaged = want.Damaged[:min(len(want.Damaged), len(got.Damaged))]
		got.Damaged = append(want.Damaged[:0:0], got.Damaged...)
	}
	if !reflect.DeepEqual(want, got) {
		t.Fatalf("%s\n%+v (-gojq +ours)\n%s", filter, job, cmp.Diff(want, got))
	}
}

// checkSeed compares a few filters with plain gojq on one log, and returns how many gave results.
func checkSeed(t *testing.T, seed uint64) (fruitful int) {
	r := rand.New(rand.NewPCG(seed, 7))
	var lines []string
	for range 60 {
		lines = append(lines, jqtest.Generate(r, "LINE"))
	}
	log := strings.Join(lines, "\n")
	for _, c := range []struct {
		rule string
		job  Job
	}{
		{"EACH", Job{}}, {"EACH", Job{}}, {"EACH", Job{}}, {"EACH", Job{Limit: 5}}, {"EACH", Job{Format: Format{SortKeys: true}}},
		{"SLURP", Job{Slurp: true}}, {"NULL", Job{NullInput: true}}, {"NULL", Job{NullInput: true, Slurp: true}},
	} {
		filter := jqtest.Generate(r, c.rule)
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
		want, err := plainly(ctx, filter, log, c.job)
		if cancel(); err != nil {
			continue // such as a == b == c
		}
		agree(t, filter, log, c.job, want)
		fruitful += min(1, len(want.Results))
	}
	return fruitful
}

func TestFastPathsAgreeWithPlainGojq(t *testing.T) {
	const seeds = 400
	fruitful := 0
	for seed := range uint64(seeds) {
		fruitful += checkSeed(t, seed)
	}
	if fruitful < 3*seeds {
		t.Errorf("only %d filters gave results", fruitful)
	}
}

func FuzzFastPaths(f *testing.F) {
	f.Add(uint64(1) << 40)
	f.Fuzz(func(t *testing.T, seed uint64) { checkSeed(t, seed) })
}

// Whatever a line holds, a selective filter gives the right results. Only for a
// line that looks whole and sealed may it miss damage, and then it gives nothing.
func FuzzSearchedLines(f *testing.F) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 20 {
		f.Add(jqtest.Generate(r, "MORE"))
	}
	f.Fuzz(func(t *testing.T, members string) {
		log := fmt.Sprintf("%s1,%s}\n%[1]s2,\"tool\":\"exec\"}\n", record.Opening, members)
		for _, filter := range []string{`select(.tool == "exec")`, `select(.tool | not)`, `select(.params.tool | startswith("ex"))`} {
			want, _ := plainly(t.Context(), filter, log, Job{})
			if len(want.Damaged) == 0 {
				agree(t, filter, log, Job{}, want)
			} else if diff := cmp.Diff(want.Results, quickly(t, filter, log, Job{}).Results); diff != "" {
				t.Fatal(filter, diff)
			}
		}
	})
}
