package repair_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"audit-logger/internal/log/disk"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
	"audit-logger/internal/log/verify"
	"audit-logger/internal/manage/amend"
	"audit-logger/internal/manage/managetest"
	"audit-logger/internal/manage/repair"
)

func evidence(l *managetest.Log) (text string) {
	folder, err := store.ReadFolder(l.Logs())
	l.Must(err)
	for _, f := range folder.Evidence {
		stored, err := os.ReadFile(f.Path)
		l.Must(err)
		text += string(stored)
	}
	return text
}

func read(l *managetest.Log, name string) string {
	text, err := os.ReadFile(l.Path(name))
	l.Must(err)
	return string(text)
}

func TestTheOtherBranchIsKeptAsEvidence(t *testing.T) {
	l := newLife(t)
	restored := l.Copy(t)
	l.events(2)
	for range 3 {
		restored.Exec("after the restore")
	}
	restored.Put("audit 2.jsonl", read(l.Log, store.CurrentName))
	p, err := restored.Repair()
	l.Must(err)
	lines := strings.SplitAfter(read(l.Log, store.CurrentName), "\n")
	if got := evidence(restored); got != lines[2]+lines[3] || p.SetAside != 2 || len(p.Accept) > 0 {
		t.Errorf("%+v set aside %s", p, got)
	}

	// An erase leaves such a record its signed envelope.
	restored.Check(restored.Erase(`.seq == 7 and .params.command != "after the restore"`))
	first, err := record.Split([]byte(strings.TrimSpace(lines[2])))
	l.Must(err)
	if got := evidence(restored); got != string(first.Head())+"\n"+lines[3] {
		t.Error(got)
	}
	restored.WantSound(t, "erased")
}

func TestABackupBringsNothingBackThatWasErasedOrPruned(t *testing.T) {
	l := newLife(t)
	backup := l.Copy(t)
	l.Check(l.Erase(".seq != 4"))
	l.Check(l.Prune(1))
	l.Must(os.Remove(l.Path(managetest.Day2)))
	l.Check(l.Repair(backup.Logs()))
	r := l.WantSound(t, "repaired")
	if r.FirstSeq != 3 || r.Shown != 1 || !r.Intact.Has(4) || len(r.Accepted) != 1 {
		t.Errorf("%+v", r)
	}
}

func TestRecordsAreSavedFromWreckage(t *testing.T) {
	for name, wreck := range map[string]func(*life){
		"line feed lost": func(l *life) {
			l.Put(managetest.Day2, strings.Replace(read(l.Log, managetest.Day2), "\n", "", 1))
		},
		"line feeds became carriage returns": func(l *life) {
			l.Put(store.CurrentName, strings.ReplaceAll(read(l.Log, store.CurrentName), "\n", "\r"))
			l.events(1)
		},
		"zeros": func(l *life) {
			l.Put(managetest.Day2, strings.Repeat("\x00", record.MaxLine+99)+read(l.Log, managetest.Day2))
		},
		"archive cut": func(l *life) {
			l.Zip(managetest.Day2, false)
			l.Edit(l.Path(managetest.Day2+".gz"), func(b []byte) []byte { return b[:len(b)-4] })
		},
		"only the twin is sound": func(l *life) {
			l.Zip(managetest.Day2, true)
			l.Put(managetest.Day2, strings.ReplaceAll(read(l.Log, managetest.Day2), "exec", "read"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLife(t)
			wreck(l)
			p, err := l.Repair()
			l.Must(err)
			if len(p.Accept) > 0 || len(p.Evidence) != 1 {
				t.Errorf("%+v", p)
			}
			l.wantAllRead()
			l.goOn()
		})
	}
}

func TestAnAdoptedFileIsPutBack(t *testing.T) {
	l := managetest.Leaky(t)
	original := read(l, managetest.Older)
	l.Put(managetest.Older+".1", original)
	l.Put(managetest.Older, "changed\n")
	p, err := l.Repair()
	l.Must(err)
	l.WantSound(t, "repaired")
	if len(p.Accept) > 0 || read(l, managetest.Older) != original || evidence(l) != "changed\n" {
		t.Errorf("%+v", p)
	}
}

func TestDamageAfterThePlanIsNotSignedFor(t *testing.T) {
	l := newLife(t)
	l.Must(os.Remove(l.Path(managetest.Day1)))
	err := l.Amend(func(editor *amend.Editor) error {
		p, err := repair.NewPlan(t.Context(), editor, nil, "test")
		l.Must(err)
		l.Must(os.Remove(l.Path(managetest.Day2)))
		return p.Apply(t.Context())
	})
	if err == nil || l.Verify(verify.Options{}).OK {
		t.Errorf("it passes: %v", err)
	}
}

func TestWritersGoOnDuringARepair(t *testing.T) {
	l := newLife(t)
	l.Put(managetest.Day2, read(l.Log, managetest.Day2)+"\n")
	busy := false
	managetest.SetFault(t, func(op, path string) error {
		if !busy && op == "mkdir" && strings.Contains(path, ".audit.repair") {
			busy = true
			l.days(1) // hangs if the repair holds the lock
			busy = false
		}
		return nil
	})
	l.Check(l.Repair())
	l.WantSound(t, "repaired")
	l.wantAllRead()
}

func TestACrashAtEachStepLosesNothing(t *testing.T) {
	base := newLife(t)
	base.Must(os.Remove(base.Path(managetest.Day1)))
	base.Put(managetest.Day2, read(base.Log, managetest.Day2)+"planted\n")
	base.Must(os.Rename(base.Current(), base.Path("audit copy.jsonl")))
	for n := 1; ; n++ {
		l, count := base.Copy(t), 0
		managetest.SetFault(t, func(string, string) error {
			count++
			if count >= n {
				return errors.New("injected")
			}
			return nil
		})
		_, err := l.Repair()
		disk.Fault = nil
		if count < n {
			l.Must(err)
			if n < 30 {
				t.Error("hardly any operation was reached")
			}
			return
		}
		l.Check(l.Repair())
		r := l.WantSound(t, fmt.Sprint("after a crash at operation ", n))
		if r.FirstSeq != 3 || r.Shown < 4 || evidence(l) != "planted\n" {
			t.Fatalf("operation %d: %+v, with evidence %q", n, r, evidence(l))
		}
	}
}

// FuzzRepair puts any bytes in the place of part of a day. The log must come to verify, with the other days whole.
func FuzzRepair(f *testing.F) {
	base := managetest.New(f)
	for range 3 {
		base.NextDay()
		base.Exec("a")
		base.Exec("b")
	}
	day := read(base, managetest.Day3)
	f.Add(10, 0, []byte("\n"))
	f.Add(0, 0, []byte("\x1f\x8b"))
	f.Add(500, 300, []byte(record.Opening))
	f.Fuzz(func(t *testing.T, at, drop int, text []byte) {
		at = max(0, min(at, len(day)))
		drop = max(0, min(drop, len(day)-at))
		l := base.Copy(t)
		l.Put(managetest.Day3, day[:at]+string(text)+day[at+drop:])
		l.Check(l.Repair())
		if r := l.WantSound(t, "repaired"); !r.Intact.Has(2) || !r.Intact.Has(5) {
			t.Errorf("%+v", r)
		}
	})
}
