package verify_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"audit-logger/internal/log/keys"
	"audit-logger/internal/log/store"
	"audit-logger/internal/log/verify"
	"audit-logger/internal/manage/amend"
	"audit-logger/internal/manage/repair"
)

// beyondRepair are the cases that a repair must leave failing, because only the key's holder
// could have caused them, the keys are in doubt, or the auditor holds a head that is gone.
var beyondRepair = []string{
	"content overrules the envelope", "two objects in a line", "name twice in the envelope",
	"event hidden by an escape", "rotation to a key with another name", "retired key signs",

	"signed again by another key", "only the later key trusted", "key lost", "pruned rotation forged",
	"end cut with its rotation",

	"end and own head cut", "rewritten with the key", "head pruned", "head in a repaired hole",
	"head cut off and repaired", "head across a repaired hole",
}

// Each case is repaired at once, and also after more records have been written.
func TestEachCaseIsRepaired(t *testing.T) {
	base := newScene(t)
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			damaged := base.copy(t)
			c.change(damaged)
			for _, writes := range []int{0, 2} {
				s := damaged.copy(t)
				more(s, writes)
				before := s.Verify(s.options())
				_, err := s.Repair()
				after := s.Verify(s.options())
				if after.OK == slices.Contains(beyondRepair, c.name) || after.OK && err != nil && !before.OK {
					t.Fatalf("after %d more days: %v: %s", writes, err, after.Summary())
				}
				if !after.OK || err != nil {
					continue
				}
				for seq := range before.Intact.All() {
					if !after.Intact.Has(seq) && !after.Struck.Has(seq) && c.name != "repair replayed" {
						t.Errorf("record %d was lost", seq)
					}
				}
				if p, err := s.Repair(); err != nil || !p.Empty() {
					t.Errorf("a second repair: %+v, %v", p, err)
				}
			}
		})
	}
}

// Whoever lacks the key can still run repair, with a key of their own in its place.
func TestRepairNeedsTheKey(t *testing.T) {
	for name, steal := range map[string]func(*scene){
		"private half deleted": func(s *scene) { s.Must(os.Remove(s.Writer.Keys.PrivatePath(s.key.Fingerprint))) },
		"folder deleted":       func(s *scene) { s.Must(os.RemoveAll(s.Keys())) },
	} {
		for _, writes := range []int{0, 1} {
			s := newScene(t)
			s.remove(day2)
			steal(s)
			s.Restart()
			more(s, writes)
			if _, err := s.Repair(); !errors.As(err, new(*repair.Refusal)) {
				t.Errorf("%s: %v", name, err)
			}

			// A program of their own does not refuse.
			all, _ := keys.Gather(nil, []string{s.Keys()})
			damage := s.Verify(verify.Options{Keys: append(all, s.trusted...)}).Unaccounted
			s.Must(s.Writer.Update(func(tx *store.Tx) error { return amend.AppendAll(tx, damage.Records("forged")) }))
			if len(damage.Breaks) != 1 || s.Verify(s.options()).OK || s.Verify(verify.Options{}).OK {
				t.Errorf("%s: a repair of %v by another key passes", name, damage.Breaks)
			}
		}
	}
}

func TestNoByteCanChangeAfterARepair(t *testing.T) {
	s := newScene(t)
	s.replace(day2, 2, `"exec"`, `"read"`)
	s.replace(day1, 2, `"command":"b"`, `"command":"x"`)
	s.Check(s.Repair())
	paths, err := filepath.Glob(s.Path("audit*"))
	s.Must(err)
	for _, path := range paths {
		honest, err := os.ReadFile(path)
		s.Must(err)
		for i := 0; i < len(honest); i += 37 {
			changed := bytes.Clone(honest)
			changed[i] ^= 1
			s.Must(os.WriteFile(path, changed, 0o600))
			if s.Verify(s.options()).OK {
				t.Fatalf("byte %d of %s can change", i, path)
			}
		}
		s.Must(os.WriteFile(path, honest, 0o600))
	}
	if r := s.Verify(s.options()); !r.OK || len(paths) != 7 || len(r.Accepted) != 5 {
		t.Errorf("%s in %v: %v", r.Summary(), paths, r.Accepted)
	}
}
