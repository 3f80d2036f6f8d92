package companion

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestOneDutyDoesNotStopAnother(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		var notes []string
		var tries, steadyRuns int
		var tookUp time.Duration
		failing := func(context.Context) error {
			if time.Since(start) > 5*time.Minute {
				return nil
			}
			tries++
			return errors.New("down")
		}
		steady := func(ctx context.Context) error {
			if time.Since(start) == 0 {
				steadyRuns++
				pause(ctx, 10*time.Minute)
			}
			return nil
		}
		setLater := func(context.Context) error {
			if tookUp == 0 && time.Since(start) >= time.Minute {
				tookUp = time.Since(start)
			}
			return nil
		}
		note := func(format string, args ...any) { notes = append(notes, fmt.Sprintf(format, args...)) }
		Run(t.Context(), time.Second, note, failing, steady, setLater)
		lived := time.Since(start)
		if lived < 10*time.Minute || lived > 11*time.Minute || tookUp != time.Minute || steadyRuns != 1 {
			t.Errorf("it ran for %v, and took up a new duty after %v", lived, tookUp)
		}
		if tries != 10 || !slices.Equal(notes, []string{"down"}) {
			t.Errorf("%d tries, and the notes %q", tries, notes)
		}
	})
}
