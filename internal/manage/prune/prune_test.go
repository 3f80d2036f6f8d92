package prune_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"
	"time"

	"audit-logger/internal/log/verify"
	"audit-logger/internal/manage/amend"
	"audit-logger/internal/manage/managetest"
	"audit-logger/internal/manage/prune"
)

func TestPrune(t *testing.T) {
	l := managetest.Leaky(t)
	for _, step := range []struct {
		keepDays, files int
		first           int64
	}{{40, 0, 1}, {10, 1, 1}, {3, 0, 1}, {2, 1, 4}, {0, 2, 8}} {
		p, err := l.Prune(step.keepDays)
		l.Must(err)
		if r := l.WantSound(t, "pruned"); len(p.Files) != step.files || r.FirstSeq != step.first || r.Pruned != step.first-1 {
			t.Errorf("keeping %d days deleted %v, and the log starts at %d", step.keepDays, p.Files, r.FirstSeq)
		}
	}
	if left, _ := filepath.Glob(l.Path("audit-*")); len(left) > 0 {
		t.Errorf("%v are left", left)
	}
	// An idle log's current file is an old day too, and takes its transcript with it.
	l.NextDay()
	l.Check(l.Prune(0))
	l.WantGone(t, managetest.Secret)
	if r := l.WantSound(t, "pruned"); r.Records != 1 {
		t.Error(r.Summary())
	}
}

func TestPruneFindsDaysThatWereRenamedMeanwhile(t *testing.T) {
	l := managetest.New(t)
	for _, name := range []string{"audit.jsonl.2", "audit.jsonl.1"} {
		l.Exec(name)
		l.Must(os.Rename(l.Current(), l.Path(name)))
		l.NextDay()
	}
	l.Exec("today")
	l.Must(l.Amend(func(editor *amend.Editor) error {
		p, err := prune.NewPlan(t.Context(), editor, l.Clock.AddDate(0, 0, -1), "")
		l.Must(err)
		l.Must(os.Rename(l.Path("audit.jsonl.2"), l.Path("audit.jsonl.3")))
		l.Must(os.Rename(l.Path("audit.jsonl.1"), l.Path("audit.jsonl.2")))
		return p.Apply(t.Context())
	}))
	if r := l.WantSound(t, "pruned"); r.FirstSeq != 2 {
		t.Error(r.Summary())
	}
}

func TestPruneOnAFullDisk(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the error has another number there")
	}
	for _, idleDays := range []int{0, 1} {
		l := managetest.Leaky(t)
		l.Must(l.Rotate())
		l.Clock = l.Clock.AddDate(0, 0, idleDays)
		full := true
		managetest.SetFault(t, func(op, _ string) error {
			full = full && op != "remove"
			if full && op == "write" {
				return syscall.ENOSPC
			}
			return nil
		})
		p, err := l.Prune(0)
		l.Must(err)
		if r := l.WantSound(t, "pruned"); p.LastSeq == 0 || r.FirstSeq != p.LastSeq+1 || len(r.Notes) > 1 {
			t.Errorf("pruned to %d: %s %v", p.LastSeq, r.Summary(), r.Notes)
		}
	}
}

func TestRetentionOutlivesALostKey(t *testing.T) {
	l := managetest.Leaky(t)
	lost := l.Verify(verify.Options{}).Keys[0].Fingerprint
	l.Must(os.Remove(l.Writer.Keys.PrivatePath(lost)))
	l.Config.Retention.Duration = 24 * time.Hour
	for range 5 {
		l.Exec("later")
		l.Check(prune.Retain(t.Context(), l.OwnWriter(), &l.Config))
		if l.NextDay(); l.Verify(verify.Options{}).OK {
			t.Fatal("retention hid the lost key")
		}
	}
	l.WantGone(t, managetest.Secret)
	l.Must(os.Remove(l.Writer.Keys.PublicPath(lost)))
	if r := l.WantSound(t, "without the first key"); r.PrunedDamaged != 1 {
		t.Errorf("%+v", r)
	}
}

func TestAdoptedFileWithoutTimesGoesWithItsPin(t *testing.T) {
	l := managetest.New(t)
	l.Put("audit-old.jsonl", `{"args":"`+managetest.Secret+`"}`+"\n"+`{"args":"other"}`+"\n")
	l.Exec("a")
	l.NextDay()
	l.Check(l.Erase(`.args == "other"`)) // pinned again, on a day that stays
	if p, err := l.Prune(1); err != nil || !p.Empty() {
		t.Fatalf("%+v, %v", p, err)
	}
	l.Check(l.Prune(0))
	l.WantGone(t, managetest.Secret)
	l.WantSound(t, "pruned")
}

func TestRetain(t *testing.T) {
	l := managetest.Leaky(t)
	retain := func() string {
		p, err := prune.Retain(t.Context(), l.OwnWriter(), &l.Config)
		if l.Must(err); p == nil {
			return "nothing to do"
		}
		return fmt.Sprint(len(p.Files), " ", p.Held)
	}
	check := func(want string) {
		t.Helper()
		if got := retain(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	check("nothing to do")
	l.Config.Retention.Duration, l.Config.Ship.Endpoint = 24*time.Hour, "http://127.0.0.1:1"
	check("0 unshipped")
	l.Config.Ship.Endpoint = ""
	l.Must(l.Amend(func(*amend.Editor) error { check("nothing to do"); return nil }))
	check("3 ")
	check("nothing to do")
	l.WantSound(t, "retained")
}
