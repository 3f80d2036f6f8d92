package ship

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
	"audit-logger/internal/plain"
)

const (
	// batchBytes keeps a request under the 1 MiB that proxies such as nginx take by default.
	batchBytes = 512 << 10
	// longLine is where engines start to drop a record without a word: VictoriaLogs does at 2 MB.
	longLine = 256 << 10
)

// Why a pass ends before the log does, for the next one to start afresh.
var (
	errRestart   = errors.New("restart")
	errRewritten = errors.New("rewritten")
)

// pass reads the log from the cursor on, and sends it in batches.
type pass struct {
	*Shipper
	ctx context.Context //nolint:containedctx // it lives for one call of run

	lines     [][]byte
	size      int
	first     int64
	records   int64
	end       place // of the last line that was read
	resuming  bool  // the next line is the first after a pause, in which the log may have been replaced
	lastFlush time.Time
}

// run returns once the log is sent, or with follow once the shipper is told to stop.
func (p *pass) run(follow bool) error {
	last, err := p.source().Last()
	if err != nil {
		return err
	}
	if !p.cursor.within(last) {
		return errRewritten
	}
	p.end, p.resuming = p.cursor.place, true
	source := p.source()
	source.After, source.Follow = p.cursor.Seq, follow
	source.CaughtUp, source.Damaged, source.Progress = p.caughtUp, p.damaged, p.Progress
	if err := eachSealed(p.ctx, source, p.add); err != nil {
		return err
	}
	return p.flush()
}

func (p *pass) add(line []byte, l *record.Line) error {
	if p.resuming && p.end.Seq > 0 {
		// A broken link further on is shipped as it is, or the resent log would start over at it for ever.
		if string(l.Log) != p.end.Log || l.Seq == p.end.Seq+1 && p.end.Hash != "" && string(l.Prev) != p.end.Hash {
			return errRewritten
		}
		if l.Seq > p.end.Seq+1 {
			p.Note("records %d to %d are not in the log, and cannot be shipped", p.end.Seq+1, l.Seq-1)
		}
	}
	if p.size+len(line) > batchBytes || string(l.Log) != p.end.Log {
		if err := p.flush(); err != nil {
			return err
		}
	}
	// A long line goes twice, so that the chain arrives even if its content does not.
	whole := p.client.content && l.Content != nil
	if !whole || len(line) > longLine {
		p.queue(l.Head())
	}
	if whole {
		p.queue(bytes.Clone(line))
	}
	p.first, p.end, p.resuming = cmp.Or(p.first, l.Seq), placeOf(l), false
	p.records++
	return nil
}

func (p *pass) queue(line []byte) { p.lines, p.size = append(p.lines, line), p.size+len(line) }

// caughtUp is a follower's turn to send what it has, and to look around.
func (p *pass) caughtUp() error {
	if p.stopping() {
		return errRestart
	}
	if time.Since(p.lastFlush) < p.Pace {
		return nil
	}
	p.lastFlush = time.Now()
	if p.reload() {
		return errRestart
	}
	// A writer takes back what it fails to sync. Once shipped, that would look like a rewrite.
	p.Paths.AwaitWriter()
	last, err := p.source().Last()
	if err != nil {
		return err
	}
	if !p.end.within(last) {
		if len(p.lines) > 0 {
			return errRestart
		}
		return errRewritten
	}
	p.resuming = true
	return p.flush()
}

func (p *pass) flush() error {
	if len(p.lines) == 0 {
		return nil
	}
	p.Paths.AwaitWriter()
	rejected, err := p.send(p.lines)
	if err != nil {
		return err
	}
	if rejected > 0 {
		p.cursor.Rejected = cmp.Or(p.cursor.Rejected, p.first)
	}
	p.result.Sent, p.result.Rejected = p.result.Sent+p.records, p.result.Rejected+rejected
	p.cursor.advance(p.end, time.Now())
	p.recovered()
	p.lines, p.size, p.first, p.records = p.lines[:0], 0, 0, 0
	return p.cursor.save()
}

// send posts lines, in smaller requests if the endpoint finds one too large.
func (p *pass) send(lines [][]byte) (rejected int64, err error) {
	rejected, message, err := p.client.post(p.ctx, encodeRequest(p.client.Settings, p.end.Log, lines, time.Now()))
	if failure, ok := errors.AsType[*Failure](err); ok && failure.status == http.StatusRequestEntityTooLarge {
		if half := len(lines) / 2; half > 0 {
			if rejected, err = p.send(lines[:half]); err != nil {
				return 0, err
			}
			more, err := p.send(lines[half:])
			return rejected + more, err
		}
		if l, _ := record.Split(lines[0]); l.Content != nil {
			p.Note("%s finds record %d too large, so it gets only the envelope", p.client.Endpoint(), l.Seq)
			return p.send([][]byte{l.Head()})
		}
	}
	if rejected > 0 {
		p.Note("%s rejected %s among %d to %d (%s): retention keeps them until `audit-logger ship --from %d` succeeds",
			p.client.Endpoint(), plain.Count(rejected, "record"), p.first, p.end.Seq,
			cmp.Or(message, "no reason given"), cmp.Or(p.cursor.Rejected, p.first))
	} else if message != "" {
		p.noteOnce("%s warns: %s", p.client.Endpoint(), message)
	}
	return max(rejected, 0), err
}

func (p *pass) damaged(at store.Place, err error) {
	if at.Line == 0 {
		p.noteOnce("%s: %v", at, err)
		return
	}
	p.noteOnce("%s was not shipped: %v", at, err)
}
