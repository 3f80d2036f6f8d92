package ui

import (
	"audit-logger/internal/log/verify"
	"audit-logger/internal/view/stats"
)

// maxRanked is how many tools and senders the overview lists.
const maxRanked = 8

func (s *Server) overview(r *request) (any, error) {
	step := stats.Day
	if r.Get("step") == string(stats.Hour) {
		step = stats.Hour
	}
	options := stats.Options{By: []stats.Dimension{step, stats.Tool, stats.Sender}, Filter: r.filter}
	report, err := stats.Compute(r.ctx, s.Model, r.source, options)
	if err != nil {
		return nil, err
	}
	for _, by := range []stats.Dimension{stats.Tool, stats.Sender} {
		report.Groups[by] = report.Groups[by][:min(maxRanked, len(report.Groups[by]))]
	}
	return report, nil
}

// chain checks the log anew each time: a cached answer could outlive an edit.
func (s *Server) chain(r *request) (any, error) {
	options := s.Verify
	options.Source = r.source
	options.Source.Identities = nil
	report, err := verify.Run(r.ctx, options)
	if err != nil {
		return nil, err
	}
	return struct {
		*verify.Report
		Summary string `json:"summary"`
	}{report, report.Summary()}, nil
}
