package jq

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/itchyny/gojq"
)

// need is what a filter can learn of a value in a record. A need with nothing
// set still covers whether the value is there, its type and its truth.
type need struct {
	name   string
	whole  bool    // anything at all
	probes []probe // how it compares with literals
	fields []*need // if it is an object, these members
}

// all reports whether the value must be decoded in full for gojq.
func (n *need) all() bool { return n.whole || len(n.probes) > 0 }

// onlyProbed reports whether nothing is learnt of a string but how it compares with literals.
func (n *need) onlyProbed() bool { return !n.whole && len(n.fields) == 0 }

func (n *need) reads(name string) bool {
	return n.all() || slices.ContainsFunc(n.fields, func(f *need) bool { return f.name == name })
}

func (n *need) field(name string) *need {
	for _, f := range n.fields {
		if f.name == name {
			return f
		}
	}
	n.fields = append(n.fields, &need{name: name})
	return n.fields[len(n.fields)-1]
}

// ref says that a value may be a part of a record, or hold it within so many arrays.
type ref struct {
	*need
	arrays int
}

// refs is all that a value may be. A value made only of parts that are needed whole has none.
type refs []ref

// use needs all of the value. Whatever the analysis does not understand ends here.
func (rs refs) use() {
	for _, r := range rs {
		r.whole = true
	}
}

func (rs refs) or(others refs) refs {
	rs = slices.Clip(rs)
	for _, r := range others {
		if !slices.Contains(rs, r) {
			rs = append(rs, r)
		}
	}
	return rs
}

// wrap puts the value in more arrays, or takes it out of some.
func (rs refs) wrap(by int) (out refs) {
	for _, r := range rs {
		out = append(out, ref{r.need, r.arrays + by})
	}
	return out
}

// lists returns the arrays that the filter has built, and uses the rest.
func (rs refs) lists() (out refs) {
	for _, r := range rs {
		if r.arrays > 0 {
			out = append(out, r)
		} else {
			r.whole = true
		}
	}
	return out
}

// parts returns the parts of records, and uses the rest: an error's message would quote them.
func (rs refs) parts() (out refs) {
	for _, r := range rs {
		if r.arrays == 0 {
			out = append(out, r)
		} else {
			r.whole = true
		}
	}
	return out
}

func (rs refs) elements() refs { return rs.lists().wrap(-1) }

func (rs refs) field(name string) (out refs) {
	if strings.ContainsRune(name, utf8.RuneError) { // it would match names that are not UTF-8
		rs.use()
		return nil
	}
	for _, r := range rs.parts() {
		out = append(out, ref{need: r.field(name)})
	}
	return out
}

func (rs refs) probe(p probe) {
	for _, r := range rs.parts() {
		r.probes = append(r.probes, p)
	}
}

// analysis follows the parts of a record through a filter.
type analysis struct {
	*Filter
	record refs
	bound  []binding
}

type binding struct {
	name  string
	value refs
}

// analyse returns what q needs of each record, and whether a result may hold
// one unchanged. That needs no decoding, because it is printed from its line.
func (f *Filter) analyse(q *gojq.Query, m Mode) (root *need, passes bool) {
	root = &need{}
	if !f.transparent() {
		return &need{whole: true}, true
	}
	a := &analysis{Filter: f, record: refs{{need: root}}}
	for _, r := range a.query(q, [...]refs{EachRecord: a.record, Slurped: a.record.wrap(1)}[m]) {
		if r.need == root {
			passes = true
		} else {
			r.whole = true
		}
	}
	return root, passes || root.all()
}

// transparent reports whether every name in the filter means what it means outside it.
func (f *Filter) transparent() bool {
	q := f.query
	shadows := func(p *gojq.Pattern) bool { return slices.Contains(f.names, p.Name) }
	shadowsByKey := func(p *gojq.PatternObject) bool { return slices.Contains(f.names, p.Key) }
	return len(q.Imports) == 0 && len(nodes[gojq.FuncDef](q)) == 0 &&
		!slices.ContainsFunc(nodes[gojq.Pattern](q), shadows) &&
		!slices.ContainsFunc(nodes[gojq.PatternObject](q), shadowsByKey)
}

// literal returns the string or integer that q always is.
func (f *Filter) literal(q *gojq.Query) (value any, ok bool) {
	switch t := q.Term; {
	case t == nil || len(t.SuffixList) > 0:
	case t.Type == gojq.TermTypeString:
		return constant(t.Str)
	case t.Type == gojq.TermTypeNumber:
		n, err := strconv.Atoi(t.Number)
		return n, err == nil
	case t.Type == gojq.TermTypeFunc:
		if i := slices.Index(f.names, t.Func.Name); i >= 0 {
			s, ok := f.values[i].(string)
			return s, ok
		}
	}
	return nil, false
}

func (a *analysis) variable(name string) (out refs) {
	// Every binding in scope counts, shadowed or not: that can only need more.
	for _, b := range a.bound {
		if b.name == name {
			out = out.or(b.value)
		}
	}
	return out
}

// bind gives a value to patterns, for as long as body runs.
func (a *analysis) bind(patterns []*gojq.Pattern, value refs, body func()) {
	outer := a.bound
	if len(patterns) == 1 && patterns[0].Name != "" {
		a.bound = append(slices.Clip(outer), binding{patterns[0].Name, value})
	} else {
		// The keys of a pattern are queries too, which may reach for anything.
		value.use()
		keys := nodes[gojq.PatternObject](&gojq.Query{Patterns: patterns})
		if slices.ContainsFunc(keys, func(p *gojq.PatternObject) bool { return p.Key == "" }) {
			a.record.use()
		}
	}
	body()
	a.bound = outer
}
