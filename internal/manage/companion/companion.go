// Package companion runs the work that goes on beside the recorder, such as shipping and time-stamping, in one
// process. So none of it can slow recording, and one duty's trouble does not stop another.
package companion

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// Duty works until ctx ends, and then briefly finishes what is left: it may be called after that, for just that.
// It returns nil, at once or later, when the config does not ask for it.
// To add one, list it in cli's duties, and name its setting in [config.Config.NeedsCompanion].
type Duty func(ctx context.Context) error

// longestPause bounds, in paces, the wait before a duty that failed is tried again.
const longestPause = 60

// Run keeps the duties going, until ctx ends or none is wanted. Each pace it asks those that were not.
func Run(ctx context.Context, pace time.Duration, note func(format string, args ...any), duties ...Duty) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var wanted atomic.Int64
	wanted.Store(int64(len(duties)))
	var all sync.WaitGroup
	for _, duty := range duties {
		all.Go(func() {
			k := keeper{duty: duty, pace: pace, note: note}
			for k.work(ctx) {
				if wanted.Add(-1) == 0 {
					cancel()
				}
				pause(ctx, pace)
				if ctx.Err() != nil {
					return
				}
				wanted.Add(1)
			}
		})
	}
	all.Wait()
}

// keeper looks after one duty.
type keeper struct {
	duty Duty
	pace time.Duration
	note func(format string, args ...any)
}

// work runs the duty, again after each failure. It reports whether that ended because it is not wanted.
func (k keeper) work(ctx context.Context) (unwanted bool) {
	noted := ""
	for paces := 1; ; paces = min(2*paces, longestPause) {
		err := k.duty(ctx)
		if err == nil {
			return ctx.Err() == nil
		}
		if err.Error() != noted {
			noted = err.Error()
			k.note("%s", noted)
		}
		if ctx.Err() != nil {
			return false
		}
		pause(ctx, time.Duration(paces)*k.pace)
	}
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
