package stamp

import (
	"context"
	"sync/atomic"
	"time"

	"audit-logger/internal/judge"
	"audit-logger/internal/judge/rules"
	"audit-logger/internal/log/record"
)

// watchFindings follows the log, and keeps in latest the "seq" of the last record that showed a high finding.
// Anything from before the promise is overdue in any case.
func (s *Stamper) watchFindings(ctx context.Context, latest *atomic.Int64) error {
	source := s.source()
	source.Since, source.Follow = time.Now().Add(-Promise), true
	// A call is stamped while it runs. Its result adds nothing, unless only that shows the finding.
	weigh := func(c *judge.Case) error {
		if c.Note != nil || c.Severity() < rules.High {
			return nil
		}
		c.Note = true
		seq := c.First.Seq
		if c.Result != nil {
			seq = c.Result.Seq
		}
		latest.Store(max(latest.Load(), seq))
		return nil
	}
	return judge.Walk(ctx, s.Model, judge.Scope{Source: source}, judge.Visitor{
		Began:  weigh,
		Ended:  weigh,
		Record: func(*record.Record, judge.Zone, *judge.Case, any) error { return nil },
	})
}
