package query

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/itchyny/gojq"
)

const (
	maxVerdicts = 4096
	maxKey      = 512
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
	for _, condition := range conditions(firstStages(f.query, m)) {
		if inOrder(condition) || calls(condition, "now", "halt", "halt_error") > 0 {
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

func (v *verdicts) of(ctx context.Context, o object) verdict {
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

func (v *verdicts) lookUp(ctx context.Context, o object) verdict {
	found, ok := v.known[string(v.key)]
	if ok {
		return found
	}
	v.credit -= 2
	result, more := v.code.RunWithContext(ctx, o.decode(v.needs, nil), v.values...).Next()
	found.drop = !more
	found.err, _ = result.(error)
	if v.known == nil || len(v.known) == maxVerdicts {
		v.known = map[string]verdict{}
	}
	v.known[string(v.key)] = found
	return found
}

// appendKey spells out all that can be learnt of an object. Different objects
// get the same key only if the need cannot tell them apart.
func (n *need) appendKey(key []byte, o object) []byte {
	for _, field := range n.fields {
		raw := o.find(field.name)
		switch {
		case raw == nil:
			key = append(key, '-')
		case raw[0] == '{' && !field.all():
			var room [8]member
			inner, _ := scan(raw, room[:0])
			key = field.appendKey(append(key, '{'), inner)
		case raw[0] == '"' && !field.whole && len(field.fields) == 0 && field.probesAre(isString):
			key = append(key, '"')
			text := raw[1 : len(raw)-1]
			if bytes.IndexByte(text, '\\') >= 0 || !utf8.Valid(text) {
				text = []byte(new(decoder).unquote(string(text)))
			}
			for _, p := range field.probes {
				key = append(key, p.ofString(text))
			}
		case !field.whole && len(field.fields) == 0 && field.probesAre(isInt) && isSmallInt(raw):
			key = append(key, '0')
			value, _ := strconv.Atoi(string(raw))
			for _, p := range field.probes {
				key = append(key, byte(cmp.Compare(value, p.literal.(int))))
			}
		default:
			key = append(binary.AppendUvarint(append(key, '='), uint64(len(raw))), raw[:min(len(raw), maxKey)]...)
		}
	}
	return key
}

// probe is a test against a literal that cannot fail on a value of the literal's type.
type probe struct {
	test    string // compares, or the name of a function
	literal any    // a string, or for compares an int
}

const compares = "<=>"

func isString(p probe) bool { _, ok := p.literal.(string); return ok }
func isInt(p probe) bool    { return !isString(p) }

func (n *need) probesAre(kind func(probe) bool) bool {
	return !slices.ContainsFunc(n.probes, func(p probe) bool { return !kind(p) })
}

func isSmallInt(raw []byte) bool { return len(raw) < 10 && digitsEnd(raw, 0) == len(raw) }

func (p probe) ofString(text []byte) byte {
	literal := []byte(p.literal.(string))
	switch {
	case p.test == compares:
		return byte(bytes.Compare(text, literal))
	case p.test == "startswith" && bytes.HasPrefix(text, literal),
		p.test == "endswith" && bytes.HasSuffix(text, literal),
		p.test == "contains" && bytes.Contains(text, literal):
		return 1
	}
	return 0
}
