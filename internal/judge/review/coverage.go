package review

import (
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"audit-logger/internal/judge"
	"audit-logger/internal/judge/rules"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
	"audit-logger/internal/plain"
)

// longestSilence is how long a log may go without a record before that is a finding.
const longestSilence = 48 * time.Hour

var silentLog = check{
	BlindSpot, "silent-log", rules.High, "nothing has been recorded for days: run `audit-logger doctor`",
}

// census is how much of a log the scan came across. An empty review is good news only if the log is all there.
type census struct {
	passedOver atomic.Int64 // sealed lines that were not decoded
	sealed     int64        // and those that were
	lastSeq    int64
	pruned     int64 // the last "seq" that a prune gave up
	recounted  bool  // the count was short, and the old days have been verified
}

// pick is tellsBaseline, with a count of the rest. It runs on several goroutines.
func (c *census) pick(line []byte) bool {
	wanted := tellsBaseline(line)
	if !wanted {
		c.passedOver.Add(1)
	}
	return wanted
}

func (v *reviewer) takeCensus(r *record.Record) {
	if isAuditRecord(r) {
		v.report.Latest = max(v.report.Latest, judge.TimeOf(r))
	}
	if !r.Sealed {
		v.report.Unsigned = v.report.Unsigned || r.Unsigned()
		return
	}
	v.census.sealed++
	v.census.lastSeq = max(v.census.lastSeq, r.Seq)
	if r.Event == record.Prune {
		v.census.pruned = max(v.census.pruned, r.Int("last_seq"))
	}
	if r.Seq > v.report.End.Seq && v.ownLog() {
		v.report.End.moveTo(r)
	}
}

// isAuditRecord tells our records, and those of an older logger, from any other JSON.
func isAuditRecord(r *record.Record) bool { return r.Sealed || r.Event != "" && !r.Time().IsZero() }

// checkCoverage looks for what is missing from the state's own log: its old days, or its latest.
func (v *reviewer) checkCoverage() error {
	if !v.ownLog() || v.Source.Follow {
		return nil
	}
	if end := v.report.End; v.Source.Until.IsZero() && end.Seq > 0 {
		v.report.Latest = max(v.report.Latest, record.Timestamp(end.Time))
	}
	v.checkSilence()
	return v.checkCount()
}

// checkCount verifies the old days too, if fewer records were found than there should be. Counting is nearly free.
func (v *reviewer) checkCount() error {
	c, lastSeq := v.census, v.census.lastSeq
	if end := v.report.End; v.Source.Until.IsZero() && end.Seq > 0 {
		lastSeq = end.Seq
	}
	if c.recounted || c.sealed+c.passedOver.Load() >= lastSeq-c.pruned || v.Source.Since.IsZero() {
		return nil
	}
	c.recounted = true
	return v.checkChain(time.Time{})
}

func (v *reviewer) checkSilence() {
	now := v.Now
	if until := v.Source.Until; !until.IsZero() && until.Before(now) {
		now = until
	}
	latest, err := record.ParseTime(v.report.Latest, time.UTC)
	if err != nil || now.Sub(latest) <= longestSilence {
		return
	}
	found := silentLog
	if v.report.Records > 0 {
		found.severity = rules.Medium // a look far back has seen something, and may be of a log that is out of use
	}
	v.flagStanding(&found, 0, "the last record is of "+latest.In(v.zone()).Format("2 Jan 2006 15:04"), "")
}

func isPipe(path string) bool {
	info, err := os.Stat(path)
	return path == store.Stdin || err == nil && !info.IsDir() && !info.Mode().IsRegular()
}

// checkFiles refuses a named file that holds no record, however many of the others do.
func (v *reviewer) checkFiles() error {
	for _, path := range v.Source.Paths {
		if isPipe(path) || v.Source.Follow {
			continue
		}
		found := false
		err := store.Source{Paths: []string{path}}.Records(v.ctx, func(r *record.Record) error {
			found = isAuditRecord(r)
			if found {
				return store.ErrStop
			}
			return nil
		})
		if err != nil {
			return err
		}
		if !found && !isEmptyFile(path) {
			return fmt.Errorf("%s is not an audit log: it holds no record", plain.Line(path))
		}
		v.sawRecords = v.sawRecords || found
	}
	return nil
}

// isEmptyFile tells a file that has just been rotated from one of another kind.
func isEmptyFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Size() == 0
}

// checkInput refuses files and pipes that held no record between them.
func (v *reviewer) checkInput() error {
	if v.ownLog() || v.Source.Follow || v.sawRecords || v.report.Latest != "" {
		return nil
	}
	return errors.New("the input is not an audit log: it holds no record")
}
