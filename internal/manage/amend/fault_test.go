package amend_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"audit-logger/internal/log/disk"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
	"audit-logger/internal/log/verify"
	"audit-logger/internal/manage/managetest"
)

var errInjected = errors.New("injected")

// write appends two records in one commit. If that is acknowledged, both must be there for good.
func write(l *managetest.Log, acknowledged *verify.SeqSet) error {
	var seqs []int64
	err := l.Writer.Update(func(tx *store.Tx) error {
		for range 2 {
			content, _ := (&record.Content{Text: "new"}).Encode(nil)
			if err := tx.Append(&record.Envelope{Event: record.UserMessage}, content); err != nil {
				return err
			}
			seqs = append(seqs, tx.Seq())
		}
		return nil
	})
	for _, seq := range seqs {
		if err == nil {
			acknowledged.Add(seq)
		}
	}
	return err
}

// An operation has each of its file operations fail in turn.
type operation struct {
	name    string
	prepare func(*managetest.Log)
	run     func(*managetest.Log, *verify.SeqSet) error
	// done checks what a run without faults must have achieved.
	done func(*testing.T, *managetest.Log, *verify.Report)
}

var operations = []operation{
	{name: "append", run: write},
	{name: "recover", run: write, prepare: func(l *managetest.Log) { l.Tear("torn", 30) }},
	{name: "rotate", run: write, prepare: func(l *managetest.Log) { l.NextDay() }},
	{name: "recover and rotate", run: write, prepare: func(l *managetest.Log) { l.Tear("torn", 30); l.NextDay() }},
	{
		name: "rotate key",
		run:  func(l *managetest.Log, _ *verify.SeqSet) error { return l.Rotate() },
		done: func(t *testing.T, l *managetest.Log, r *verify.Report) {
			for _, old := range r.Handovers {
				if l.Writer.Keys.HasPrivate(string(old.Key)) || len(l.Holding(l.Path(verify.HandoverName), string(old.Sig))) == 0 {
					t.Errorf("the rotation in record %d is unfinished", old.Seq)
				}
			}
		},
	},
	{
		name: "erase",
		run:  func(l *managetest.Log, _ *verify.SeqSet) error { _, err := l.Erase(managetest.BySecret); return err },
		done: func(t *testing.T, l *managetest.Log, _ *verify.Report) { l.WantGone(t, managetest.Secret) },
	},
	{
		name:    "prune",
		prepare: func(l *managetest.Log) { l.Must(l.Rotate()); l.NextDay() },
		run:     func(l *managetest.Log, _ *verify.SeqSet) error { _, err := l.Prune(0); return err },
		done:    func(t *testing.T, l *managetest.Log, _ *verify.Report) { l.WantGone(t, managetest.Secret) },
	},
}

func TestFaultAtEachFileOperation(t *testing.T) {
	for _, op := range operations {
		t.Run(op.name, func(t *testing.T) {
			l := managetest.Leaky(t)
			if op.prepare != nil {
				op.prepare(l)
			}
			// The transcripts' ledger holds paths, so each try runs in the same folder.
			saved, before, tried := l.Copy(t), l.WantSound(t, "at the start"), 0
			for _, crash := range []bool{false, true} {
				for n := 1; ; n++ {
					l.Must(os.RemoveAll(l.State))
					l.Must(os.CopyFS(l.State, os.DirFS(saved.State)))
					l.Restart()
					if !op.survives(t, l, before, n, crash) {
						break
					}
					tried++
				}
			}
			if t.Log(tried, "faults"); tried < 8 {
				t.Error("hardly any operation was reached")
			}
		})
	}
}

// survives fails the nth file operation, and after a crash every later one. It reports whether there was an nth.
func (op operation) survives(t *testing.T, l *managetest.Log, before *verify.Report, n int, crash bool) bool {
	var acknowledged verify.SeqSet
	count, where := 0, ""
	managetest.SetFault(t, func(name, path string) error {
		if count++; count == n {
			where = fmt.Sprintf("%s of %s (operation %d, crash %v)", name, filepath.Base(path), n, crash)
		}
		if count == n || crash && count > n {
			return errInjected
		}
		return nil
	})
	err := op.run(l, &acknowledged)
	if disk.Fault = nil; count < n {
		l.Must(err)
		return false
	}
	if err != nil && !errors.Is(err, errInjected) {
		t.Fatalf("%s: %v", where, err)
	}
	check := func(when string) *verify.Report {
		r := l.WantSound(t, when+where)
		if r.Log != before.Log || r.LastSeq < before.LastSeq {
			t.Fatalf("%s%s: the log went back to %d", when, where, r.LastSeq)
		}
		for _, set := range []*verify.SeqSet{&before.Intact, &acknowledged} {
			for seq := range set.All() {
				if !r.Intact.Has(seq) && !r.Struck.Has(seq) && seq > r.Pruned {
					t.Fatalf("%s%s: record %d is lost", when, where, seq)
				}
			}
		}
		return r
	}
	check("straight after ")
	if crash {
		l.Restart()
	}
	l.Must(write(l, &acknowledged))
	check("a write after ")
	if err != nil {
		l.Must(op.run(l, &acknowledged))
	}
	if r := check("run again after "); op.done != nil {
		op.done(t, l, r)
	}
	return true
}
