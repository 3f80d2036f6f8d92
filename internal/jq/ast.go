package jq

import (
	"reflect"
	"slices"

	"github.com/itchyny/gojq"
)

func call(name string, args ...*gojq.Query) *gojq.Query {
	return &gojq.Query{Term: &gojq.Term{Type: gojq.TermTypeFunc, Func: &gojq.Func{Name: name, Args: args}}}
}

func group(q *gojq.Query) *gojq.Term { return &gojq.Term{Type: gojq.TermTypeQuery, Query: q} }

func pipe(left, right *gojq.Query) *gojq.Query {
	return &gojq.Query{Left: left, Op: gojq.OpPipe, Right: &gojq.Query{Term: group(right)}}
}

// nodes returns every node of one type in a query, wherever it stands.
// Reflection finds them in any construct that a later gojq may add.
func nodes[T any](q *gojq.Query) (found []*T) {
	var walk func(reflect.Value)
	walk = func(v reflect.Value) {
		switch v.Kind() {
		case reflect.Pointer:
			if node, ok := reflect.TypeAssert[*T](v); ok && node != nil {
				found = append(found, node)
			}
			walk(v.Elem())
		case reflect.Struct:
			for i := range v.NumField() {
				walk(v.Field(i))
			}
		case reflect.Slice:
			for i := range v.Len() {
				walk(v.Index(i))
			}
		}
	}
	walk(reflect.ValueOf(q))
	return found
}

// calls counts the places where q calls any of the named functions.
func calls(q *gojq.Query, names ...string) (n int) {
	for _, f := range nodes[gojq.Func](q) {
		if slices.Contains(names, f.Name) {
			n++
		}
	}
	return n
}

// readsStream counts the calls that take records besides the filter's input.
func readsStream(q *gojq.Query) int { return calls(q, "input", "inputs", "_input", "_inputs") }

// inOrder reports whether q must see the records one after another.
func inOrder(q *gojq.Query) bool {
	return len(q.Imports) > 0 || readsStream(q)+calls(q, "input_filename", "input_line_number", "debug", "stderr") > 0
}

// stages returns the parts of a | b | c. A part that binds a variable includes all that follows it.
func stages(q *gojq.Query) []*gojq.Query { return operands(q, gojq.OpPipe) }

func operands(q *gojq.Query, op gojq.Operator) []*gojq.Query {
	if t := q.Term; t != nil && t.Type == gojq.TermTypeQuery && len(t.SuffixList) == 0 {
		return operands(t.Query, op)
	}
	if q.Op == op && len(q.Patterns) == 0 {
		return append(operands(q.Left, op), operands(q.Right, op)...)
	}
	return []*gojq.Query{q}
}

// called returns the arguments of q, if it is nothing but a call of name with that many.
func called(q *gojq.Query, name string, arity int) ([]*gojq.Query, bool) {
	t := q.Term
	if t == nil || t.Func == nil || len(t.SuffixList) > 0 || t.Func.Name != name || len(t.Func.Args) != arity {
		return nil, false
	}
	return t.Func.Args, true
}

// constant returns the text of a string without interpolation.
func constant(s *gojq.String) (string, bool) {
	if s == nil || s.Queries != nil {
		return "", false
	}
	return s.Str, true
}

// Shapes returns the keys of each object that the filter spells out, in the order written.
func (f *Filter) Shapes() (all [][]string) {
	for _, object := range nodes[gojq.Object](f.query) {
		var keys []string
		for _, kv := range object.KeyVals {
			key, _ := constant(kv.KeyString)
			key += kv.Key
			if kv.Val == nil && len(kv.Key) > 1 && key[0] == '$' {
				key = key[1:]
			}
			if !slices.Contains(keys, key) {
				keys = append(keys, key)
			}
		}
		all = append(all, keys)
	}
	return all
}
