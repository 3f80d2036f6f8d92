package jq

import (
	"strconv"
	"strings"

	"github.com/itchyny/gojq"
)

// Each method here takes what a construct's input may be, notes what the
// construct needs of it, and returns what its results may be.

func (a *analysis) query(q *gojq.Query, in refs) (out refs) {
	switch {
	case q == nil:
		return nil
	case q.Term != nil:
		return a.term(q.Term, in)
	case len(q.Patterns) > 0:
		a.bind(q.Patterns, a.query(q.Left, in), func() { out = a.query(q.Right, in) })
		return out
	case q.Op == gojq.OpPipe:
		return a.query(q.Right, a.query(q.Left, in))
	}
	left, right := a.query(q.Left, in), a.query(q.Right, in)
	switch q.Op {
	case gojq.OpComma, gojq.OpAlt:
		return left.or(right)
	case gojq.OpAnd, gojq.OpOr:
		return nil
	case gojq.OpEq, gojq.OpNe, gojq.OpLt, gojq.OpLe, gojq.OpGt, gojq.OpGe:
		if value, ok := a.literal(q.Right); ok {
			left.probe(newProbe(compares, value))
			return nil
		} else if value, ok := a.literal(q.Left); ok {
			right.probe(newProbe(compares, value))
			return nil
		}
	case gojq.OpAdd, gojq.OpSub, gojq.OpMul, gojq.OpDiv, gojq.OpMod:
	default: // an assignment
		in.use()
	}
	left.or(right).use()
	return nil
}

func (a *analysis) term(t *gojq.Term, in refs) refs {
	out := a.primary(t, in)
	for _, suffix := range t.SuffixList {
		if suffix.Index != nil {
			// Before a "?", gojq evaluates an index on the value that it indexes.
			out = a.index(suffix.Index, out, in.or(out))
		} else if suffix.Iter {
			out = out.elements()
		}
	}
	return out
}

func (a *analysis) primary(t *gojq.Term, in refs) (out refs) {
	switch t.Type {
	case gojq.TermTypeIdentity:
		return in
	case gojq.TermTypeNull, gojq.TermTypeTrue, gojq.TermTypeFalse, gojq.TermTypeNumber, gojq.TermTypeBreak:
	case gojq.TermTypeIndex:
		return a.index(t.Index, in, in)
	case gojq.TermTypeFunc:
		return a.call(t.Func, in)
	case gojq.TermTypeQuery:
		return a.query(t.Query, in)
	case gojq.TermTypeLabel:
		return a.query(t.Label.Body, in)
	case gojq.TermTypeArray:
		return a.query(t.Array.Query, in).wrap(1)
	case gojq.TermTypeObject:
		for _, kv := range t.Object.KeyVals {
			a.member(kv, in)
		}
	case gojq.TermTypeUnary:
		a.term(t.Unary.Term, in).use()
	case gojq.TermTypeString, gojq.TermTypeFormat:
		if a.text(t.Str, in); t.Str == nil {
			in.use()
		}
	case gojq.TermTypeRecurse:
		in.use()
	case gojq.TermTypeTry:
		return a.query(t.Try.Body, in).or(a.query(t.Try.Catch, nil))
	case gojq.TermTypeIf:
		for _, branch := range append([]*gojq.IfElif{{Cond: t.If.Cond, Then: t.If.Then}}, t.If.Elif...) {
			a.query(branch.Cond, in)
			out = out.or(a.query(branch.Then, in))
		}
		if t.If.Else == nil {
			return out.or(in)
		}
		return out.or(a.query(t.If.Else, in))
	case gojq.TermTypeReduce:
		r := t.Reduce
		return a.loop(&gojq.Foreach{Query: r.Query, Patterns: r.Patterns, Start: r.Start, Update: r.Update}, in)
	case gojq.TermTypeForeach:
		return a.loop(t.Foreach, in)
	default:
		a.record.use()
	}
	return out
}

func (a *analysis) loop(l *gojq.Foreach, in refs) (out refs) {
	a.query(l.Start, in).use()
	a.bind(l.Patterns, a.query(l.Query, in), func() {
		a.query(l.Update, nil).use()
		out = a.query(l.Extract, nil)
	})
	return out
}

func (a *analysis) text(s *gojq.String, in refs) {
	if s != nil {
		for _, q := range s.Queries {
			a.query(q, in).use()
		}
	}
}

func (a *analysis) member(kv *gojq.ObjectKeyVal, in refs) {
	a.text(kv.KeyString, in)
	a.query(kv.KeyQuery, in).or(a.query(kv.Val, in)).use()
	name, isConstant := constant(kv.KeyString)
	switch {
	case strings.HasPrefix(kv.Key, "$"):
		a.variable(kv.Key).use()
	case kv.Val != nil:
	case kv.Key != "" || isConstant:
		in.field(kv.Key + name).use()
	default:
		in.use()
	}
}

func (a *analysis) index(x *gojq.Index, of, in refs) refs {
	if name, ok := constant(x.Str); ok || x.Name != "" {
		return of.field(x.Name + name)
	}
	a.text(x.Str, in)
	a.query(x.Start, in).or(a.query(x.End, in)).use()
	if x.IsSlice && isNumber(x.Start) && isNumber(x.End) {
		return of.lists()
	}
	if !x.IsSlice && x.Start != nil {
		if isNumber(x.Start) {
			return of.elements()
		}
		if name, ok := a.stringLiteral(x.Start); ok {
			return of.field(name)
		}
	}
	of.use()
	return nil
}

// isNumber reports whether q is absent or a number as written.
func isNumber(q *gojq.Query) bool {
	if q == nil {
		return true
	}
	_, err := strconv.Atoi(q.String())
	return err == nil
}

func (a *analysis) stringLiteral(q *gojq.Query) (string, bool) {
	value, ok := a.literal(q)
	s, isString := value.(string)
	return s, ok && isString
}

func (a *analysis) call(f *gojq.Func, in refs) refs {
	if f.Name[0] == '$' {
		return a.variable(f.Name)
	}
	switch f.Name + "/" + strconv.Itoa(len(f.Args)) {
	case "empty/0", "not/0", "type/0", "now/0", "env/0", "input_filename/0", "input_line_number/0":
		return nil
	case "input/0", "inputs/0", "_input/0", "_inputs/0":
		return a.record
	case "values/0", "objects/0", "arrays/0", "strings/0", "numbers/0":
		return in
	case "select/1":
		a.query(f.Args[0], in)
		return in
	case "first/1", "last/1":
		return a.query(f.Args[0], in)
	case "limit/2", "skip/2", "nth/2":
		a.query(f.Args[0], in).use()
		return a.query(f.Args[1], in)
	case "add/1", "IN/2":
		for _, arg := range f.Args {
			a.query(arg, in).use()
		}
		return nil
	case "length/0":
		in.lists()
		return nil
	case "first/0", "last/0":
		return in.elements()
	case "reverse/0":
		return in.lists()
	case "map/1":
		return a.query(f.Args[0], in.elements()).wrap(1)
	case "sort_by/1", "unique_by/1":
		return a.ordered(f, in).wrap(1)
	case "group_by/1":
		return a.ordered(f, in).wrap(2)
	case "min_by/1", "max_by/1":
		return a.ordered(f, in)
	case "has/1":
		if name, ok := a.stringLiteral(f.Args[0]); ok {
			in.field(name)
			return nil
		}
	case "startswith/1", "endswith/1", "contains/1":
		if s, ok := a.stringLiteral(f.Args[0]); ok {
			in.probe(newProbe(f.Name, s))
			return nil
		}
	}
	// Any other function can give its arguments only what it was given, or what they return.
	in.use()
	for _, arg := range f.Args {
		a.query(arg, nil).use()
	}
	return nil
}

// ordered returns the elements of an array that f orders by its argument.
func (a *analysis) ordered(f *gojq.Func, in refs) refs {
	a.query(f.Args[0], in.elements()).use()
	return in.elements()
}
