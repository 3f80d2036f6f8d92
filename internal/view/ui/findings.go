package ui

import (
	"errors"
	"slices"
	"strings"
	"time"

	"audit-logger/internal/config"
	"audit-logger/internal/judge/review"
)

// finding is one of a review's, as the page lists it.
type finding struct {
	*review.Finding
	// NoSeqs keeps its Seqs out of the answer, as there may be a million: the timeline lists them.
	NoSeqs []int64 `json:"seqs"`
	// People are all who had a part in any occurrence.
	People []string `json:"people,omitempty"`
}

// reviewed is a review, open findings first.
type reviewed struct {
	findings        []*finding
	calls, silenced int64
}

// facet is a way to sort findings. It returns the values that one has.
type facet struct {
	name   string
	values func(*finding) []string
}

var facets = []facet{
	{"state", stateOf},
	{"severity", func(f *finding) []string { return []string{f.Severity.String()} }},
	{"rule", func(f *finding) []string { return []string{f.Rule} }},
	{"person", func(f *finding) []string { return f.People }},
}

func stateOf(f *finding) []string {
	if f.Ack != nil {
		return []string{"acknowledged"}
	}
	return []string{"open"}
}

// findings lists those that have the chosen value of each facet. A value's count is what choosing it would list.
func (s *Server) findings(r *request) (any, error) {
	report, err := s.reviewed(r)
	if err != nil {
		return nil, err
	}
	having := func(except string) []*finding {
		return slices.DeleteFunc(append([]*finding{}, report.findings...), func(f *finding) bool {
			return slices.ContainsFunc(facets, func(by facet) bool {
				chosen := r.Get(by.name)
				return by.name != except && chosen != "" && !slices.Contains(by.values(f), chosen)
			})
		})
	}
	counts := map[string][]*count{}
	for _, by := range facets {
		values := counter{}
		for _, f := range having(by.name) {
			for _, value := range by.values(f) {
				values.add(value)
			}
		}
		counts[by.name] = values.ranked()
	}
	shown := having("")
	p := r.partOf(len(shown))
	return map[string]any{
		"findings": shown[p.From:p.To], "part": p, "counts": counts,
		"calls": report.calls, "silenced": report.silenced, "writable": s.Acknowledge != nil,
	}, nil
}

func (s *Server) reviewed(r *request) (*reviewed, error) {
	report, err := s.kept(r, "review", s.readReview)
	if err != nil {
		return nil, err
	}
	return report.(*reviewed), nil
}

func (s *Server) readReview(r *request) (any, error) {
	cfg, err := config.Load(s.Paths.Config(), config.ReviewSection)
	if err != nil {
		return nil, err
	}
	options := review.Options{
		Model: s.Model, Source: r.source, Filter: r.filter, State: s.Paths, Config: cfg.Review, Now: time.Now(),
	}
	people := &peopleBySeq{of: map[int64]*[]string{}, sets: map[string]*[]string{}}
	options.Interim = func(report *review.Report) error {
		findings := slices.Concat(report.Findings, report.Acknowledged)
		if err := people.learn(r, findings); err != nil {
			return err
		}
		all := &reviewed{calls: report.Calls, silenced: report.Silenced}
		for _, f := range findings {
			all.findings = append(all.findings, &finding{Finding: f, People: people.behind(f.Seqs)})
		}
		return r.pause(all)
	}
	_, err = review.Run(r.ctx, options)
	return nil, err
}

// occurrences returns the records of the finding of a "rule" that lists the record "finding".
func (s *Server) occurrences(r *request) ([]int64, error) {
	report, err := s.reviewed(r)
	if err != nil {
		return nil, err
	}
	for _, f := range report.findings {
		if f.Rule == r.Get("rule") && slices.Contains(f.Seqs, r.number("finding")) {
			return f.Seqs, nil
		}
	}
	return nil, badRequest{errors.New("there is no such finding in this time")}
}

// acknowledge closes the finding of a "rule" on the record "seq", with a "note".
func (s *Server) acknowledge(r *request) (any, error) {
	request := review.Request{
		Seqs: []int64{r.number("seq")}, Rule: r.Get("rule"),
		Note: strings.TrimSpace(r.Get("note")), Always: r.Get("always") != "",
	}
	switch {
	case s.Acknowledge == nil:
		return nil, badRequest{errors.New("findings can be acknowledged only in the state folder's own log")}
	case request.Note == "":
		return nil, badRequest{errors.New("say what you found, in a note")}
	}
	if err := s.Acknowledge(r.ctx, request); err != nil {
		return nil, badRequest{err}
	}
	return true, nil
}
