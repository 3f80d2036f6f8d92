package review

import (
	"os"
	"strings"
	"testing"
	"time"

	"audit-logger/internal/judge/rules"
	"audit-logger/internal/log/store"
)

func TestDeletedOldDaysAreFound(t *testing.T) {
	for name, deleted := range map[string][]int{"none": nil, "the oldest": {0, 1}, "one between": {2}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newScene(t)
			s.daily(6, runs("ls"))
			s.since = s.Clock
			s.daily(1, runs("ls"))
			files, err := store.List(s.Logs())
			s.Must(err)
			for _, i := range deleted {
				s.Must(os.Remove(files[i].Path))
			}
			findings := s.review(s.options("")).Findings
			found := len(findings) == 1 && findings[0].Rule == damagedLog.id && strings.Contains(findings[0].Detail, "missing")
			if found != (deleted != nil) || !found && len(findings) > 0 {
				t.Errorf("got %q", brief(findings))
			}
		})
	}
}

func TestSilenceIsFound(t *testing.T) {
	for silence, want := range map[time.Duration]int{30 * time.Hour: 0, 50 * time.Hour: 1} {
		s := newScene(t)
		s.ran("ls", "", 0)
		o := s.options("")
		o.Now = s.Clock.Add(silence)
		o.Source.Since = o.Now.Add(-24 * time.Hour)
		report := s.review(o)
		if len(report.Findings) != want || report.Records != 0 || report.Latest == "" {
			t.Fatalf("after %v: %+v", silence, report)
		}
		if want > 0 && (report.Findings[0].Rule != silentLog.id || report.Worst() != rules.High) {
			t.Errorf("got %q", brief(report.Findings))
		}
		o.Source.Since = s.since
		if wider := s.review(o); len(wider.Findings) != want || wider.Worst() > rules.Medium {
			t.Errorf("with records in the window: %q", brief(wider.Findings))
		}
		o.After = &report.End
		if again := s.review(o).Findings; len(again) > 0 {
			t.Errorf("said again: %q", brief(again))
		}
	}
}
