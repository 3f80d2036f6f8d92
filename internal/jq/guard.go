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

// compiledGuard is the select, or several, that every record meets first. Records that
// agree in all that it can learn get the same verdict, so gojq is asked about
// one of them, and the others need no decoding.
type compiledGuard struct {
	code   *gojq.Code
	values []any
	needs  *need
	texts  [][]string // see requiredTexts
}

// compileGuard returns the filter's guard, or nil.
func (f *Filter) compileGuard(m Mode) *compiledGuard {
	if !f.transparent() {
		return nil
	}
	var g *compiledGuard
	var selects *gojq.Query
	all := conditions(firstStages(f.query, m))
	for i, condition := range all {
		if i == maxConditions || inOrder(condition) || calls(condition, "now", "halt", "halt_error") > 0 {
			break
		}
		next := call("select", condition)
		if own, _ := f.analyse(next, EachRecord); own.all() || g != nil && own.open() {
			break // with this condition few records would be alike
		}
		if selects != nil {
			next = pipe(selects, next)
		}
		code, err := f.compile(next, noStream{})
		if err != nil {
			break // it uses a variable or label of the filter's
		}
		needs, _ := f.analyse(next, EachRecord)
		g, selects = &compiledGuard{code, f.values, needs, f.requiredTexts(all[:i+1])}, next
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
func firstStages(q *gojq.Query, m Mode) []*gojq.Query {
	switch reads := readsStream(q); {
	case calls(q, "input_filename", "input_line_number") > 0:
	case m == EachRecord && reads == 0:
		return stages(q)
	case m == Slurped && reads == 0:
		return overElements(stages(q))
	case m == NullInput && reads == 1:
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

// Verdict is what a guard does with a record: drops it, fails on it, or neither.
type Verdict struct {
	Drop bool
	Err  error
}

// Guard applies a filter's leading selects, and remembers their verdicts. It is for one goroutine.
// That of a filter without any has no verdict on anything.
type Guard struct {
	*compiledGuard
	search       *fieldSearch
	known        map[string]Verdict
	key, lastKey []byte
	last         Verdict
	credit       int // hits less misses
}

// NewGuard returns a guard that has seen no record yet.
func (p *Plan) NewGuard() *Guard {
	if p.guard == nil {
		return &Guard{}
	}
	return &Guard{compiledGuard: p.guard, search: newFieldSearch(p.guard.needs, p.guard.texts)}
}

// Active reports whether there is a guard, and the records are enough like each other for it to save time.
func (g *Guard) Active() bool { return g.compiledGuard != nil && g.credit > -maxVerdicts }

// Reads reports whether a field can make any difference to a verdict.
func (g *Guard) Reads(field string) bool { return g.compiledGuard != nil && g.needs.reads(field) }

// Search sets the lines that OfLine looks at.
func (g *Guard) Search(lines []byte) {
	if g.search != nil {
		g.search.reset(lines, false)
	}
}

// SearchLine is Search for one whole line, without its newline.
func (g *Guard) SearchLine(line []byte) {
	if g.search != nil {
		g.search.reset(line, true)
	}
}

// OfLine returns the end of the line at an offset and its verdict, without scanning
// it. The verdict is empty unless a search for the guard's fields is sure of them.
func (g *Guard) OfLine(ctx context.Context, at int) (end int, v Verdict) {
	if g.search == nil || !g.Active() {
		return 0, v
	}
	end, sure := g.search.lineEnd(at)
	if !sure {
		return 0, v
	}
	if g.search.lacksText(at, end) {
		return end, Verdict{Drop: true}
	}
	o, sure := g.search.fields(at, end)
	if !sure {
		return 0, v
	}
	return end, g.Of(ctx, o)
}

// Of returns the verdict on a record.
func (g *Guard) Of(ctx context.Context, o Object) Verdict {
	if !g.Active() {
		return Verdict{}
	}
	g.key = g.needs.appendKey(g.key[:0], o)
	if len(g.key) > maxKey {
		return Verdict{}
	}
	g.credit++
	if g.known == nil || !bytes.Equal(g.key, g.lastKey) {
		verdict, ok := g.lookUp(ctx, o.Text)
		if !ok {
			return Verdict{}
		}
		g.last, g.key, g.lastKey = verdict, g.lastKey, g.key
	}
	return g.last
}

func (g *Guard) lookUp(ctx context.Context, line []byte) (Verdict, bool) {
	found, ok := g.known[string(g.key)]
	if ok {
		return found, true
	}
	g.credit -= 2
	o, err := Scan(line, nil)
	if err != nil {
		return found, false // a search does not see all damage
	}
	result, more := g.code.RunWithContext(ctx, o.decode(g.needs, nil), g.values...).Next()
	if ctx.Err() != nil {
		return found, false // the run is over, and it was not the filter that failed
	}
	found.Drop = !more
	found.Err, _ = result.(error)
	if g.known == nil || len(g.known) == maxVerdicts {
		g.known = map[string]Verdict{}
	}
	g.known[string(g.key)] = found
	return found, true
}
