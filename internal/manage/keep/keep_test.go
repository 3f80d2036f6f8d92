package keep_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"filippo.io/age"

	"audit-logger/internal/config"
	"audit-logger/internal/jq"
	"audit-logger/internal/log/disk"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
	"audit-logger/internal/log/verify"
	"audit-logger/internal/manage/keep"
	"audit-logger/internal/manage/keep/keeptest"
	"audit-logger/internal/view/transcript"
)

const (
	secret   = "hunter2"
	bySecret = `tostring | contains("` + secret + `")`
	day1     = "audit-2026-03-01.jsonl"
	day2     = "audit-2026-03-02.jsonl"
	day3     = "audit-2026-03-03.jsonl"
	older    = "audit-legacy-2026-02-01.jsonl"
)

// leaky returns four days with the secret in each place that it can be: an adopted
// file, a plain day, a gzipped day, a day with a twin, a torn line, today, and a transcript.
func leaky(t testing.TB) *keeptest.Log {
	l := keeptest.New(t)
	l.Put("audit-2026-02-01.jsonl", "\ufeff"+`{"ts":"2026-02-01T10:00:00Z","tool":"exec","sender":7,"result":"hunter2","args":["hunter2"]}`+"\r\n"+
		`{"ts":"2026-02-01T10:00:01Z","tool":"read","args":"innocent"}`+"\n")
	for day := range 4 {
		l.Exec("echo innocent")
		if l.Exec("login " + secret); day < 3 {
			l.NextDay()
		}
	}
	l.Zip(day2, false)
	l.Zip(day3, true)
	l.Tear("login "+secret+" again", 4)
	l.Config.Transcript.Dir = filepath.Join(l.State, "talk")
	say(l, "my password is "+secret)
	return l
}

// say records a message and its reply, and puts them in the live transcript.
func say(l *keeptest.Log, text string) {
	e := record.Envelope{Event: record.UserMessage, Session: "agent:main:main", Sender: "1"}
	e.Parent = l.Add(e, record.Content{Text: text})
	e.Event = record.AssistantResponse
	e.Seq = l.Add(e, record.Content{Text: "noted"})
	l.Must(l.Writer.Update(func(tx *store.Tx) error {
		return transcript.Live(transcript.Settings{Paths: l.Paths, Config: &l.Config}, tx.Log(), []*record.Envelope{&e})
	}))
}

func wantSound(t *testing.T, l *keeptest.Log, when string) *verify.Report {
	t.Helper()
	r := l.Verify(verify.Options{AllSignatures: true})
	if !r.OK {
		t.Fatalf("%s: %v", when, r.Problems)
	}
	return r
}

func wantGone(t *testing.T, l *keeptest.Log, text string) {
	t.Helper()
	if paths := l.Holding(l.State, text); len(paths) > 0 {
		t.Fatalf("%q is still in %v", text, paths)
	}
}

func TestEraseLeavesNoCopy(t *testing.T) {
	l := leaky(t)
	l.Put(".audit.jsonl.new", "a draft with "+secret)
	if got := l.Holding(l.State, secret); len(got) != 8 {
		t.Fatalf("the secret is in %v", got)
	}
	// This filter cannot match the quote of the torn line.
	e, err := l.Erase(`[.params.command, .args[0]?, (select(.event == "user_message") | .text)] | any(. // "" | contains("hunter2"))`)
	l.Must(err)
	if e.Records != 5 || e.Torn != 1 || e.OlderLines != 1 || len(e.Transcripts.Files) != 1 {
		t.Errorf("%+v", e)
	}
	wantGone(t, l, secret)
	if r := wantSound(t, l, "erased"); r.Erased != 6 || r.Lingering.Len() > 0 {
		t.Errorf("%+v", r)
	}
	if got := l.Holding(l.Logs(), "innocent"); len(got) != 6 {
		t.Errorf("other content is only in %v", got)
	}
	if got := l.Holding(l.Logs(), `{"ts":"2026-02-01T10:00:00Z","tool":"exec","sender":7,"erased":true}`); len(got) != 1 {
		t.Error("the adopted line lost who did what")
	}
	before := len(l.Records())
	if e, err = l.Erase(bySecret); err != nil || !e.Empty() || len(l.Records()) != before {
		t.Errorf("a second run changed something: %+v, %v", e, err)
	}
}

func TestEraseReachesBrokenLines(t *testing.T) {
	l := keeptest.New(t)
	l.Put("audit.jsonl", strings.Repeat("x", record.MaxLine+9)+"\n\n"+`{"args":"`+secret+"\n"+`{"args":"innocent"}`)
	l.Exec("login " + secret)
	l.Tear("login "+secret+" again", 4) // not yet recovered
	l.Check(l.Erase(bySecret))
	wantGone(t, l, secret)
	if wantSound(t, l, "erased"); len(l.Holding(l.Logs(), "innocent")) != 1 {
		t.Error("the wrong line went")
	}
}

func TestEraseReachesATornLineAlone(t *testing.T) {
	for _, lost := range []int{2, 4} {
		l := keeptest.New(t)
		l.Exec("innocent")
		l.Tear("login "+secret+" again", lost)
		if e, err := l.Erase(bySecret); err != nil || e.Torn != 1 || e.Records+e.Damaged > 0 {
			t.Errorf("%+v, %v", e, err)
		}
		wantGone(t, l, secret)
		wantSound(t, l, "erased")
	}
}

func TestEraseFollowsALink(t *testing.T) {
	l := leaky(t)
	moved := filepath.Join(l.State, "elsewhere")
	l.Must(os.Rename(l.Path(day2+".gz"), moved))
	l.Must(os.Symlink(moved, l.Path(day2+".gz")))
	l.Check(l.Erase(bySecret))
	wantGone(t, l, secret)
	wantSound(t, l, "erased")
}

func TestEraseSaysWhatStays(t *testing.T) {
	l := keeptest.New(t)
	l.Add(record.Envelope{Event: record.Command, Action: secret}, record.Content{Text: "/" + secret})
	l.Exec("login " + secret)
	l.Put("audit.jsonl.bak", secret)
	if e, err := l.Erase(bySecret); err != nil || e.Records != 2 || e.Bare != 1 || len(e.Strays) != 1 {
		t.Errorf("%+v, %v", e, err)
	}
}

func TestEraseManyScatteredRecords(t *testing.T) {
	l := keeptest.New(t)
	l.Must(l.Writer.Update(func(tx *store.Tx) (err error) {
		for i := range 600 {
			content, _ := (&record.Content{Text: []string{secret, "innocent"}[i%2]}).Encode(nil)
			err = errors.Join(err, tx.Append(&record.Envelope{Event: record.UserMessage}, content))
		}
		return err
	}))
	l.Check(l.Erase(bySecret))
	wantGone(t, l, secret)
	if r := wantSound(t, l, "erased"); r.Erased != 300 || r.Shown != 300 || r.Records < 603 {
		t.Errorf("%d erased and %d left of %d", r.Erased, r.Shown, r.Records)
	}
}

func TestEraseEncrypted(t *testing.T) {
	l := keeptest.New(t)
	identity, err := age.GenerateX25519Identity()
	l.Must(err)
	l.Config.EncryptTo = config.List[config.Recipient]{{Recipient: identity.Recipient()}}
	l.Writer.Encode = func(c *record.Content) ([]byte, error) { return c.Encode(l.Config.Recipients()) }
	l.Exec("login " + secret)
	l.Exec("innocent")
	filter, err := jq.Compile(bySecret)
	l.Must(err)
	l.Must(l.Keep(func(k *keep.Keeper) error {
		e, err := k.PlanErase(t.Context(), store.Source{Identities: []age.Identity{identity}}, filter, "test")
		l.Must(err)
		return e.Apply(t.Context())
	}))
	if r := wantSound(t, l, "erased"); r.Erased != 1 || r.Encrypted != 1 || !r.Struck.Has(1) {
		t.Errorf("%+v", r)
	}
	wantGone(t, l, "innocent") // nothing was written back in the clear
}

func TestEraseWaitsForGzip(t *testing.T) {
	l := leaky(t)
	l.Edit(l.Path(day3+".gz"), func(b []byte) []byte { return b[:len(b)/2] })
	if _, err := l.Erase(bySecret); err == nil || !strings.Contains(err.Error(), "wait for gzip") {
		t.Fatal(err)
	}
	l.Must(os.Remove(l.Path(day3 + ".gz")))
	l.Check(l.Erase(bySecret))
	wantGone(t, l, secret)
}

// A record is appended, or a day rotated, just as erase has copied the current file.
func TestWritersGoOnDuringErase(t *testing.T) {
	for _, rotate := range []bool{false, true} {
		l := leaky(t)
		var once sync.Once
		var seq int64
		setFault(t, func(op, path string) error {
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
		l.Check(l.Erase(bySecret))
		last := l.Exec("afterwards")
		wantGone(t, l, secret)
		if r := wantSound(t, l, "erased"); !r.Intact.Has(seq) || r.LastSeq != last {
			t.Errorf("record %d or %d is lost", seq, last)
		}
	}
}

func setFault(t *testing.T, fault func(op, path string) error) {
	disk.Fault = fault
	t.Cleanup(func() { disk.Fault = nil })
}

func TestDamageIsNeverCovered(t *testing.T) {
	edit := func(name, old, text string) func(*keeptest.Log) {
		return func(l *keeptest.Log) {
			l.Edit(l.Path(name), func(b []byte) []byte { return []byte(strings.Replace(string(b), old, text, 1)) })
		}
	}
	remove := func(name string) func(*keeptest.Log) {
		return func(l *keeptest.Log) { l.Must(os.Remove(l.Path(name))) }
	}
	base := leaky(t)
	for name, damage := range map[string]func(*keeptest.Log){
		"content edited":       edit(day1, "login", "logon"),
		"envelope edited":      edit(day1, `"exec"`, `"read"`),
		"later day edited":     edit(day3, "login", "logon"),
		"adopted file edited":  edit(older, "read", "exec"),
		"adopted file deleted": remove(older),
		"oldest day deleted":   remove(day1),
		"middle day deleted":   remove(day2 + ".gz"),
		"newest day deleted":   remove(store.CurrentName),
		"file planted":         func(l *keeptest.Log) { l.Put("audit-2026-01-01.jsonl", `{"text":"hunter2"}`+"\n") },
		"adopted file planted": func(l *keeptest.Log) { l.Put("audit-legacy-x.jsonl", `{"text":"hunter2"}`+"\n") },
		"content stripped": func(l *keeptest.Log) {
			l.Edit(l.Path(day1), func(b []byte) []byte {
				return append(b[:strings.LastIndex(string(b), `,"salt"`)], "}\n"...)
			})
		},
	} {
		l := base.Copy(t)
		l.Must(os.RemoveAll(filepath.Join(l.Own(), "transcript-ledger"))) // it names the original's files
		damage(l)
		before := l.Verify(verify.Options{})
		_, eraseErr := l.Erase("true")
		_, pruneErr := l.Prune(0)
		l.Config.Retention.Duration = time.Hour
		_, retainErr := keep.Retain(t.Context(), l.OwnWriter(), &l.Config)
		for _, err := range []error{eraseErr, pruneErr, retainErr} {
			if !errors.As(err, new(*keep.DamageError)) {
				t.Errorf("%s: %v", name, err)
			}
		}
		if after := l.Verify(verify.Options{}); after.Summary() != before.Summary() || after.Records != before.Records {
			t.Errorf("%s: a refusal changed the log", name)
		}

		l.LeaveDamage = true
		l.Check(l.Erase("true"))
		l.Check(l.Prune(0))
		if after := l.Verify(verify.Options{}); after.OK || after.Struck.Len()+after.Pruned == 0 && after.Erased == 0 {
			t.Errorf("%s, worked around: %s", name, after.Summary())
		}

		// Damage goes only with an admission, which outlives the prune that made it. An adopted file without a pin stays.
		l.LeaveDamage, l.AdmitDamage = false, true
		for range 2 {
			l.NextDay()
			l.Exec("sound")
			l.NextDay()
			l.Check(l.Prune(0))
			if after := l.Verify(verify.Options{}); name != "adopted file planted" && name != "oldest day deleted" && (!after.OK || after.PrunedDamaged == 0) {
				t.Errorf("%s, admitted: %s, with %d damaged files", name, after.Summary(), after.PrunedDamaged)
			}
		}
	}
}

func TestPrune(t *testing.T) {
	l := leaky(t)
	for _, step := range []struct {
		keepDays, files int
		first           int64
	}{{40, 0, 1}, {10, 1, 1}, {3, 0, 1}, {2, 1, 4}, {0, 2, 8}} {
		p, err := l.Prune(step.keepDays)
		l.Must(err)
		if r := wantSound(t, l, "pruned"); len(p.Files) != step.files || r.FirstSeq != step.first || r.Pruned != step.first-1 {
			t.Errorf("keeping %d days deleted %v, and the log starts at %d", step.keepDays, p.Files, r.FirstSeq)
		}
	}
	if left, _ := filepath.Glob(l.Path("audit-*")); len(left) > 0 {
		t.Errorf("%v are left", left)
	}
	// An idle log's current file is an old day too, and takes its transcript with it.
	l.NextDay()
	l.Check(l.Prune(0))
	wantGone(t, l, secret)
	if r := wantSound(t, l, "pruned"); r.Records != 1 {
		t.Error(r.Summary())
	}
}

func TestPruneBesideDamageDeletesWhatItListed(t *testing.T) {
	base := leaky(t)
	base.Must(os.RemoveAll(filepath.Join(base.Own(), "transcript-ledger"))) // it names the original's files
	for name, damage := range map[string]func(*keeptest.Log) error{
		"next day deleted":  func(l *keeptest.Log) error { return os.Remove(l.Path(day2 + ".gz")) },
		"next day repeated": func(l *keeptest.Log) error { return os.Link(l.Path(day2+".gz"), l.Path("audit-2026-03-02.1.jsonl.gz")) },
	} {
		l := base.Copy(t)
		l.Must(damage(l))
		l.LeaveDamage = true
		before, _ := filepath.Glob(l.Path("audit-*"))
		p, err := l.Prune(2)
		after, _ := filepath.Glob(l.Path("audit-*"))
		if want := slices.DeleteFunc(before, func(path string) bool { return slices.Contains(p.Files, path) }); err != nil || p.Empty() || !slices.Equal(after, want) {
			t.Errorf("%s: %v are left, want %v: %v", name, after, want, err)
		}
	}
}

func TestRetentionOutlivesALostKey(t *testing.T) {
	l := leaky(t)
	lost := l.Verify(verify.Options{}).Keys[0].Fingerprint
	l.Must(os.Remove(l.Writer.Keys.PrivatePath(lost)))
	l.Config.Retention.Duration = 24 * time.Hour
	for range 5 {
		l.Exec("later")
		l.Check(keep.Retain(t.Context(), l.OwnWriter(), &l.Config))
		if l.NextDay(); l.Verify(verify.Options{}).OK {
			t.Fatal("retention hid the lost key")
		}
	}
	wantGone(t, l, secret)
	l.Must(os.Remove(l.Writer.Keys.PublicPath(lost)))
	if r := wantSound(t, l, "without the first key"); r.PrunedDamaged != 1 {
		t.Errorf("%+v", r)
	}
}

func TestAdoptedFileWithoutTimesGoesWithItsPin(t *testing.T) {
	l := keeptest.New(t)
	l.Put("audit-old.jsonl", `{"args":"`+secret+`"}`+"\n"+`{"args":"other"}`+"\n")
	l.Exec("a")
	l.NextDay()
	l.Check(l.Erase(`.args == "other"`)) // pinned again, on a day that stays
	if p, err := l.Prune(1); err != nil || !p.Empty() {
		t.Fatalf("%+v, %v", p, err)
	}
	l.Check(l.Prune(0))
	wantGone(t, l, secret)
	wantSound(t, l, "pruned")
}

func TestRetain(t *testing.T) {
	l := leaky(t)
	retain := func() string {
		p, err := keep.Retain(t.Context(), l.OwnWriter(), &l.Config)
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
	l.Must(l.Keep(func(*keep.Keeper) error { check("nothing to do"); return nil }))
	check("3 ")
	check("nothing to do")
	wantSound(t, l, "retained")
}
