package coding

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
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
