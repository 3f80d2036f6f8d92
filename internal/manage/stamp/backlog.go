package stamp

import (
	"fmt"
	"math"
	"strings"
	"time"

	"audit-logger/internal/config"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
	"audit-logger/internal/plain"
)

// Promise is the longest that a record should wait for its stamp.
const Promise = 10 * time.Minute

// Backlog is what waits for a stamp, by the log's own account: no token is checked.
// A record that keeps a token never waits, or stamping would not end.
type Backlog struct {
	// StampedSeq is the head of the last token, or 0. StampedAt is the authority's time for it, as a "ts".
	StampedSeq int64
	StampedAt  string
	// Records wait, from FirstSeq on. Oldest is the earliest time among them.
	Records  int64
	FirstSeq int64
	Oldest   time.Time
}

// ReadBacklog reads the log backwards, as far as its last stamped record.
func ReadBacklog(home store.Home) (Backlog, error) { return readBacklog(home, math.MaxInt64) }

// hasBacklog reads no more than it takes to tell.
func hasBacklog(home store.Home) bool {
	b, _ := readBacklog(home, 1) // what cannot be read cannot be stamped
	return b.Records > 0
}

func readBacklog(home store.Home, limit int64) (b Backlog, err error) {
	err = store.Source{Dir: home.Logs()}.Backward(nil, func(r *record.Record) error {
		switch {
		case !r.Sealed:
		case r.Seq <= b.StampedSeq || b.Records == limit:
			return store.ErrStop
		case r.Event != record.Stamp:
			b.wait(r)
		case r.Int("head_seq") > b.StampedSeq:
			b.StampedSeq, b.StampedAt = r.Int("head_seq"), strings.Clone(r.Str("time"))
		}
		return nil
	})
	return b, err
}

func (b *Backlog) wait(r *record.Record) {
	if at := r.Time(); b.Records == 0 || at.Before(b.Oldest) {
		b.Oldest = at
	}
	b.Records++
	b.FirstSeq = r.Seq
}

// Overdue says in one line that records have waited longer than promised, or returns "".
func (b Backlog) Overdue(now time.Time) string {
	if b.Records == 0 || now.Sub(b.Oldest) <= Promise {
		return ""
	}
	return fmt.Sprintf("time-stamping is behind by %s: nothing is stamped from record %d on, of %s",
		plain.Count(b.Records, "record"), b.FirstSeq, record.Timestamp(b.Oldest))
}

// Behind says in one line that stamping is behind. It returns "" if it is not, or if no authority is set.
func Behind(paths config.Paths, cfg *config.Config, now time.Time) (string, error) {
	if cfg.Timestamp.URL == "" {
		return "", cfg.Fault(config.TimestampSection)
	}
	b, err := ReadBacklog(paths.Home)
	return b.Overdue(now), err
}
