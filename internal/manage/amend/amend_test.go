package amend_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"audit-logger/internal/log/store"
	"audit-logger/internal/log/verify"
	"audit-logger/internal/manage/amend"
	"audit-logger/internal/manage/managetest"
	"audit-logger/internal/manage/prune"
)

func TestDamageIsNeverCovered(t *testing.T) {
	edit := func(name, old, text string) func(*managetest.Log) {
		return func(l *managetest.Log) {
			l.Edit(l.Path(name), func(b []byte) []byte { return []byte(strings.Replace(string(b), old, text, 1)) })
		}
	}
	remove := func(name string) func(*managetest.Log) {
		return func(l *managetest.Log) { l.Must(os.Remove(l.Path(name))) }
	}
	base := managetest.Leaky(t)
	for name, damage := range map[string]func(*managetest.Log){
		"content edited":       edit(managetest.Day1, "login", "logon"),
		"envelope edited":      edit(managetest.Day1, `"exec"`, `"read"`),
		"later day edited":     edit(managetest.Day3, "login", "logon"),
		"adopted file edited":  edit(managetest.Older, "read", "exec"),
		"adopted file deleted": remove(managetest.Older),
		"oldest day deleted":   remove(managetest.Day1),
		"middle day deleted":   remove(managetest.Day2 + ".gz"),
		"newest day deleted":   remove(store.CurrentName),
		"file planted":         func(l *managetest.Log) { l.Put("audit-2026-01-01.jsonl", `{"text":"hunter2"}`+"\n") },
		"adopted file planted": func(l *managetest.Log) { l.Put("audit-legacy-x.jsonl", `{"text":"hunter2"}`+"\n") },
		"content stripped": func(l *managetest.Log) {
			l.Edit(l.Path(managetest.Day1), func(b []byte) []byte {
				return append(b[:strings.LastIndex(string(b), `,"salt"`)], "}\n"...)
			})
		},
	} {
		l := base.Copy(t)
		l.Must(os.RemoveAll(filepath.Join(l.State, "talk")))
		l.Must(os.RemoveAll(filepath.Join(l.Own(), "transcript-ledger"))) // it names the original's files
		damage(l)
		before := l.Verify(verify.Options{})
		_, eraseErr := l.Erase("true")
		_, pruneErr := l.Prune(0)
		l.Config.Retention.Duration = time.Hour
		_, retainErr := prune.Retain(t.Context(), l.OwnWriter(), &l.Config)
		for _, err := range []error{eraseErr, pruneErr, retainErr} {
			if !errors.As(err, new(*amend.DamageError)) {
				t.Errorf("%s: %v", name, err)
			}
		}
		if after := l.Verify(verify.Options{}); after.Summary() != before.Summary() || after.Records != before.Records {
			t.Errorf("%s: a refusal changed the log", name)
		}

		// The way on is a repair, which says what it accepted.
		l.Check(l.Repair())
		if after := l.WantSound(t, name+", repaired"); !strings.Contains(after.Summary(), "damage that a repair accepted") {
			t.Errorf("%s: %s", name, after.Summary())
		}
		l.Check(l.Erase(managetest.BySecret))
		l.WantGone(t, managetest.Secret)
		l.WantSound(t, name+", erased")
		for range 2 {
			l.NextDay()
			l.Check(l.Prune(1))
			l.WantSound(t, name+", pruned")
		}
		l.WantGone(t, "innocent")
	}
}
