package verify

import (
	"time"

	"audit-logger/internal/log/store"
)

// dated is a record, and the time that it claims.
type dated struct {
	seq int64
	ts  time.Time
	at  store.Place
}

// waiting sums up any number of records that have no stamp yet.
type waiting struct {
	count          int64
	seconds        int64 // the sum of their Unix times
	oldest, newest dated
}

func (w *waiting) add(d dated) { w.join(waiting{1, d.ts.Unix(), d, d}) }

func (w *waiting) join(more waiting) {
	if more.count == 0 {
		return
	}
	if w.count == 0 || more.oldest.ts.Before(w.oldest.ts) {
		w.oldest = more.oldest
	}
	if w.count == 0 || more.newest.ts.After(w.newest.ts) {
		w.newest = more.newest
	}
	w.count += more.count
	w.seconds += more.seconds
}
