package erase_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"filippo.io/age"

	"audit-logger/internal/config"
	"audit-logger/internal/jq"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
	"audit-logger/internal/manage/amend"
	"audit-logger/internal/manage/erase"
	"audit-logger/internal/manage/managetest"
)

func TestEraseLeavesNoCopy(t *testing.T) {
	l := managetest.Leaky(t)
	l.Put(".audit.jsonl.new", "a draft with "+managetest.Secret)
	if got := l.Holding(l.State, managetest.Secret); len(got) != 8 {
		t.Fatalf("the secret is in %v", got)
	}
	// This filter cannot match the quote of the torn line.
	e, err := l.Erase(`[.params.command, .args[0]?, (select(.event == "user_message") | .text)] | any(. // "" | contains("hunter2"))`)
	l.Must(err)
	if e.Records != 5 || e.Torn != 1 || e.OlderLines != 1 || len(e.Transcripts.Files) != 1 {
		t.Errorf("%+v", e)
	}
	l.WantGone(t, managetest.Secret)
	if r := l.WantSound(t, "erased"); r.Erased != 6 || r.Lingering.Len() > 0 {
		t.Errorf("%+v", r)
	}
	if got := l.Holding(l.Logs(), "innocent"); len(got) != 6 {
		t.Errorf("other content is only in %v", got)
	}
	if got := l.Holding(l.Logs(), `{"ts":"2026-02-01T10:00:00Z","tool":"exec","sender":7,"erased":true}`); len(got) != 1 {
		t.Error("the adopted line lost who did what")
	}
	before := len(l.Records())
	if e, err = l.Erase(managetest.BySecret); err != nil || !e.Empty() || len(l.Records()) != before {
		t.Errorf("a second run changed something: %+v, %v", e, err)
	}
}

func TestEraseReachesBrokenLines(t *testing.T) {
	l := managetest.New(t)
	l.Put("audit.jsonl", strings.Repeat("x", record.MaxLine+9)+"\n\n"+`{"args":"`+managetest.Secret+"\n"+`{"args":"innocent"}`)
	l.Exec("login " + managetest.Secret)
	l.Tear("login "+managetest.Secret+" again", 4) // not yet recovered
	l.Check(l.Erase(managetest.BySecret))
	l.WantGone(t, managetest.Secret)
	if l.WantSound(t, "erased"); len(l.Holding(l.Logs(), "innocent")) != 1 {
		t.Error("the wrong line went")
	}
}

func TestEraseReachesATornLineAlone(t *testing.T) {
	for _, lost := range []int{2, 4} {
		l := managetest.New(t)
		l.Exec("innocent")
		l.Tear("login "+managetest.Secret+" again", lost)
		if e, err := l.Erase(managetest.BySecret); err != nil || e.Torn != 1 || e.Records+e.Damaged > 0 {
			t.Errorf("%+v, %v", e, err)
		}
		l.WantGone(t, managetest.Secret)
		l.WantSound(t, "erased")
	}
}

func TestEraseFollowsALink(t *testing.T) {
	l := managetest.Leaky(t)
	moved := filepath.Join(l.State, "elsewhere")
	l.Must(os.Rename(l.Path(managetest.Day2+".gz"), moved))
	l.Must(os.Symlink(moved, l.Path(managetest.Day2+".gz")))
	l.Check(l.Erase(managetest.BySecret))
	l.WantGone(t, managetest.Secret)
	l.WantSound(t, "erased")
}

func TestEraseSaysWhatStays(t *testing.T) {
	l := managetest.New(t)
	l.Add(record.Envelope{Event: record.Command, Action: managetest.Secret}, record.Content{Text: "/" + managetest.Secret})
	l.Exec("login " + managetest.Secret)
	l.Put("audit.jsonl.bak", managetest.Secret)
	if e, err := l.Erase(managetest.BySecret); err != nil || e.Records != 2 || e.Bare != 1 || len(e.Strays) != 1 {
		t.Errorf("%+v, %v", e, err)
	}
}

func TestEraseManyScatteredRecords(t *testing.T) {
	l := managetest.New(t)
	l.Must(l.Writer.Update(func(tx *store.Tx) (err error) {
		for i := range 600 {
			content, _ := (&record.Content{Text: []string{managetest.Secret, "innocent"}[i%2]}).Encode(nil)
			err = errors.Join(err, tx.Append(&record.Envelope{Event: record.UserMessage}, content))
		}
		return err
	}))
	l.Check(l.Erase(managetest.BySecret))
	l.WantGone(t, managetest.Secret)
	if r := l.WantSound(t, "erased"); r.Erased != 300 || r.Shown != 300 || r.Records < 603 {
		t.Errorf("%d erased and %d left of %d", r.Erased, r.Shown, r.Records)
	}
}

func TestEraseEncrypted(t *testing.T) {
	l := managetest.New(t)
	identity, err := age.GenerateX25519Identity()
	l.Must(err)
	l.Config.EncryptTo = config.List[config.Recipient]{{Recipient: identity.Recipient()}}
	l.Writer.Encode = func(c *record.Content) ([]byte, error) { return c.Encode(l.Config.Recipients()) }
	l.Exec("login " + managetest.Secret)
	l.Exec("innocent")
	filter, err := jq.Compile(managetest.BySecret)
	l.Must(err)
	l.Must(l.Amend(func(editor *amend.Editor) error {
		e, err := erase.NewPlan(t.Context(), editor, store.Source{Identities: []age.Identity{identity}}, filter, "test")
		l.Must(err)
		return e.Apply(t.Context())
	}))
	if r := l.WantSound(t, "erased"); r.Erased != 1 || r.Encrypted != 1 || !r.Struck.Has(1) {
		t.Errorf("%+v", r)
	}
	l.WantGone(t, "innocent") // nothing was written back in the clear
}

func TestEraseWaitsForGzip(t *testing.T) {
	l := managetest.Leaky(t)
	l.Edit(l.Path(managetest.Day3+".gz"), func(b []byte) []byte { return b[:len(b)/2] })
	if _, err := l.Erase(managetest.BySecret); err == nil || !strings.Contains(err.Error(), "wait for gzip") {
		t.Fatal(err)
	}
	l.Must(os.Remove(l.Path(managetest.Day3 + ".gz")))
	l.Check(l.Erase(managetest.BySecret))
	l.WantGone(t, managetest.Secret)
}

// A record is appended, or a day rotated, just as erase has copied the current file.
func TestWritersGoOnDuringErase(t *testing.T) {
	for _, rotate := range []bool{false, true} {
		l := managetest.Leaky(t)
		var once sync.Once
		var seq int64
		managetest.SetFault(t, func(op, path string) error {
			if op == "sync" && filepath.Base(path) == ".audit.jsonl.new" {
				once.Do(func() {
					if rotate {
						l.NextDay()
					}
					seq = l.Exec("meanwhile") // hangs if erase holds the lock
				})
			}
			return nil
		})
		l.Check(l.Erase(managetest.BySecret))
		last := l.Exec("afterwards")
		l.WantGone(t, managetest.Secret)
		if r := l.WantSound(t, "erased"); !r.Intact.Has(seq) || r.LastSeq != last {
			t.Errorf("record %d or %d is lost", seq, last)
		}
	}
}
