package query

import (
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"audit-logger/internal/action"
	"audit-logger/internal/host/hosttest"
	"audit-logger/internal/log/logtest"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

// awkward returns text of which parts are also in escapes, names of fields and envelopes.
func awkward(r *rand.Rand, pieces int) (text string) {
	from := []string{"n", "ext", "Exec", "\n", `\`, `"`, "/", "é", "\x1b", "001b", "<", "command", "sig", " ", "long long "}
	for range pieces {
		text += from[r.IntN(len(from))]
	}
	return text
}

// sealedLog returns messages, calls and results as the recorder writes them.
func sealedLog(t *testing.T, r *rand.Rand) (*logtest.Log, string) {
	log := logtest.New(t)
	add := func(tx *store.Tx, e record.Envelope, c record.Content) int64 {
		content, err := log.Writer.Encode(&c)
		log.Must(err)
		log.Must(tx.Append(&e, content))
		return e.Seq
	}
	text := func() string { return awkward(r, r.IntN(4)*r.IntN(9)) }
	log.Must(log.Writer.Update(func(tx *store.Tx) error {
		for range 60 {
			add(tx, record.Envelope{Event: record.UserMessage}, record.Content{Text: text()})
			e := record.Envelope{Event: record.ToolCall, Tool: []string{"exec", "read"}[r.IntN(2)]}
			e.Parent = add(tx, e, record.Content{Params: map[string]any{"command": text(), "in": []any{text()}}})
			if e.Event = record.ToolResult; r.IntN(9) > 0 {
				add(tx, e, record.Content{Output: text(), Error: text()})
			}
		}
		return nil
	}))
	data, err := os.ReadFile(log.Current())
	log.Must(err)
	return log, string(data)
}

// Whatever lines and strings a search passes over, it gives what plain gojq gives on the whole objects.
func TestSearchesForTextAgreeWithPlainGojq(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	log, records := sealedLog(t, r)
	model := hosttest.Model(log.Paths)
	hits, asked := 0, 0
	for _, job := range []Job{{Model: model}, {Model: model, Actions: true}} {
		objects := printed(t, ".", records, job)
		for range 100 {
			wanted := awkward(r, 1+r.IntN(2))
			literal := string(record.AppendString(nil, wanted))
			grep, contains := job, `select(.output // "" | contains(`+literal+`)) | .seq`
			grep.Only = action.Filter{Grep: wanted}
			for reference, got := range map[string]outcome{
				contains: quickly(t, contains, records, job),
				`select(any(.text, .output, .error, .params | .. | strings; ascii_downcase | contains(` +
					strings.ToLower(literal) + `))) | .seq`: quickly(t, ".seq", records, grep),
			} {
				want, err := plainly(t.Context(), reference, objects, job)
				log.Must(err)
				if diff := cmp.Diff(want.Results, got.Results); diff != "" {
					t.Fatalf("%s, actions %v (-gojq +ours)\n%s", reference, job.Actions, diff)
				}
				hits, asked = hits+min(1, len(want.Results)), asked+1
			}
		}
	}
	if hits < asked/2 {
		t.Errorf("only %d of %d searches found something", hits, asked)
	}
}

func TestASealedLogWithCarriageReturnsForLineFeedsIsNamed(t *testing.T) {
	log, records := sealedLog(t, rand.New(rand.NewPCG(1, 1)))
	for _, job := range []Job{{}, {Actions: true}, {Only: action.Filter{Grep: "nowhere"}}} {
		source, said := fromText(strings.ReplaceAll(records, "\n", "\r")), ""
		source.Damaged = func(_ store.Place, err error) { said += err.Error() }
		job.Model = hosttest.Model(log.Paths)
		sum, err := Print(t.Context(), mustCompile(t, "."), source, t.Output(), job)
		if err != nil || sum.Results > 0 || !strings.Contains(said, "carriage returns") {
			t.Errorf("%+v gave %+v, %v, and said %q", job.Only, sum, err, said)
		}
	}
}
