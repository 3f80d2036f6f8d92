package shell

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// maxOthers is how many values a variable keeps beside its last.
const maxOthers = 8

// branches is what follows from walking every branch, where a shell takes one: a variable
// may hold another value than the last that it was given.
type branches struct {
	others map[string][]Data // by variable
	// before has what each variable that the present branch sets could hold until then.
	before   map[string][]Data
	inBranch bool
	// doubted are the variables with other values that the present statement has read.
	doubted []doubt
}

type doubt struct {
	name   string
	values []Data
}

// values returns all that a variable may hold, with the last that it was given at the end.
func (w *walker) values(name string) []Data {
	last, isSet := w.variables[name]
	if !isSet {
		return nil
	}
	return append(slices.Clip(w.others[name]), last)
}

// bind gives a variable a value.
func (w *walker) bind(name string, value Data) {
	if _, noted := w.before[name]; w.inBranch && !noted {
		put(&w.before, name, w.values(name))
	}
	delete(w.others, name)
	put(&w.variables, name, value)
}

// maybe walks something that a shell may pass over.
func (w *walker) maybe(walk func() Data) Data {
	outer, nested := w.before, w.inBranch
	w.before, w.inBranch = nil, true
	out := walk()
	inner := w.before
	w.before, w.inBranch = outer, nested
	for name, values := range inner {
		if _, noted := w.before[name]; nested && !noted {
			put(&w.before, name, values)
		}
		for _, v := range values {
			others := w.others[name]
			// An empty value only declares the variable.
			if v.Text != "" && v != w.variables[name] && len(others) < maxOthers && !slices.Contains(others, v) {
				put(&w.others, name, append(others, v))
			}
		}
	}
	return out
}

// branch walks statements that a shell may pass over.
func (w *walker) branch(list []*syntax.Stmt, sc scope) Data {
	return w.maybe(func() Data { return w.stmts(list, sc) })
}

// noteRead notes that the present statement depends on a variable.
func (w *walker) noteRead(name string) {
	if len(w.others[name]) > 0 && !slices.ContainsFunc(w.doubted, func(d doubt) bool { return d.name == name }) {
		w.doubted = append(w.doubted, doubt{name, w.values(name)})
	}
}

// everyWay walks a statement, and again with each value of the variables that it reads.
func (w *walker) everyWay(s *syntax.Stmt, sc scope) Data {
	outer, dir := w.doubted, w.dir
	w.doubted = nil
	out := w.stmt(s, sc)
	for _, d := range w.doubted {
		cost := len(d.values) * max(1, offset(s.End(), sc.text)-offset(s.Pos(), sc.text))
		if cost > w.unroll {
			break
		}
		w.unroll -= cost
		budget := w.budget
		for _, value := range d.values {
			out.Marks |= w.maybe(func() Data {
				w.dir, w.doubted = dir, nil
				w.bind(d.name, value)
				return w.stmt(s, sc)
			}).Marks
		}
		// What was expanded again must not make the rest of the script too complex.
		w.unroll, w.budget = w.unroll-(budget-w.budget), budget
	}
	w.doubted = outer
	return out
}
