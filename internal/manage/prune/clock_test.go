package prune_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"audit-logger/internal/config"
	"audit-logger/internal/log/record"
	"audit-logger/internal/manage/managetest"
	"audit-logger/internal/manage/prune"
)

const keptDays = 5

// machine records under a clock that may be wrong, and remembers the real day of each record.
type machine struct {
	*managetest.Log
	t       *testing.T
	start   time.Time
	written map[int64]int
}

func newMachine(t *testing.T) *machine {
	l := managetest.New(t)
	l.Config.Retention.Duration = keptDays * config.Day
	return &machine{l, t, l.Clock, map[int64]int{}}
}

// work records on a real day with the clock off by some days, applies
// retention, and returns the real age in days of the oldest call that is left.
func (m *machine) work(day, off int) (oldest int) {
	m.t.Helper()
	m.Clock = m.start.AddDate(0, 0, day+off)
	m.written[m.Exec("work")] = day
	m.Check(prune.Retain(m.t.Context(), m.OwnWriter(), &m.Config))
	left := map[int64]bool{}
	for _, r := range m.Records() {
		if r.Event == record.ToolCall {
			left[r.Seq], oldest = true, max(oldest, day-m.written[r.Seq])
		}
	}
	for seq, written := range m.written {
		if !left[seq] && day-written <= keptDays {
			m.t.Fatalf("on day %d, with the clock off by %d, record %d of day %d is gone", day, off, seq, written)
		}
	}
	return oldest
}

func TestAClockThatLeapsAheadCostsNothingAndBlocksNothing(t *testing.T) {
	for seed := range uint64(4) {
		random := rand.New(rand.NewPCG(seed, 0))
		m := newMachine(t)
		for day := range 20 {
			if day == 0 && seed == 0 || day > 0 && day < 12 && random.IntN(3) == 0 {
				off := 400 + random.IntN(2000)
				m.work(day, off)
				m.work(day, off)
				m.work(day, off+1)
			}
			if oldest := m.work(day, 0); oldest != min(day, keptDays) {
				t.Fatalf("seed %d: on day %d the oldest record is %d days old", seed, day, oldest)
			}
		}
		m.WantSound(t, "after the leaps")
	}
}

func TestAClockThatFallsBehindCostsNothing(t *testing.T) {
	m := newMachine(t)
	for day := range 4 {
		m.work(day, 0)
	}
	m.work(3, -10_000)
	for day := 3; day < 11; day++ {
		m.work(day, 0)
	}
	if oldest := m.work(11, 0); oldest != keptDays {
		t.Errorf("the oldest record is %d days old", oldest)
	}
}

func TestAMachineThatWasOffPrunesInTheEnd(t *testing.T) {
	for _, every := range []int{1, 30} {
		m := newMachine(t)
		m.work(0, 0)
		for use := range 7 {
			day := 200 + use*every
			if oldest := m.work(day, 0); oldest != day {
				t.Fatalf("the leap was believed after %d days of use", use)
			}
		}
		if oldest := m.work(200+7*every, 0); oldest > 7*every {
			t.Errorf("used every %d days, the oldest record is still %d days old", every, oldest)
		}
	}
}
