package review

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func (s *scene) ack(seq int64, always bool) error {
	_, err := Acknowledge(s.t.Context(), s.options(""), s.Writer, Request{Seqs: []int64{seq}, By: "me", Always: always})
	return err
}

// shown returns the record that the open finding of a rule shows, or 0.
func (s *scene) shown(rule string) int64 {
	report, err := Run(s.t.Context(), s.options(""))
	s.Must(err)
	if i := slices.IndexFunc(report.Findings, func(f *Finding) bool { return f.Rule == rule }); i >= 0 {
		return report.Findings[i].Seq
	}
	return 0
}

func guestScene(t *testing.T) *scene {
	s := newScene(t)
	s.start("1002", false)
	return s
}

func TestAnAckClosesOneFindingOfARecord(t *testing.T) {
	s := guestScene(t)
	seq := s.exec(dropper)
	s.Must(s.ack(seq, false))
	if high, medium := s.shown("download-run"), s.shown("non-owner-exec"); high != 0 || medium != seq {
		t.Fatalf("after one, records %d and %d are shown", high, medium)
	}
	s.Must(s.ack(seq, false))
	if left := s.shown("non-owner-exec"); left != 0 {
		t.Errorf("after two, record %d is shown", left)
	}
}

func TestAnAckIsRefusedOnceAWorseOccurrenceHasCome(t *testing.T) {
	s := guestScene(t)
	seen, worse := s.exec("ls"), s.exec("rm build.log")
	if err := s.ack(seen, false); err == nil || !strings.Contains(err.Error(), "is worse than") {
		t.Errorf("got %v", err)
	}
	if got := s.shown("non-owner-exec"); got != worse {
		t.Errorf("record %d is shown, want %d", got, worse)
	}
}

func TestAnAckLeavesAWorseOccurrenceOfEarlierDaysOpen(t *testing.T) {
	s := guestScene(t)
	worse := s.exec("rm build.log")
	s.Clock = s.Clock.Add(72 * time.Hour)
	today := s.Clock
	s.Must(s.ack(s.exec("ls"), false))
	if got := s.shown("non-owner-exec"); got != worse {
		t.Errorf("over all the days, record %d is shown, want %d", got, worse)
	}
	s.since = today
	if got := s.shown("non-owner-exec"); got != 0 {
		t.Errorf("today, record %d is shown", got)
	}
}

func TestAlwaysQuietsTheActionThatWasNamed(t *testing.T) {
	s := guestScene(t)
	s.exec("whoami")
	s.Must(s.ack(s.exec("uptime"), true))
	s.exec("uptime")
	if other := s.exec("whoami"); s.shown("non-owner-exec") != other {
		t.Errorf("record %d is shown, want %d", s.shown("non-owner-exec"), other)
	}
}
