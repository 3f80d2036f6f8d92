package redact

import (
	"math/rand/v2"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"audit-logger/internal/action"
	"audit-logger/internal/config"
	"audit-logger/internal/host/hosttest"
	"audit-logger/internal/log/record"
)

var (
	randomPart = regexp.MustCompile(`⟨(?:([ahudbw])(\d+))?⟩`)
	secretPart = regexp.MustCompile(`«[^»]*»`)
)

// expand fills in the notation that testdata/both.txt describes.
func expand(rng *rand.Rand, s string) string {
	const digits, capitals, small = "0123456789", "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "abcdefghijklmnopqrstuvwxyz"
	const all = digits + capitals + small
	alphabets := map[string]string{"a": all, "h": digits + "abcdef", "u": digits + capitals, "d": digits, "b": all + "+/", "w": all + "-_"}
	s = randomPart.ReplaceAllStringFunc(s, func(part string) string {
		m := randomPart.FindStringSubmatch(part)
		n, _ := strconv.Atoi(m[2])
		out := make([]byte, n)
		for i := range out {
			out[i] = alphabets[m[1]][rng.IntN(len(alphabets[m[1]]))]
		}
		return string(out)
	})
	return strings.NewReplacer("⏎", "\n", "␛", "\x1b").Replace(s)
}

const commandLimit = record.MaxArgument

func (r *Redactor) text(s string) string    { return r.Text(s, record.MaxText) }
func (r *Redactor) command(s string) string { return r.Command(s, commandLimit) }
func (r *Redactor) arguments(v any) any     { return r.Arguments(v, draft("any", v)) }

func draft(tool string, params any) *action.Action {
	return hosttest.Model(config.Paths{}).Draft(&record.Envelope{Event: record.ToolResult, Tool: tool}, params)
}

func newRand(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 1)) }

type example struct{ in, want string }

func newExample(rng *rand.Rand, line string) example {
	line = expand(rng, line)
	return example{strings.NewReplacer("«", "", "»", "").Replace(line), secretPart.ReplaceAllString(line, Mark)}
}

func examples(t testing.TB, rng *rand.Rand, files ...string) []example {
	t.Helper()
	var all []example
	for _, file := range files {
		data, err := os.ReadFile("testdata/" + file)
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(data)) {
			if line = strings.TrimRight(line, "\r\n"); line != "" && line[0] != '#' {
				all = append(all, newExample(rng, line))
			}
		}
	}
	return all
}

func TestExamples(t *testing.T) {
	var r Redactor
	for file, redact := range map[string]func(string) string{"text.txt": r.text, "commands.txt": r.command} {
		t.Run(file, func(t *testing.T) {
			for seed := uint64(0); seed < 50 && !t.Failed(); seed++ {
				for _, ex := range examples(t, newRand(seed), "both.txt", file) {
					if got := redact(ex.in); got != ex.want {
						t.Errorf("\n  in %q\n got %q\nwant %q", ex.in, got, ex.want)
					} else if again := redact(got); again != got {
						t.Errorf("a second pass changed\n%q to\n%q", got, again)
					}
				}
			}
		})
	}
}

func TestWindowsLineEnds(t *testing.T) {
	var r Redactor
	for _, ex := range examples(t, newRand(0), "both.txt", "text.txt") {
		in, want := strings.ReplaceAll(ex.in+"\n", "\n", "\r\n"), strings.ReplaceAll(ex.want+"\n", "\n", "\r\n")
		if got := r.text("\ufeff" + in); got != "\ufeff"+want {
			t.Errorf("\n got %q\nwant %q", got, want)
		}
	}
}

func TestEveryShape(t *testing.T) {
	var r Redactor
	rng := newRand(0)
	for _, sh := range shapes {
		body := "⟨a80⟩"
		if sh.body&lower == 0 {
			body = "⟨u80⟩"
		} else if sh.check == jwt {
			body = "⟨a30⟩.⟨a30⟩"
		}
		for prefix := range strings.FieldsSeq(sh.prefixes) {
			if ex := newExample(rng, "a «"+prefix+body+"» b"); r.Label(ex.in) != ex.want {
				t.Errorf("%s: got %q", prefix, r.Label(ex.in))
			}
		}
	}
}
