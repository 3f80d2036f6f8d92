package ship

import (
	"bytes"
	"context"
	"fmt"
	"iter"

	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
	"audit-logger/internal/log/verify"
)

// eachSealed calls visit with each signed line of a source, which is reused afterwards,
// and reports the others as damaged.
func eachSealed(ctx context.Context, source store.Source, visit func(line []byte, l *record.Line) error) error {
	noWork := func(*store.Chunk) struct{} { return struct{}{} }
	return store.Scan(ctx, source, noWork, func(c *store.Chunk, _ struct{}) error {
		if c.File.Legacy() {
			return nil
		}
		for at, line := range c.Lines() {
			l, err := record.Split(line)
			if err != nil {
				unfinished := c.File.Current() && at+len(line) == len(c.Data)
				if !unfinished && source.Damaged != nil {
					source.Damaged(c.Place(at), err)
				}
				continue
			}
			if err := visit(line, &l); err != nil {
				return err
			}
		}
		return nil
	})
}

// comparison walks the local log beside the engine's records, so that each of
// them is a head without all being held in memory.
type comparison struct {
	next func() (*record.Line, bool)
	stop func()
	err  error

	at                         *record.Line // nil before the first record and after the last
	first                      int64
	matched, differing, absent tally
}

func newComparison(ctx context.Context, local store.Source) *comparison {
	c := &comparison{}
	c.next, c.stop = iter.Pull(func(yield func(*record.Line) bool) {
		c.err = eachSealed(ctx, local, func(_ []byte, l *record.Line) error {
			if !yield(l) {
				return store.ErrStop
			}
			return nil
		})
	})
	if c.at, _ = c.next(); c.at != nil {
		c.first = c.at.Seq
	}
	return c
}

// compare takes the engine's records in rising order.
func (c *comparison) compare(shipped *record.Line) error {
	for c.at != nil && c.at.Seq < shipped.Seq {
		c.at, _ = c.next()
	}
	switch {
	case shipped.Seq < c.first: // whether a prune accounts for it is the verifier's question
	case c.at == nil || c.at.Seq > shipped.Seq:
		c.absent.add(shipped.Seq)
	case bytes.Equal(c.at.Envelope, shipped.Envelope):
		c.matched.add(shipped.Seq)
	default:
		c.differing.add(shipped.Seq)
	}
	return c.err
}

func (c *comparison) close() {
	if c != nil {
		c.stop()
	}
}

// report adds the outcome to the local log's own report.
func (c *comparison) report(local *verify.Report) {
	local.Heads = int(c.matched.count)
	c.absent.fail(local, verify.BadHead, "the engine holds %s, which the local log lacks: it was cut")
	c.differing.fail(local, verify.BadHead,
		"the local log differs from the engine in %s: it was rewritten after it was shipped")
	if local.OK && c.matched.last < local.LastSeq {
		first := max(c.matched.last+1, local.FirstSeq)
		local.Notes = append(local.Notes, fmt.Sprintf("nothing that was read back vouches for %s: "+
			"if the engine lost any, run `audit-logger ship --from %d`",
			tally{first, local.LastSeq, local.LastSeq - first + 1}, first))
	}
}
