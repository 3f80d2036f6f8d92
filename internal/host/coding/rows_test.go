package coding

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestBackwardYieldsEveryLine(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	path := filepath.Join(t.TempDir(), "rows")
	for round := range 50 {
		var lines []string
		for i := range random.IntN(20) {
			lines = append(lines, strings.Repeat(string(rune('a'+i)), 1+random.IntN(1<<random.IntN(18))))
		}
		if err := os.WriteFile(path, []byte(strings.Join(lines, "\n")+strings.Repeat("\n", round%3)), 0o600); err != nil {
			t.Fatal(err)
		}
		var got []string
		for line := range Backward(path, WholeTurn) {
			got = append(got, string(line))
		}
		slices.Reverse(got)
		if !slices.Equal(got, lines) {
			t.Fatalf("round %d: %d lines of %d, or other ones", round, len(got), len(lines))
		}
	}
}

func FuzzPickAgreesWithDecode(f *testing.F) {
	for _, seed := range []string{`{"a":"x\n","c":{"a":1},"b":{"n":2}}`, `{"a":}`, `{"b":[1`, `{"a":1,"a":"2"} `, `[]`, ``} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, line []byte) {
		picked := Pick(line, "a", "b")
		if !json.Valid(line) || !utf8.Valid(line) {
			return
		}
		for _, name := range []string{"a", "b"} {
			if want := Decode(line)[name]; !reflect.DeepEqual(picked[name], want) {
				t.Errorf("%s is %#v, not %#v", name, picked[name], want)
			}
		}
	})
}
