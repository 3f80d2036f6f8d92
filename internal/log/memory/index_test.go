package memory

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"audit-logger/internal/log/logtest"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

// inProcess runs do as a new process for one event would.
func inProcess(l *logtest.Log, do func(*Memory, *store.Tx)) {
	l.Restart()
	m := New(l.Writer.Home)
	m.OneEvent = true
	l.Must(l.Writer.Update(func(tx *store.Tx) error {
		m.Begin(tx)
		do(m, tx)
		l.Must(tx.Commit())
		return m.Save()
	}))
}

func with(m *Memory, value string) (seqs []int64) {
	for e := range m.Recent(value) {
		if values := lookupValues(e); slices.Contains(values[:], value) {
			seqs = append(seqs, e.Seq)
		}
	}
	return seqs
}

func TestTheIndexChangesNoAnswer(t *testing.T) {
	l, rng := logtest.New(t), rand.New(rand.NewPCG(1, 2))
	index := filepath.Join(l.Own(), "memory", indexName)
	kinds := []string{record.RunStart, record.ToolCall, record.ToolCall, record.ToolResult, record.LLMEnd}
	backup, written, shortened := map[string][]byte{}, 0, 0
	// Names are in use for a while, and a few come back long after.
	name := func(kind string, life int) string {
		if rng.IntN(30) == 0 {
			return fmt.Sprint(kind, rng.IntN(written/life+2))
		}
		return fmt.Sprint(kind, written/life+rng.IntN(2))
	}
	var end int64
	write := func(m *Memory, tx *store.Tx) {
		for tx.Seq() < end {
			written++
			l.Must(tx.Append(&record.Envelope{
				ID: fmt.Sprintf("%032x", written), Event: kinds[rng.IntN(len(kinds))],
				Session: name("s", 300), Run: name("r", 30), Call: name("c", 3),
			}, nil))
			m.Appended()
		}
	}
	for process := range 200 {
		inProcess(l, func(m *Memory, tx *store.Tx) {
			plain := New(m.home)
			plain.Begin(tx)
			for _, value := range []string{name("s", 300), name("r", 30), name("c", 3), fmt.Sprint("r", rng.IntN(written/30+1)), "new"} {
				if got, want := with(m, value), with(plain, value); !slices.Equal(got, want) {
					t.Fatalf("process %d, %s: %v, not %v", process, value, got, want)
				}
				if m.firstWith(value) > 0 {
					shortened++
				}
			}
			if id := fmt.Sprintf("%032x", rng.IntN(written+9)); (m.WithID(id) == nil) != (plain.WithID(id) == nil) {
				t.Fatalf("process %d disagrees on id %s", process, id)
			}
			end = tx.Seq() + rng.Int64N(40)
			write(m, tx)
		})
		switch rng.IntN(25) {
		case 0:
			l.Must(os.RemoveAll(index))
		case 1, 2:
			heads, _ := filepath.Glob(filepath.Join(l.Own(), "head*"))
			for _, path := range append(heads, index, l.Current()) {
				backup[path], _ = os.ReadFile(path)
			}
		case 3:
			l.Must(os.WriteFile(index, backup[index], 0o600))
		case 4: // the log is put back, and a stream writes other records than the index has seen
			for path, text := range backup {
				if path != index {
					l.Must(os.WriteFile(path, text, 0o600))
				}
			}
			inProcess(l, func(m *Memory, tx *store.Tx) {
				m.OneEvent = false
				write(m, tx)
			})
		}
	}
	if records := len(l.Records()); records < 2*store.WindowSize || shortened < 700 {
		t.Errorf("%d records, and the index shortened %d of 1,000 look-ups", records, shortened)
	}
}
