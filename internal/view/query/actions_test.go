package query

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"audit-logger/internal/action"
	"audit-logger/internal/config"
	"audit-logger/internal/host/hosttest"
	"audit-logger/internal/jq"
	"audit-logger/internal/jq/jqtest"
	"audit-logger/internal/log/record"
)

// callLog returns calls of several kinds, some without a result and some without a call.
func callLog(r *rand.Rand, calls int) string {
	var log []byte
	seq := 0
	add := func(fields map[string]any) {
		seq++
		fields["seq"], fields["ts"] = seq, "2027-01-02T10:00:00.000Z"
		line, _ := record.Marshal(fields)
		log = append(append(log, line...), '\n')
	}
	pick := func(choices ...any) any { return choices[r.IntN(len(choices))] }
	for range calls {
		tool, sender := pick("exec", "bash", "read", "tool_call", "é"), pick("1001", "2002", "")
		params := map[string]any{"command": pick("ls", "cat a > b"), "path": "/x", "id": pick("exec", 3), "tool": "ex"}
		parent := 0
		if r.IntN(9) > 0 {
			add(map[string]any{"event": record.ToolCall, "tool": tool, "sender": sender, "params": params})
			parent = seq
		}
		if r.IntN(9) > 0 {
			add(map[string]any{
				"event": record.ToolResult, "tool": tool, "sender": sender, "parent": parent,
				"result": pick(record.Success, record.Error), "output": pick("", "a\"b\n"),
			})
		}
	}
	return string(log)
}

// Whatever fields a filter is spared, it gives what plain gojq gives on the whole objects.
func TestActionsAgreeWithPlainGojq(t *testing.T) {
	model := hosttest.Model(config.Paths{})
	names := strings.NewReplacer(".event", ".effects", ".missing", ".result", ".id", ".output")
	fruitful := 0
	const seeds = 120
	for seed := range uint64(seeds) {
		r := rand.New(rand.NewPCG(seed, 9))
		calls := 20
		if seed%60 == 0 {
			calls = 3 * batchActions
		}
		log := callLog(r, calls)
		only := []action.Filter{{}, {}, {Sender: "1001"}, {Target: "cat"}}[seed%4]
		var objects []byte
		err := model.Read(t.Context(), fromText(log), action.Query{Filter: only}, func(e action.Entry) error {
			objects = append(e.Action.AppendJSON(objects, nil), '\n')
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
		for rule, job := range map[string]Job{
			"EACH": {Limit: int(seed % 2 * 5)}, "SLURP": {Slurp: true}, "NULL": {NullInput: true, Unbuffered: seed%3 == 1},
		} {
			filter := names.Replace(jqtest.Generate(rand.New(rand.NewPCG(seed, uint64(rule[0]))), rule))
			want, err := plainly(t.Context(), filter, string(objects), job)
			if err != nil {
				continue // such as a == b == c
			}
			job.Actions, job.Model, job.Only, want.FailedAt = true, model, only, 0
			if diff := cmp.Diff(want, quickly(t, filter, log, job)); diff != "" {
				t.Fatalf("seed %d: %s (-gojq +ours)\n%s", seed, filter, diff)
			}
			fruitful += min(1, len(want.Results))
		}
	}
	if fruitful < seeds {
		t.Errorf("only %d filters gave results", fruitful)
	}
}

func TestTheObjectOfAnAction(t *testing.T) {
	const log = `{"seq":1,"ts":"T1","event":"tool_call","tool":"bash","sender":"7","owner":false,"decision":"ask","rule":"r",` +
		`"params":{"command":"ls"}}
{"seq":2,"ts":"T2","event":"approval","action":"allow-once","parent":1}
{"seq":3,"ts":"T3","event":"tool_result","tool":"bash","parent":1,"result":"error","exit_code":0,"duration_ms":4,"error":"no"}
{"seq":4,"ts":"T4","event":"command","action":"bash"}
{"seq":5,"ts":"T5","event":"tool_call"}
`
	const want = `{"seq":1,"ts":"T1","tool":"exec","sender":"7","owner":false,"decision":"ask","rule":"r",` +
		`"approval":"allow-once","result":"error","exit_code":0,"duration_ms":4,"result_seq":3,"params":{"command":"ls"},` +
		`"error":"no","effects":[{"kind":"run","target":"ls"}]}
{"seq":4,"ts":"T4","tool":"exec","origin":"chat","effects":[]}
{"seq":5,"ts":"T5","tool":"","outside":true,"effects":[]}
`
	job := Job{Actions: true, Model: hosttest.Model(config.Paths{})}
	if got := printed(t, ".", log, job); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestTheOneFilterOnRecords(t *testing.T) {
	const log = `{"seq":1,"event":"user_message","sender":"7","text":"the Budget"}
{"seq":2,"event":"tool_call","tool":"bash","sender":"8","params":{"command":"cat budget.md"}}
{"seq":3,"event":"tool_result","tool":"bash","sender":"8","also_from":"7"}
`
	for only, want := range map[action.Filter]string{
		{Sender: "7"}: "13", {Grep: "BUDGET"}: "12", {Tool: "exec"}: "23", {Target: "budget.md"}: "2", {Session: "x"}: "",
	} {
		job := Job{Format: Format{Join: true}, Only: only, Model: hosttest.Model(config.Paths{})}
		if got := printed(t, "select(.event) | .seq", log, job); got != want {
			t.Errorf("%+v gave %q, want %q", only, got, want)
		}
	}
}

func TestAFailureNamesItsAction(t *testing.T) {
	filter, _ := jq.Compile(".params.n + 1")
	log := `{"seq":8,"event":"tool_call","tool":"x","params":{"n":"a"}}`
	job := Job{Actions: true, Model: hosttest.Model(config.Paths{})}
	if sum, err := Print(t.Context(), filter, fromText(log), t.Output(), job); err != nil || sum.FailedAt.String() != "seq 8" {
		t.Errorf("%+v, %v", sum, err)
	}
}
