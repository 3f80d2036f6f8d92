package jq

import (
	"bytes"
	"context"
	"slices"

	"github.com/itchyny/gojq"
)

const (
	maxVerdicts   = 4096
	maxConditions = 8
)

// guard is the select, or several, that every record meets first. Records that
// agree in all that it can learn get the same verdict, so gojq is asked about
// one of them, and the others need no decoding.
type guard struct {
	code   *gojq.Code
	values []any
	needs  *need
}

// newGuard returns the filter's guard, or nil.
func (f *Filter) newGuard(m mode) *guard {
	if !f.transparent() {
		return nil
	}
	var g *guard
	var selects *gojq.Query
	for i, condition := range conditions(firstStages(f.query, m)) {
		if i == maxConditions || inOrder(condition) || calls(condition, "now", "halt", "halt_error") > 0 {
			break
		}
		next := call("select", condition)
		if own, _ := f.analyse(next, eachRecord); own.all() || g != nil && own.open() {
			break // with this condition few records would be alike
		}
		if selects != nil {
			next = pipe(selects, next)
		}
		code, err := f.compile(next, nil)
		if err != nil {
			break // it uses a variable or label of the filter's
		}
		needs, _ := f.analyse(next, eachRecord)
		g, selects = &guard{code, f.values, needs}, next
	}
	return g
}

// open reports whether some value is needed whole.
func (n *need) open() bool { return n.whole || slices.ContainsFunc(n.fields, (*need).open) }

// conditions returns a, b and c from select(a and b) | select(c) | anything else.
func conditions(pipeline []*gojq.Query) (all []*gojq.Query) {
	for _, stage := range pipeline {
		args, ok := called(stage, "select", 1)
		if !ok {
			break
		}
		all = append(all, operands(args[0], gojq.OpAnd)...)
	}
	return all
}

// firstStages returns the pipeline that each record enters, if there is just one.
func firstStages(q *gojq.Query, m mode) []*gojq.Query {
	switch reads := readsStream(q); {
	case calls(q, "input_filename", "input_line_number") > 0:
	case m == eachRecord && reads == 0:
		return stages(q)
	case m == slurped && reads == 0:
		return overElements(stages(q))
	case m == nullInput && reads == 1:
		for _, part := range nodes[gojq.Query](q) {
			all := stages(part)
			if _, ok := called(all[0], "inputs", 0); ok {
				return all[1:]
			}
		}
	}
	return nil
}

// overElements returns f from map(f), .[] | f or [.[] | f].
func overElements(pipeline []*gojq.Query) []*gojq.Query {
	first := pipeline[0]
	if args, ok := called(first, "map", 1); ok {
		return stages(args[0])
	}
	if first.String() == ".[]" {
		return pipeline[1:]
	}
	if t := first.Term; t != nil && t.Array != nil && t.Array.Query != nil && len(t.SuffixList) == 0 {
		return overElements(stages(t.Array.Query))
	}
	return nil
}

// verdict is what a guard does with a record: drops it, fails on it, or neither.
type verdict struct {
	drop bool
	err  error
}

// verdicts is one goroutine's memory of a guard.
type verdicts struct {
	*guard
	known        map[string]verdict
	key, lastKey []byte
	last         verdict
	credit       int // hits less misses
}

// pay reports whether the records are enough like each other for verdicts to save time.
func (v *verdicts) pay() bool { return v.guard != nil && v.credit > -maxVerdicts }

func (v *verdicts) of(ctx context.Context, o Object) verdict {
	if !v.pay() {
		return verdict{}
	}
	if v.key = v.needs.appendKey(v.key[:0], o); len(v.key) > maxKey {
		return verdict{}
	}
	if v.credit++; v.known == nil || !bytes.Equal(v.key, v.lastKey) {
		v.last = v.lookUp(ctx, o)
		v.key, v.lastKey = v.lastKey, v.key
	}
	return v.last
}

func (v *verdicts) lookUp(ctx context.Context, o Object) verdict {
	found, ok := v.known[string(v.key)]
	if ok {
		return found
	}
	v.credit -= 2
	result, more := v.code.RunWithContext(ctx, o.decode(v.needs, nil), v.values...).Next()
	if ctx.Err() != nil {
		return verdict{} // the run is over, and it was not the filter that failed
	}
	found.drop = !more
	found.err, _ = result.(error)
	if v.known == nil || len(v.known) == maxVerdicts {
		v.known = map[string]verdict{}
	}
	v.known[string(v.key)] = found
	return found
}
