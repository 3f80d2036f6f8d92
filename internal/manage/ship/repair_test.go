package ship

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"audit-logger/internal/config"
	"audit-logger/internal/log/store"
	"audit-logger/internal/manage/amend"
	"audit-logger/internal/manage/repair"
)

func (s *site) repair(elsewhere ...string) {
	writer := store.NewWriter(s.Home, "")
	writer.Now = s.Writer.Now
	editor, err := amend.Open(writer, &config.Config{})
	s.Must(err)
	defer editor.Close()
	plan, err := repair.NewPlan(s.t.Context(), editor, elsewhere, "test")
	s.Must(err)
	s.Must(plan.Apply(s.t.Context()))
}

func TestShippingAcrossARepair(t *testing.T) {
	for _, shippedFirst := range []bool{false, true} {
		r := newReceiver(t)
		s := newSite(t, r.URL, 1)
		for range 2 {
			s.NextDay()
			s.write(1, "later")
		}
		if shippedFirst {
			s.mustShip()
		}
		s.Must(os.Remove(filepath.Join(s.Logs(), "audit-2026-03-02.jsonl")))
		s.repair()
		s.mustShip()
		if s.shipped() != 5 {
			t.Errorf("shipped to %d", s.shipped())
		}
		// The engine's copy of a record counts as a head, which no repair can answer for.
		readBack := strings.Join(r.bodies, "\n")
		if found := s.check(readBack); found.OK == shippedFirst || !found.Logs[0].OK {
			t.Errorf("%s", describe(found))
		}
		if !shippedFirst {
			r.expect(t, 1, 3, 4, 5)
			continue
		}
		saved := filepath.Join(t.TempDir(), "engine.jsonl")
		s.Must(os.WriteFile(saved, []byte(readBack), 0o600))
		s.repair(saved)
		if found := s.check(readBack); !found.OK {
			t.Errorf("with the engine's envelopes put back: %s", describe(found))
		}
	}
}

func TestAFollowerGoesOnAcrossARepair(t *testing.T) {
	r := newReceiver(t)
	s := newSite(t, r.URL, 2)
	stop, wait := s.follow()
	eventually(t, "the first records", func() bool { return len(r.seqs()) == 2 })
	s.Edit(s.Current(), func(b []byte) []byte { return append(b, '\n') })
	s.repair()
	s.write(1, "later")
	eventually(t, "the later ones", func() bool { return slices.Contains(r.seqs(), 4) })
	stop()
	s.Must(wait())
	r.expect(t, 1, 2, 3, 4)
}
