package ui

import (
	"errors"
	"slices"
	"strings"
	"time"

	"audit-logger/internal/config"
	"audit-logger/internal/judge/review"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

// finding is one of a review's, as the page lists it.
type finding struct {
	review.Finding // without its Seqs, of which there may be a million: the timeline lists them
	// People are all who had a part in any occurrence.
	People []string `json:"people,omitempty"`

	seqs []int64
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
	report, err := s.kept(r, "review", s.review)
	if err != nil {
		return nil, err
	}
	return report.(*reviewed), nil
}

func (s *Server) review(r *request) (any, error) {
	cfg, err := config.Load(s.Paths.Config(), config.ReviewSection)
	if err != nil {
		return nil, err
	}
	options := review.Options{
		Model: s.Model, Source: r.source, Filter: r.filter, State: s.Paths, Config: cfg.Review, Now: time.Now(),
	}
	report, err := review.Run(r.ctx, options)
	if err != nil {
		return nil, err
	}
	all := &reviewed{calls: report.Calls, silenced: report.Silenced}
	for _, f := range slices.Concat(report.Findings, report.Acknowledged) {
		listed := &finding{Finding: *f, seqs: f.Seqs}
		listed.Seqs = nil
		all.findings = append(all.findings, listed)
	}
	return all, findPeople(r, all.findings)
}

// findPeople reads who was behind each occurrence. A finding itself names only the first few.
func findPeople(r *request, findings []*finding) error {
	bySeq := map[int64][]*finding{}
	for _, f := range findings {
		for _, seq := range f.seqs {
			bySeq[seq] = append(bySeq[seq], f)
		}
	}
	if len(bySeq) == 0 {
		return nil
	}
	isOccurrence := func(line []byte) bool {
		seq, _ := record.Peek(line)
		return bySeq[seq] != nil
	}
	return store.Select(r.ctx, r.source, isOccurrence, func(occurrence *record.Record) error {
		for _, f := range bySeq[occurrence.Seq] {
			f.add(occurrence)
		}
		return nil
	})
}

func (f *finding) add(occurrence *record.Record) {
	for _, id := range peopleOf(&occurrence.Envelope) {
		if at, known := slices.BinarySearch(f.People, id); !known {
			f.People = slices.Insert(f.People, at, strings.Clone(id))
		}
	}
}

// occurrences returns the records of the finding of a "rule" that lists the record "finding".
func (s *Server) occurrences(r *request) ([]int64, error) {
	report, err := s.reviewed(r)
	if err != nil {
		return nil, err
	}
	for _, f := range report.findings {
		if f.Rule == r.Get("rule") && slices.Contains(f.seqs, r.number("finding")) {
			return f.seqs, nil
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
	s.keeper.forget("review")
	return true, nil
}
