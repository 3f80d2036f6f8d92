package ui

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strconv"

	"audit-logger/internal/action/describe"
	"audit-logger/internal/log/record"
	"audit-logger/internal/view/trace"
)

var (
	contentFields = []string{"text", "params", "output", "error"}
	sealFields    = []string{"v", "id", "log", "key", "prev", "digest", "sig", "salt", "enc"}
)

// field is a member of a record as text, because JavaScript would round a long number.
type field struct {
	Name    string `json:"name"`
	Text    string `json:"text"`
	Content bool   `json:"content,omitempty"`
}

type recordPage struct {
	Line   string      `json:"line"`
	Fields []field     `json:"fields"`
	Tree   *trace.Tree `json:"tree"`
	// Gist is what the record is about, without its host's packaging.
	Gist string `json:"gist,omitempty"`
	// Sentence is the one in this record that steered the action "steered".
	Sentence string `json:"sentence,omitempty"`
}

// detail returns the record "seq", and its causal tree with some "steps" on either side.
func (s *Server) detail(r *request) (any, error) {
	found, tree, err := s.story(r, r.number("seq"))
	if err != nil {
		return nil, err
	}
	p := recordPage{Line: string(found.Line), Fields: fieldsOf(found), Tree: tree, Gist: describe.Gist(s.Model, found)}
	for _, top := range append([]*trace.Node{tree.Root}, tree.Earlier...) {
		top.Walk(func(n *trace.Node) { n.Who, n.Name = n.Person(), "" })
	}
	if !r.Has("steered") {
		return p, nil
	}
	_, steered, err := s.story(r, r.number("steered"))
	if err == nil && steered.Steering != nil && steered.Steering.Seq == found.Seq {
		p.Sentence = steered.Steering.Sentence
	}
	return p, err
}

func (s *Server) story(r *request, seq int64) (*record.Record, *trace.Tree, error) {
	if seq < 1 {
		return nil, nil, badRequest{errors.New("seq must be a record's number")}
	}
	found, _, err := trace.Find(r.ctx, s.Model, r.source, strconv.FormatInt(seq, 10), nil)
	if errors.Is(err, trace.ErrNotFound) {
		return nil, nil, badRequest{err}
	} else if err != nil {
		return nil, nil, err
	}
	options := trace.Options{Steps: int(min(max(r.number("steps"), 0), 1<<20))}
	tree, err := trace.Why(r.ctx, s.Model, r.source, found[0], options)
	return found[0], tree, err
}

func fieldsOf(r *record.Record) (fields []field) {
	record.Walk(r.Line, func(name, value []byte) bool {
		f := field{Name: string(name), Text: string(value), Content: slices.Contains(contentFields, string(name))}
		var indented bytes.Buffer
		if bytes.HasPrefix(value, []byte{'"'}) {
			f.Text = record.String(value)
		} else if json.Indent(&indented, value, "", "  ") == nil {
			f.Text = indented.String()
		}
		if !slices.Contains(sealFields, f.Name) {
			fields = append(fields, f)
		}
		return true
	})
	return fields
}
