package ui

import (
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

// chain checks the log. Files that were named may be an excerpt, and the state's own log may not.
func (s *Server) chain(r *request) (any, error) {
	options := s.Verify
	options.Source = r.source
	options.Source.Identities, options.Source.Damaged = nil, nil
	report, err := verify.Run(r.ctx, options)
	if err == nil && !report.OK && len(s.Source.Paths) > 0 {
		options.Partial = true
		report, err = verify.Run(r.ctx, options)
	}
	if err != nil {
		return nil, err
	}
	return struct {
		*verify.Report
		Summary string `json:"summary"`
	}{report, report.Summary()}, nil
}
