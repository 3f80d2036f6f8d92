package export_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"audit-logger/internal/host/hosttest"
	"audit-logger/internal/jq"
	"audit-logger/internal/log/keys"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
	"audit-logger/internal/log/verify"
	"audit-logger/internal/manage/export"
	"audit-logger/internal/manage/managetest"
)

// history returns six days of March, each with a shown and a private call and a
// rotation, and the first key. Day 5 ends with a late record of day 4.
func history(t *testing.T) (*managetest.Log, []keys.Public) {
	l := managetest.New(t)
	l.Put("audit-old.jsonl", `{"ts":"2026-02-01T00:00:00Z","args":"private"}`+"\n")
	var first []keys.Public
	for day := 1; day <= 6; day++ {
		l.Exec("shown")
		l.Exec("private")
		if day == 1 {
			first = []keys.Public{{Key: l.Verify(verify.Options{}).Keys[0].Public.Key}}
		}
		if l.Must(l.Rotate()); day == 5 {
			l.Add(record.Envelope{Event: record.UserMessage, TS: "2026-03-04T23:59:59.000Z"}, record.Content{Text: "late"})
		}
		l.NextDay()
	}
	return l, first
}

func write(t *testing.T, l *managetest.Log, since, until int, text string) (string, *export.Result, error) {
	filter, err := jq.Compile(text)
	l.Must(err)
	march := func(day int) time.Time { return time.Date(2026, 3, day, 0, 0, 0, 0, time.UTC) }
	dir := filepath.Join(t.TempDir(), "out")
	source := store.Source{Dir: l.Logs(), Since: march(since), Until: march(until)}
	o := export.Options{Content: filter, Model: hosttest.Model(l.Paths)}
	result, err := export.Write(t.Context(), dir, verify.Options{State: l.Home, Source: source}, o)
	return dir, result, err
}

func audit(t *testing.T, dir string, trusted []keys.Public, partial bool) *verify.Report {
	r, err := verify.Run(t.Context(), verify.Options{Source: store.Source{Paths: []string{dir}}, Keys: trusted, Partial: partial})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestAuditorNeedsOnlyTheFirstKey(t *testing.T) {
	l, first := history(t)
	l.Check(l.Erase(".seq == 11")) // shown, on day 4: the erase record is outside the export
	for _, c := range []struct {
		since, until, keepDays       int
		first, last, shown, withheld int64
	}{
		{1, 2, 90, 1, 4, 1, 1},
		{3, 4, 90, 8, 10, 1, 1},
		{4, 5, 90, 11, 17, 1, 4}, // day 5's envelopes lie between, and their content is out of bounds
		{6, 7, 2, 18, 20, 1, 1},  // after a prune of the first rotations
	} {
		if c.keepDays < 90 {
			l.Check(l.Prune(c.keepDays))
		}
		dir, result, err := write(t, l, c.since, c.until, `.params.command == "shown" or .text == "late"`)
		l.Must(err)
		r := audit(t, dir, first, true)
		if !r.OK || r.FirstSeq != c.first || r.LastSeq != c.last || r.OwnHead != c.last || r.Shown != c.shown || r.Withheld != c.withheld {
			t.Errorf("%+v: %s, %d to %d, %d shown, %d withheld", c, r.Summary(), r.FirstSeq, r.LastSeq, r.Shown, r.Withheld)
		}
		if len(result.Trust) != 1 || result.Trust[0] != first[0].Fingerprint() {
			t.Errorf("%+v: the auditor is told to trust %v", c, result.Trust)
		}
		if leaks := append(l.Holding(dir, `"private"`), l.Holding(dir, "PRIVATE")...); len(leaks) > 0 {
			t.Errorf("%+v: %v hold too much", c, leaks)
		}
		if audit(t, dir, first, false).OK || audit(t, dir, nil, true).OK {
			t.Errorf("%+v passes as a whole log, or on its own keys", c)
		}
	}
}

func TestCutExportFails(t *testing.T) {
	l, first := history(t)
	dir, _, err := write(t, l, 2, 4, "true")
	l.Must(err)
	l.Must(os.Remove(filepath.Join(dir, "audit-2026-03-03.jsonl")))
	if r := audit(t, dir, first, true); r.OK || r.Problems[0].Kind != verify.BadHead {
		t.Error(r.Summary())
	}
}

func TestWithholdingCannotHideDamage(t *testing.T) {
	l, _ := history(t)
	l.Edit(l.Path("audit-2026-03-02.jsonl"), func(b []byte) []byte { return []byte(strings.Replace(string(b), "private", "altered", 1)) })
	dir, _, err := write(t, l, 2, 3, "false")
	if left, _ := os.ReadDir(filepath.Dir(dir)); !errors.As(err, new(*export.DamageError)) || len(left) > 0 {
		t.Errorf("%v, and %v was left", err, left)
	}
	if _, _, err := write(t, l, 6, 7, "false"); err != nil {
		t.Errorf("sound days after it: %v", err)
	}
	if _, result, err := write(t, l, 1, 2, "false"); err != nil || result.LaterDamage == "" {
		t.Errorf("sound days before it: %+v, %v", result, err)
	}
	l.Must(os.Remove(l.Path("audit-2026-03-02.jsonl")))
	if _, _, err := write(t, l, 1, 3, "false"); !errors.As(err, new(*export.DamageError)) {
		t.Errorf("without the range's last day: %v", err)
	}
}
