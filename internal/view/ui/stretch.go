package ui

import (
	"context"
	"os"
	"slices"
	"sync"
	"time"

	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
	"audit-logger/internal/log/verify"
)

// maxAge is how long an answer holds while the log stays the same. A silence becomes a finding by lasting.
const maxAge = time.Minute

// moment is a state of the log, as the kept views need to know it.
type moment struct {
	// stretch stays the same for as long as a view may go on from where it paused.
	stretch int64
	// step changes whenever it has to.
	step int64
	// end is a check of the newest days, or nil.
	end *verify.Report
}

// follower checks each thing that the log gains, once for all views.
type follower struct {
	mu      sync.Mutex
	version version
	moment  moment
	at      time.Time
}

// now returns the state of the log, after checking what it has gained.
func (s *Server) now(ctx context.Context) moment {
	f := &s.follower
	f.mu.Lock()
	defer f.mu.Unlock()
	version, before := s.version(), f.moment
	if version == f.version && (time.Since(f.at) < maxAge || before.end == nil) {
		return before
	}
	edited := version.Edition != f.version.Edition
	if edited {
		before.end = nil
	}
	f.version, f.at = version, time.Now()
	f.moment.step++
	f.moment.end = s.checkEnd(context.WithoutCancel(ctx), before.end)
	if !continues(before.end, f.moment.end) {
		f.moment.stretch++
	}
	return f.moment
}

// checkEnd verifies the days since an earlier check. It returns nil for a log that cannot be gone on with.
func (s *Server) checkEnd(ctx context.Context, before *verify.Report) *verify.Report {
	source := store.Source{Dir: s.Source.Dir, Paths: s.Source.Paths}
	if places := s.places(); len(places) > 1 || !isFolder(places[0]) {
		return nil // files that are given by name need not be in order
	}
	last, err := source.Last()
	if before != nil && before.Head != nil {
		last = before.Head
	}
	if err != nil || last == nil {
		return nil
	}
	source.Since, _ = record.ParseTime(string(last.TS), time.UTC) // a zero time only widens the check
	report, _ := s.check(ctx, source)                             // the status reports an error
	return report
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// continues reports whether all that came between two checks are sound records in order, and none of
// them, as an erase or a repair would, speaks of earlier ones.
func continues(before, now *verify.Report) bool {
	if before == nil || now == nil || now.LastOwn > before.LastSeq || now.MoreProblems > 0 {
		return false
	}
	// A view goes on by "seq", and would read such a line again.
	isAhead := func(p verify.Problem) bool { return p.Seq > before.LastSeq }
	return slices.Equal(before.Problems, now.Problems) && slices.Equal(before.Notes, now.Notes) &&
		!slices.ContainsFunc(now.Problems, isAhead)
}
