package ui

import (
	"slices"
	"sync"
	"time"

	"audit-logger/internal/log/store"
)

// prepare reads for every page, under the request's times and filter, whenever no page is waiting for an answer.
func (s *Server) prepare(r *request) (any, error) {
	r.ahead = true
	for _, page := range []view{s.overview, s.findings, s.sessions, s.touched} {
		_, _ = page(r) // its own page shows an error
	}
	return true, s.recheck(r)
}

// rechecker spaces out the checks of the whole log.
type rechecker struct {
	mu  sync.Mutex
	due time.Time
}

// recheck verifies the whole log now and then. Between those times its older files are known only by their
// stamps, which on Windows an edit can keep.
func (s *Server) recheck(asked *request) error {
	c := &s.rechecker
	if !c.mu.TryLock() {
		return nil
	}
	defer c.mu.Unlock()
	began := time.Now()
	if c.due.IsZero() {
		c.due = began.Add(maxAge)
	}
	if began.Before(c.due) {
		return nil
	}
	r := asked.fork(asked.ctx)
	r.source.Since, r.source.Until, r.filter = s.Source.Since, s.Source.Until, s.Filter
	kept, err := s.status(r)
	if err != nil {
		return err
	}
	source := store.Source{Dir: s.Source.Dir, Paths: s.Source.Paths, Since: s.Source.Since}
	source.Progress = s.keeper.givingWay(r.ctx, &slot{})
	report, err := s.check(r.ctx, source)
	if err != nil {
		return err
	}
	if !slices.Equal(report.Problems, kept.(verdict).Problems) {
		s.watcher.distrust()
	}
	c.due = time.Now().Add(maxAge + 10*time.Since(began))
	return nil
}
