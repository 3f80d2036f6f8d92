package jq

import (
	"context"

	"github.com/itchyny/gojq"
)

// Mode is how records reach a filter.
type Mode int

// The modes, as jq's -n and -s give them.
const (
	EachRecord   Mode = iota
	NullInput         // one run, on null: "inputs" gives the records
	Slurped           // one run, on an array of all the records
	SlurpedInput      // one run, on null: "input" gives that array
)

// Plan says how little work will do to run a filter on many records.
type Plan struct {
	filter *Filter
	needs  *need
	passes bool
	guard  *compiledGuard
}

// Plan works out what the filter reads of its records.
func (f *Filter) Plan(mode Mode) *Plan {
	if mode == SlurpedInput {
		return &Plan{filter: f, needs: &need{whole: true}, passes: true}
	}
	p := &Plan{filter: f, guard: f.compileGuard(mode)}
	p.needs, p.passes = f.analyse(f.query, mode)
	return p
}

// Passes reports whether a result may hold a record unchanged. Unless the plan
// decodes records whole, such a result must be printed from its line.
func (p *Plan) Passes() bool { return p.passes }

// Whole reports whether records are decoded whole.
func (p *Plan) Whole() bool { return p.needs.all() }

// NeedWhole has records decoded whole, for a caller that cannot print them from their lines.
func (p *Plan) NeedWhole() { p.needs = &need{whole: true} }

// Reads reports whether a field can make any difference to the results.
func (p *Plan) Reads(field string) bool { return p.passes || p.needs.reads(field) }

// Decode returns the part of a record that the filter reads, in the empty map into if that is not nil.
func (p *Plan) Decode(o Object, into map[string]any) map[string]any { return o.decode(p.needs, into) }

// InOrder reports whether the filter must see the records one after another.
func (f *Filter) InOrder() bool { return inOrder(f.query) }

// Stream is what a filter's builtins reach besides its input.
type Stream interface {
	// Iter gives the values of "input" and "inputs".
	gojq.Iter
	// Place returns the file, or nil, and the line of the last of them.
	Place() (file any, line int)
	// Flush is called before "debug" or "stderr" writes.
	Flush()
}

// Program is a filter that takes many inputs in one run. It is safe for concurrent use if its Stream is.
type Program struct {
	code   *gojq.Code
	values []any
}

// Program compiles the filter for a stream, which may be nil unless the filter is InOrder.
func (f *Filter) Program(stream Stream) (*Program, error) {
	code, err := f.compile(pipe(call(eachName), f.query), stream)
	return &Program{code, f.values}, err
}

// Run gives the results for each input in turn. After an error, a new run takes up the remaining inputs.
func (p *Program) Run(ctx context.Context, inputs gojq.Iter) gojq.Iter {
	return p.code.RunWithContext(ctx, inputs, p.values...)
}

// noStream is the stream of a filter that is only matched.
type noStream struct{}

func (noStream) Next() (any, bool) { return nil, false }
func (noStream) Place() (any, int) { return nil, 0 }
func (noStream) Flush()            {}
