package action_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"audit-logger/internal/action"
	"audit-logger/internal/host/hosttest"
	"audit-logger/internal/log/logtest"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

func TestAPausedReadingEqualsANewOne(t *testing.T) {
	for seed, q := range []action.Query{
		{}, {Filter: action.Filter{Tool: "mail__*"}}, {Last: record.Some(3)}, {Last: record.Some(1000)},
		{Last: record.Some(5), Filter: action.Filter{Grep: "OF 1"}},
	} {
		l := logtest.New(t)
		model := hosttest.Model(l.Paths)
		s := &story{random: rand.New(rand.NewPCG(uint64(seed), 0)), want: map[int64]string{}}
		into := func(list *[]string) func(action.Entry) error {
			return func(e action.Entry) error {
				*list = append(*list, fmt.Sprint(e.Record.Seq, " ", brief(e.Action)))
				return nil
			}
		}
		var settled []string
		pausing, rounds := q, 0
		pausing.Pause = func(rest action.Rest) error {
			got, want := slices.Clone(settled), []string(nil)
			l.Must(rest(into(&got)))
			l.Must(model.Read(t.Context(), l.Source(), q, into(&want)))
			if diff := cmp.Diff(want, got); diff != "" {
				t.Fatalf("%+v, round %d: %s", q, rounds, diff)
			}
			if rounds++; rounds == 25 {
				return store.ErrStop
			}
			if s.random.IntN(5) == 0 {
				l.NextDay()
			}
			return l.Writer.Update(func(tx *store.Tx) error {
				s.tx = tx
				for range s.random.IntN(30) {
					s.step()
				}
				return nil
			})
		}
		l.Must(model.Read(t.Context(), l.Source(), pausing, into(&settled)))
		if rounds != 25 {
			t.Errorf("%+v paused %d times", q, rounds)
		}
	}
}

func TestAPausedReadingEndsWhenItsLastLineHasChanged(t *testing.T) {
	for _, q := range []action.Query{{}, {Last: record.Some(3)}} {
		l := logtest.New(t)
		l.Exec("echo kept")
		synced, err := os.ReadFile(l.Current())
		l.Must(err)
		l.Exec("echo taken back")
		q.Pause = func(action.Rest) error {
			if synced == nil {
				return store.ErrStop
			}
			l.Must(os.WriteFile(l.Current(), synced, 0o600))
			synced = nil
			l.Restart()
			l.Exec("echo in its place")
			return nil
		}
		err = hosttest.Model(l.Paths).Read(t.Context(), l.Source(), q, func(action.Entry) error { return nil })
		if !errors.Is(err, action.ErrChanged) {
			t.Errorf("it ended with %v", err)
		}
	}
}
