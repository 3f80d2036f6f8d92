package store_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"audit-logger/internal/log/disk"
	"audit-logger/internal/log/logtest"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

func TestAMovedFileIsNoDamage(t *testing.T) {
	for _, name := range []string{"audit.jsonl.1", "audit.jsonl-20260301", "audit.1.jsonl", "audit-old.jsonl"} {
		l := logtest.New(t)
		l.Exec("a")
		moved := filepath.Join(l.Logs(), name)
		l.Must(os.Rename(l.Current(), moved))
		zip(l, moved)
		l.Restart()
		expect(t, l.Exec("b"), 2)
	}
}

func TestNoSeqIsSignedTwiceAfterARestore(t *testing.T) {
	for name, c := range map[string]struct {
		laterDays int
		restart   bool
	}{
		"the writer remembers":      {0, false},
		"a closed day is the same":  {1, true},
		"later days are still here": {3, true},
	} {
		t.Run(name, func(t *testing.T) {
			l := logtest.New(t)
			l.Exec("a")
			backup := map[string][]byte{}
			for _, path := range []string{l.Current(), l.Head()} {
				backup[path], _ = os.ReadFile(path)
			}
			for range c.laterDays {
				l.NextDay()
				l.Exec("later")
			}
			last := l.Exec("last")
			for path, text := range backup {
				l.Must(os.WriteFile(path, text, 0o600))
			}
			if c.restart {
				l.Restart()
			}
			expect(t, l.Exec("after"), last+2)
			expect(t, strings.HasSuffix(story(l), "recovery:cut tool_call"), true)
		})
	}
}

// On Windows a file that another program holds open cannot be renamed.
func TestADayIsClosedWhileAReaderHoldsIt(t *testing.T) {
	for _, crash := range []bool{false, true} {
		l := logtest.New(t)
		l.Exec("a")
		l.NextDay()
		t.Cleanup(func() { disk.Fault = nil })
		disk.Fault = func(op, path string) error {
			held := path == l.Current() && (op == "rotate" || op == "rename" || op == "remove")
			if held || crash && (op == "truncate" || op == "remove") {
				return errors.New("used by another process")
			}
			return nil
		}
		err := l.Writer.Update(func(tx *store.Tx) error { return tx.Append(&record.Envelope{Event: record.ToolCall}, nil) })
		expect(t, err != nil, crash)
		if crash {
			disk.Fault = nil
			l.Restart()
			l.Exec("b")
		}
		disk.Fault = nil
		expect(t, fileNames(l), []string{"audit-2026-03-01.jsonl", "audit.jsonl"})
		expect(t, story(l), "tool_call tool_call")
		unbroken(t, l)
	}
}

func TestReadersAreToldOfOddFiles(t *testing.T) {
	l := logtest.New(t)
	l.Exec("a")
	text, err := os.ReadFile(l.Current())
	l.Must(err)
	odd := []string{"audit.jsonl.2.xz", "audit.sync-conflict-20260301-120000-ABCDEFG.jsonl", "audit.jsonl.1", "audit-PC.jsonl"}
	for _, name := range odd {
		l.Must(os.WriteFile(filepath.Join(l.Logs(), name), text, 0o600))
	}
	l.Must(os.WriteFile(filepath.Join(l.Logs(), "audit.jsonl.3"), nil, 0o600))
	var told []string
	source := l.Source()
	source.Damaged = func(at store.Place, _ error) { told = append(told, filepath.Base(at.Path)) }
	visit := func(*record.Record) error { return nil }
	l.Must(errors.Join(source.Records(t.Context(), visit), source.Backward(nil, visit)))
	expect(t, told, slices.Concat(odd, odd))
}

func TestAWriterThatPreparedSeesWhatHappenedSince(t *testing.T) {
	l := logtest.New(t)
	l.Exec("a")
	backup := map[string][]byte{}
	for _, path := range []string{l.Current(), l.Head()} {
		backup[path], _ = os.ReadFile(path)
	}
	last := l.Exec("b")
	l.Must(os.Chtimes(l.Logs(), l.Clock, l.Clock)) // a coarse clock would give the next change the same time
	l.Restart()
	l.Writer.Prepare()
	l.Must(os.Rename(l.Current(), l.Current()+".bak"))
	for path, text := range backup {
		l.Must(os.WriteFile(path, text, 0o600))
	}
	expect(t, l.Exec("after") > last, true)
}
