package action

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"audit-logger/internal/log/record"
)

func checkShortcut(t *testing.T, wanted, output string) (found bool) {
	t.Helper()
	escaped, _ := json.Marshal(output)
	plain := record.AppendString(nil, output)
	for _, spelled := range []string{string(escaped), string(plain), strings.ReplaceAll(string(plain), "/", `\/`)} {
		var r record.Record
		if err := r.Decode([]byte(`{"event":"tool_result","output":` + spelled + `}`)); err != nil {
			t.Fatal(err)
		}
		found = occurs(strings.ToLower(wanted), r.Output())
		if got := (&Filter{Grep: wanted}).inRecord(&r); got != found {
			t.Fatalf("%q in %s: got %v", wanted, spelled, got)
		}
	}
	return found
}

func TestGrepsShortcutChangesNoAnswer(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{
		"a", "A", "k", "K", "\u212a", "i", "\u0130", "é", "É", " ", "\n", `"`, `\`, "/", "<", "[", "{", "\x1b",
		"n", "u", "0", "b", "c", // which are also in escapes
	}
	text := func(n int) (s string) {
		for range n {
			s += pieces[random.IntN(len(pieces))]
		}
		return s
	}
	hits := 0
	for range 20_000 {
		padding := strings.Repeat("-", random.IntN(2)*random.IntN(150)) // across the ends of words and vectors
		if checkShortcut(t, text(1+random.IntN(3)), padding+text(6)) {
			hits++
		}
	}
	if hits < 1000 {
		t.Errorf("only %d texts occurred", hits)
	}
	for n := range 200 {
		checkShortcut(t, "Needle in a stack", strings.Repeat("-", n)+"nEEDLE IN A STACK")
	}
}

func FuzzGrep(f *testing.F) {
	f.Add("Budget", "the BUDGET\n")
	f.Fuzz(func(t *testing.T, wanted, output string) {
		if wanted != "" {
			checkShortcut(t, wanted, output)
		}
	})
}
