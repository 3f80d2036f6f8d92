package jq

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/itchyny/gojq"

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

func standardDecode(text string) (v any, ok bool) {
	d := json.NewDecoder(strings.NewReader(text))
	d.UseNumber()
	return v, json.Valid([]byte(text)) && d.Decode(&v) == nil
}

func canonical(v any) string {
	encoded, _ := gojq.Marshal(v)
	v, _ = standardDecode(string(encoded))
	encoded, _ = gojq.Marshal(v)
	return string(encoded)
}

// plainly is the reference: encoding/json, and one run of gojq for each record.
func plainly(ctx context.Context, filter, log string, job Job) (o outcome, err error) {
	var inputs []any
	var lines []int
	for i, line := range strings.Split(log, "\n") {
		line = strings.Trim(strings.TrimPrefix(line, "\ufeff"), " \t\r")
		if v, ok := standardDecode(line); ok && line[0] == '{' {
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
			o.Results, o.LastTrue = append(o.Results, canonical(v)), truthy(v)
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
	f, err := Compile(filter, WithVariable("who", "1001"), WithStream(t.Output()))
	if err != nil {
		t.Fatalf("%s: %v", filter, err)
	}
	var out strings.Builder
	source := fromText(log)
	source.Damaged = func(p store.Place, _ error) { o.Damaged = append(o.Damaged, p.Line) }
	sum, err := f.Print(context.Background(), source, &out, job)
	for line := range strings.Lines(out.String()) {
		v, ok := standardDecode(line)
		if !ok {
			t.Fatalf("%s printed %q", filter, line)
		}
		o.Results = append(o.Results, canonical(v))
	}
	o.Failed, o.Failure, o.FailedAt, o.LastTrue, o.Fatal = sum.Failed, sum.Failure, sum.FailedAt.Line, sum.LastTrue, err != nil
	if !job.NullInput && !job.Slurp {
		o.Records = sum.Records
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

// grammar makes filters and logs. A capital word in angle brackets stands for one of its rule's choices.
var grammar = map[string][]string{
	"NAME": {"tool", "tool", "sender", "sender", "event", "params", "seq", "id", "missing"},
	"PATH": {".<NAME>", ".<NAME>", ".<NAME>", ".<NAME>.<NAME>", `.["<NAME>"]`, `."<NAME>"?`, ".<NAME>[0]", ".<NAME>[]?", `(.<NAME> // "")`, ".<NAME>[.<NAME>]?"},
	"TEXT": {`"exec"`, `"exec"`, `"ex"`, `"1001"`, `""`, `"é"`, `"a/b"`, `"a\"b"`, `"\ufffd"`, `"tool"`, "$who"},
	"LIT":  {"<TEXT>", "<TEXT>", "<TEXT>", "1001", "3", "0", "null", "true", "100000000000000000001", "1.5"},
	"OP":   {"==", "==", "==", "!=", "<", ">="},
	"COND": {
		"<PATH> <OP> <LIT>", "<PATH> <OP> <LIT>", "<LIT> <OP> <PATH>", "<PATH> <OP> <PATH>", "<PATH>", "has(<TEXT>)", "(<PATH> | type == \"string\")",
		"(<PATH> | startswith(<TEXT>))", "(<PATH> | endswith(<TEXT>))", "(<PATH> | contains(<TEXT>))", "(<PATH> | test(<TEXT>))", "(<PATH> | IN(<LIT>, <LIT>))",
		"<COND> and <COND>", "<COND> and <COND>", "(<COND> or <COND>)", "(<COND> | not)", "(<COND>, <COND>)", "(<COND>)?", "(<VALUE>)", "(<PATH> | <COND>)",
	},
	"VALUE": {
		".", "<PATH>", "<PATH>", "<COND>", "<LIT>", "select(<COND>)", "<VALUE> | <VALUE>", "(<VALUE>), (<VALUE>)", "(<VALUE>) // (<VALUE>)", "[<VALUE>]", "[<VALUE>] | <LIST>",
		"{<NAME>, a: (<VALUE>)}", `{"<NAME>", $who}`, "{(<PATH> | tostring): 1}", `"x\(<VALUE>)"`, "@json", `@base64 "\(<PATH>)"`, "(<VALUE>) + (<VALUE>)", "-<PATH>",
		"if <COND> then <VALUE> end", "if <COND> then <VALUE> elif <COND> then <VALUE> else <VALUE> end", "try (<VALUE>) catch .", "try error catch <PATH>",
		"((<VALUE>) as $x | (<VALUE>), ($x | <VALUE>))", "(<PATH> as $who | <VALUE>)", "(. as {<NAME>: $x, $id} | [$x, $id])", "(. as $x | {} as {($x.<NAME>): $y} | {$x})",
		"(. as [$x] ?// $x | $x | <VALUE>)", "reduce (<VALUE>) as $x (<PATH>; [., ($x | <VALUE>)])", "foreach (<VALUE>) as $x (0; . + 1; $x | <VALUE>)",
		"first(<VALUE>)", "last(<VALUE>)", "limit(2; <VALUE>)", "(label $out | (<VALUE>), break $out)", "(def f: <VALUE>; f)", "(def select(f): <PATH>; select(<COND>))",
		"keys", "length", "del(<PATH>)", "(<PATH> = 1)", "(<PATH> |= [.])", "[path(<VALUE>)]", "[..] | length", "to_entries[0]", "tojson", "values", "objects", "strings",
		`getpath(["<NAME>"])`, "any(<VALUE>; <COND>)", "add(<VALUE>)", "IN(<PATH>; <LIT>)", "<LIST>",
	},
	"LIST": {
		"length", ".", ".[]", "first", "last", ".[-1]", ".[1:3]", "reverse", "add", "sort", "unique | length", "map(<VALUE>)", ".[] | <VALUE>", ".[0] | <VALUE>",
		"sort_by(<PATH>)", "unique_by(<PATH>)", "max_by(<PATH>)", "group_by(<PATH>) | map({n: length, a: (.[0] | <VALUE>)})", "<LIST> | <LIST>", "try .<NAME> catch .",
	},
	"EACH":  {"select(<COND>)", "select(<COND>)", "select(<COND>) | <VALUE>", "select(<COND>) | select(<COND>)", "<VALUE>", "<VALUE>", "select(<COND>) | [., input]?"},
	"SLURP": {"<LIST>", "map((<EACH>)?) | <LIST>", "map(<EACH>) | <LIST>", "[.[] | <EACH>] | <LIST>", ".[] | <EACH>", "map(select(<COND>)), length"},
	"NULL": {
		"inputs | <EACH>", "[inputs | <EACH>] | <LIST>", "[inputs] | <LIST>", "first(inputs | <EACH>), input", "last(inputs | <EACH>)", "input | <VALUE>",
		"reduce (inputs | <EACH>) as $x ({}; .[$x | <PATH> | tojson] += 1)", `"exec" as $who | inputs | <EACH>`, "(1, 2) as $n | limit(2; inputs | <EACH>)",
	},

	"KEY":    {`"<NAME>"`, `"<NAME>"`, `"<NAME>"`, `"<NAME>"`, `"<NAME>"`, `"<NAME>"`, `"t\u006fol"`, `"x\"tool"`, `"Tool"`, `"subtool"`, "\"\xff\""},
	"STRING": {`"exec"`, `"exec"`, `"1001"`, `"read"`, `"\u0065xec"`, `"executor"`, `"re-exec"`, `""`, `"é"`, `"\u00e9"`, `"a\/b"`, `"a\"b"`, `"\ud83d"`, `"\ud83d\ude00"`, "\"\xff\"", `"tool"`, `",\"tool\":\"exec\"}"`, `"{\\"`, `"a\\u0065"`, "\"\x7f\\b\\n\""},
	"JSON":   {"<STRING>", "<STRING>", "<STRING>", "<STRING>", "1001", "3", "2", "1.001e3", "-0", "100000000000000000001", "100000000000000000002", "null", "true", "false", "{}", "[]", "{<MORE>}", "{<MORE>}", "[<JSON>,<JSON>]", " <JSON> "},
	"MORE":   {"<KEY>:<JSON>", "<KEY>:<JSON>,<MORE>", "<KEY>:<JSON>,<MORE>", `"tool":<STRING>,"sender":<STRING>`, "<KEY> :<JSON>, <MORE>", `"pad":"` + strings.Repeat("0123456789", 7) + `",<MORE>`},
	"SEALED": {record.Opening + `2,<MORE>}`, record.Opening + `3,"event":"x",<MORE>}`, record.Opening + `4,<MORE>,<MORE>}`, record.Opening + `6,"params":{"a":1,"<NAME>":<STRING>,"z":0}}`},
	"LINE": {
		"<SEALED>", "<SEALED>", "<SEALED>", "<SEALED>", "<SEALED>", "<SEALED>", "<SEALED>", "<SEALED>", "{<MORE>}", " {<MORE>}\r", "\ufeff<SEALED>", "{}", "", "<DAMAGE>",
	},
	// All of these show in a line's frame.
	"DAMAGE": {record.Opening + `5,"tool":<STRING>`, record.Opening + "5,\"a\":\"\x00\x00\",<MORE>}", "{<MORE>,}", "[<JSON>]", "x<SEALED>", "7"},
}

func generate(r *rand.Rand, rule string, depth int) string {
	choices := grammar[rule]
	text := choices[r.IntN(len(choices))]
	if depth > 5 {
		text = choices[0]
	}
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, "<")
		if out.WriteString(before); !found {
			return out.String()
		}
		if name, rest, _ := strings.Cut(after, ">"); grammar[name] != nil {
			out.WriteString(generate(r, name, depth+1))
			text = rest
		} else {
			out.WriteByte('<')
			text = after
		}
	}
}

// checkSeed compares a few filters with plain gojq on one log, and returns how many gave results.
func checkSeed(t *testing.T, seed uint64) (fruitful int) {
	r := rand.New(rand.NewPCG(seed, 7))
	var lines []string
	for range 60 {
		lines = append(lines, generate(r, "LINE", 0))
	}
	log := strings.Join(lines, "\n")
	for _, c := range []struct {
		rule string
		job  Job
	}{
		{"EACH", Job{}}, {"EACH", Job{}}, {"EACH", Job{}}, {"EACH", Job{Limit: 5}}, {"EACH", Job{Format: Format{SortKeys: true}}},
		{"SLURP", Job{Slurp: true}}, {"NULL", Job{NullInput: true}}, {"NULL", Job{NullInput: true, Slurp: true}},
	} {
		filter := generate(r, c.rule, 0)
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
func FuzzSieve(f *testing.F) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 20 {
		f.Add(generate(r, "MORE", 0))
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
