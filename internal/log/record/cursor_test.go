package record

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func checkStringEnd(t *testing.T, inside string) {
	t.Helper()
	text, want := []byte(`"`+inside), -1
	for i := 1; i < len(text) && want < 0; i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			want = i + 1
		}
	}
	if got := stringEnd(text, 0); got != want {
		t.Fatalf("%q ends at %d, not %d", text, want, got)
	}
}

func TestAStringEndsAtItsFirstBareQuote(t *testing.T) {
	r := rand.New(rand.NewPCG(8, 8))
	pieces := []string{`\"`, `\"`, `\\`, `\n`, "a", "#", "]", "é", "\xdc", "\xa2", "some words"}
	for range 50_000 {
		var inside strings.Builder
		for range r.IntN(120) {
			inside.WriteString(pieces[r.IntN(len(pieces))])
		}
		checkStringEnd(t, inside.String()+`","more":"than a word"`[:r.IntN(22)])
	}
}

func FuzzStringEnd(f *testing.F) {
	f.Add(`{\"a\":\"b\\\\\"} and so on\\","next":"more text"`)
	f.Fuzz(checkStringEnd)
}

func TestMembersStayInTheCallersRoom(t *testing.T) {
	text, found := []byte(`{"a":1,"b":{"c":[2]}}`), 0
	allocations := testing.AllocsPerRun(10, func() {
		var room [4]Member
		c := OpenChecked(text, 0)
		found = len(c.AppendRest(room[:0]))
	})
	if found != 2 || allocations > 0 {
		t.Errorf("%d members took %v allocations", found, allocations)
	}
}
