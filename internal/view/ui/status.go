package ui

import (
	"context"

	"audit-logger/internal/log/store"
	"audit-logger/internal/log/verify"
)

// pulse is what an open page asks again and again, to learn whether it is still true.
type pulse struct {
	version
	// Empty says that nothing has been recorded, and Files that the log was given by name.
	Empty bool `json:"empty,omitempty"`
	Files bool `json:"files,omitempty"`
	// Limits are the flags that narrow every page.
	Limits map[string]string `json:"limits"`
}

func (s *Server) pulse(*request) (any, error) {
	p := pulse{version: s.version(), Files: len(s.Source.Paths) > 0}
	p.Empty = !p.Files && store.IsEmpty(s.Source.Dir)
	since, until := s.Source.Bounds()
	p.Limits = map[string]string{
		"since": since, "until": until, "sender": s.Filter.Sender, "session": s.Filter.Session,
		"tool": s.Filter.Tool, "target": s.Filter.Target, "grep": s.Filter.Grep,
	}
	return p, nil
}

// check verifies a source. Files that were named may be an excerpt, and the state's own log may not.
func (s *Server) check(ctx context.Context, source store.Source) (*verify.Report, error) {
	options := s.Verify
	options.Source = source
	options.Source.Identities, options.Source.Damaged = nil, nil
	report, err := verify.Run(ctx, options)
	if err == nil && !report.OK && len(source.Paths) > 0 {
		options.Partial = true
		return verify.Run(ctx, options)
	}
	return report, err
}

// chain returns the whole report of a new check.
func (s *Server) chain(r *request) (any, error) {
	report, err := s.check(r.ctx, r.source)
	if err != nil {
		return nil, err
	}
	return struct {
		*verify.Report
		Summary string `json:"summary"`
	}{report, report.Summary()}, nil
}

// verdict is what the page shows of a check.
type verdict struct {
	OK           bool             `json:"ok"`
	Scope        verify.Scope     `json:"scope"`
	Summary      string           `json:"summary"`
	LastSeq      int64            `json:"last_seq"`
	Withheld     int64            `json:"withheld"`
	Notes        []string         `json:"notes"`
	Problems     []verify.Problem `json:"problems"`
	MoreProblems int              `json:"more_problems,omitempty"`
}

func (s *Server) status(r *request) (any, error) { return s.kept(r, "status", s.readStatus) }

// readStatus checks the whole log once. What that gains in the same stretch has been checked,
// and only adds to the count.
func (s *Server) readStatus(r *request) (any, error) {
	all, err := s.check(r.ctx, r.source)
	for err == nil {
		v := verdict{all.OK, all.Scope, all.Summary(), all.LastSeq, all.Withheld, all.Notes, all.Problems, all.MoreProblems}
		if all.Scope != verify.Whole {
			return v, nil // the check of the newest days is of other records, or under other rules
		}
		err = r.pause(v)
		if end := r.moment.end; err == nil && end.LastSeq > all.LastSeq {
			all.Records += end.LastSeq - all.LastSeq
			all.LastSeq, all.From, all.To = end.LastSeq, min(all.From, end.From), max(all.To, end.To)
		}
	}
	return nil, err
}
