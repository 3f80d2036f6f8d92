package ui

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"

	"audit-logger/internal/action"
	"audit-logger/internal/jq"
	"audit-logger/internal/log/record"
)

// search is the timeline's two boxes: words, and a jq test.
type search struct {
	words [][]byte // as JSON spells them, with ASCII in lower case
	lower []byte
	test  func(line []byte) (bool, error) // nil without jq

	earliest int64
	failed   int
	failure  string
}

func newSearch(ctx context.Context, r *request) (*search, error) {
	s := &search{}
	for word := range strings.FieldsSeq(r.Get("q")) {
		quoted := record.AppendString(nil, word)
		s.words = append(s.words, appendLower(nil, quoted[1:len(quoted)-1]))
	}
	if r.Get("jq") == "" {
		return s, nil
	}
	filter, err := jq.Compile(r.Get("jq"))
	s.test = func(line []byte) (bool, error) { return filter.Match(ctx, line) }
	return s, err
}

// matches reports whether an entry's records hold every word between them, and one of them passes the test.
func (s *search) matches(e action.Entry) bool {
	// A reading from the end starts again further back until it has enough, and no failure may count twice.
	if seq := e.Record.Seq; seq > 0 && (s.earliest == 0 || seq <= s.earliest) {
		s.earliest, s.failed = seq, 0
	}
	records := recordsOf(e)
	return s.holdWords(records) && (s.test == nil || slices.ContainsFunc(records, s.passes))
}

func (s *search) passes(r *record.Record) bool {
	passes, err := s.test(r.Line)
	if err != nil && !errors.Is(err, record.ErrObject) {
		s.failed, s.failure = s.failed+1, err.Error()
	}
	return passes
}

// holdWords leaves out the seal, whose hex would match numbers by chance.
func (s *search) holdWords(records []*record.Record) bool {
	if len(s.words) == 0 {
		return true
	}
	s.lower = s.lower[:0]
	for _, r := range records {
		l, err := record.Split(r.Line)
		if err != nil {
			s.lower = appendLower(s.lower, r.Line)
			continue
		}
		fields := l.Fields()
		s.lower = appendLower(s.lower, fields[:max(0, bytes.LastIndex(fields, []byte(`,"id":`)))])
		_, unsalted, _ := bytes.Cut(l.Content, []byte{','})
		s.lower = appendLower(s.lower, unsalted)
	}
	return !slices.ContainsFunc(s.words, func(word []byte) bool { return !bytes.Contains(s.lower, word) })
}

func appendLower(b, text []byte) []byte {
	b = append(b, text...)
	added := b[len(b)-len(text):]
	for i, c := range added {
		if 'A' <= c && c <= 'Z' {
			added[i] = c + 'a' - 'A'
		}
	}
	return b
}
