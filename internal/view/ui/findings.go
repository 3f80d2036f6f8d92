package ui

import (
	"audit-logger/internal/config"
	"audit-logger/internal/judge/review"
)

const maxFindings = 300

func (s *Server) findings(r *request) (any, error) {
	cfg, err := config.Load(s.Paths.Config(), config.ReviewSection)
	if err != nil {
		return nil, err
	}
	options := review.Options{Model: s.Model, Source: r.source, Filter: r.filter, State: s.Paths, Config: cfg.Review}
	report, err := review.Run(r.ctx, options)
	if err != nil {
		return nil, err
	}
	counts := map[string]int{}
	for _, f := range report.Findings {
		counts[f.Severity.String()]++
	}
	shown := append([]*review.Finding{}, report.Findings[:min(len(report.Findings), maxFindings)]...)
	return map[string]any{"findings": shown, "counts": counts, "calls": report.Calls}, nil
}
