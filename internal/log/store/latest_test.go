package store

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"audit-logger/internal/log/record"
)

// The count wraps round in this many records.
func TestAHintPassesOverNoEnvelopeThatHasIt(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	run := func() string { return fmt.Sprint("run", random.IntN(2*WindowSize)) }
	var w window
	for seq := range int64(70_000) {
		w.add(&record.Envelope{Seq: seq + 1, ID: fmt.Sprint(seq), Run: run(), ChildRun: run()})
		if seq > 200 && seq%97 != 0 {
			continue
		}
		hint := run()
		lacks := func(e *record.Envelope) bool { return e.Run != hint && e.ChildRun != hint }
		got := slices.DeleteFunc(slices.Collect(w.recent(hint, always)), lacks)
		want := slices.DeleteFunc(slices.Collect(w.recent("", always)), lacks)
		if !slices.Equal(got, want) {
			t.Fatalf("after %d records, %s is found in %d envelopes, not %d", seq+1, hint, len(got), len(want))
		}
	}
}
