package ui

import (
	"slices"
	"strings"

	"audit-logger/internal/action"
	"audit-logger/internal/log/record"
	"audit-logger/internal/view/stats"
)

// thing is a file, host or recipient, with how many actions had one kind of effect on it.
type thing struct {
	Effect action.Kind `json:"effect"`
	// Target is empty for all those past the limit of what can be counted.
	Target string `json:"target"`
	Calls  int64  `json:"calls"`
	// Blocked says that these actions did not run.
	Blocked bool `json:"blocked,omitempty"`
}

// touched lists the things of one "effect" whose names hold "q".
func (s *Server) touched(r *request) (any, error) {
	all, err := s.kept(r, "touched", s.readThings)
	if err != nil {
		return nil, err
	}
	effects, shown := counter{}, []thing{}
	wanted, effect := strings.ToLower(r.Get("q")), action.Kind(r.Get("effect"))
	for _, t := range all.([]thing) {
		if !strings.Contains(strings.ToLower(t.Target), wanted) {
			continue
		}
		effects.add(string(t.Effect))
		if effect == "" || t.Effect == effect {
			shown = append(shown, t)
		}
	}
	p := r.partOf(len(shown))
	return map[string]any{"things": shown[p.From:p.To], "part": p, "effects": effects.ranked()}, nil
}

func (s *Server) readThings(r *request) (any, error) {
	return nil, stats.Touched(r.ctx, s.Model, r.source, r.filter, func(rows []stats.Row) error {
		all := make([]thing, len(rows))
		for i, row := range rows {
			all[i] = thing{Effect: row.Effect, Target: row.Key, Calls: row.Calls, Blocked: row.Blocked > 0}
		}
		return r.pause(all)
	})
}

// touches reports whether an action counts for a thing. The filter's target is wider: it takes in what lies below.
func touches(a *action.Action, effect action.Kind, target string) bool {
	return a != nil && slices.ContainsFunc(a.Effects(), func(e action.Effect) bool {
		return e.Kind == effect && record.Shorten(e.Target) == target
	})
}
