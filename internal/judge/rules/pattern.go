package rules

import (
	"fmt"
	"strings"
	"sync"

	"audit-logger/internal/plain"
)

// A pattern describes one command. It is written as words: first the programs
// that it applies to, then terms that must all hold. A word lists alternatives
// with |, and a term that starts with ! must not hold.
//
//	nc -e|-c !-l
//
// The program * is any program, and name.* is name with any extension, also
// when an interpreter runs it. In a term, * is any text and % is a space:
//
//	-x  --long     an option, also in a cluster, or exactly that argument
//	--long=glob    an option's value
//	^glob          the first operand
//	~glob          anywhere in the arguments and literal input, as one text
//	glob           any one argument
//	read:PLACE     a file that is read; likewise write:, delete: and names:
//	input:MARK     data that reaches the command; likewise stdin: and code:
//	does:ACT       what the interpreter code that the command runs does
//	is:FACT        one of the tests in facts.go
//
// Globs are matched against text in lower case.
type pattern struct {
	rule  *Rule
	order int
	terms []term
}

type term struct {
	atoms   []atom
	negated bool
}

type atom struct {
	kind       kind
	name, glob string
	bits       uint64
	fact       func(*subject) bool
}

type kind uint8

// The kinds before sets are answered by a set of bits in the subject.
const (
	reads kind = iota
	writes
	deletes
	input
	stdin
	code
	does
	sets
	names
	fact
	option
	optionValue
	firstOperand
	anywhere
	argument
)

// index finds the few patterns that a command could meet.
type index struct {
	rules     []Rule
	byProgram map[string][]*pattern
	byStem    map[string][]*pattern
	// bySet holds patterns for any program, under the set that their first term
	// needs. The last entry is for those that need none.
	bySet [sets + 1][]*pattern
}

var compiled = sync.OnceValue(compile)

func compile() *index {
	x := &index{rules: Rules(), byProgram: make(map[string][]*pattern, 800), byStem: make(map[string][]*pattern, 100)}
	for i := range x.rules {
		for _, text := range x.rules[i].When {
			programs, rest, _ := strings.Cut(text, " ")
			p := &pattern{rule: &x.rules[i], order: i, terms: parseTerms(rest)}
			if programs == "*" {
				k := p.gate()
				x.bySet[k] = append(x.bySet[k], p)
				continue
			}
			for name := range strings.SplitSeq(programs, "|") {
				if stem, ok := strings.CutSuffix(name, ".*"); ok {
					x.byStem[stem] = append(x.byStem[stem], p)
				} else {
					x.byProgram[name] = append(x.byProgram[name], p)
				}
			}
		}
	}
	return x
}

// gate returns the set that cannot be empty if the pattern holds, or sets.
func (p *pattern) gate() kind {
	if first := p.terms[0]; !first.negated && len(first.atoms) == 1 {
		return min(first.atoms[0].kind, sets)
	}
	return sets
}

func parseTerms(text string) []term {
	terms := make([]term, 0, strings.Count(text, " ")+1)
	for word := range strings.FieldsSeq(text) {
		word, negated := strings.CutPrefix(word, "!")
		atoms := make([]atom, 0, strings.Count(word, "|")+1)
		for alternative := range strings.SplitSeq(word, "|") {
			a := parseAtom(strings.ReplaceAll(alternative, "%", " "))
			if last := len(atoms) - 1; last >= 0 && a.kind <= names && atoms[last].kind == a.kind {
				atoms[last].bits |= a.bits
			} else {
				atoms = append(atoms, a)
			}
		}
		terms = append(terms, term{atoms, negated})
	}
	return terms
}

func parseAtom(text string) atom {
	colon := strings.IndexByte(text, ':') + 1
	switch name := text[colon:]; text[:colon] {
	case "read:":
		return atom{kind: reads, bits: placeBit(name)}
	case "write:":
		return atom{kind: writes, bits: placeBit(name)}
	case "delete:":
		return atom{kind: deletes, bits: placeBit(name)}
	case "names:":
		return atom{kind: names, bits: placeBit(name)}
	case "input:":
		return atom{kind: input, bits: bit(markNames, name)}
	case "stdin:":
		return atom{kind: stdin, bits: bit(markNames, name)}
	case "code:":
		return atom{kind: code, bits: bit(markNames, name)}
	case "does:":
		return atom{kind: does, bits: bit(actNames, name)}
	case "is:":
		return atom{kind: fact, fact: factNamed(name)}
	}
	name, value, hasValue := strings.Cut(text, "=")
	switch {
	case text[0] == '^':
		return atom{kind: firstOperand, glob: text[1:]}
	case text[0] == '~':
		return atom{kind: anywhere, glob: "*" + text[1:] + "*"}
	case text[0] != '-' || strings.Contains(name, "*"):
		return atom{kind: argument, glob: text}
	case hasValue:
		return atom{kind: optionValue, name: name, glob: value}
	}
	return atom{kind: option, name: text}
}

// bit returns the bit for a name's position in a list. The rules are part of
// the program, so a name that is not listed is a bug that any test will meet.
func bit(list, name string) uint64 {
	b := uint64(1)
	for item := range strings.FieldsSeq(list) {
		if item == name {
			return b
		}
		b <<= 1
	}
	panic(fmt.Sprintf("rules: %q is not one of: %s", name, list))
}

func (p *pattern) holds(s *subject) bool {
	for i := range p.terms {
		t := &p.terms[i]
		met := false
		for k := 0; k < len(t.atoms) && !met; k++ {
			met = t.atoms[k].holds(s)
		}
		if met == t.negated {
			return false
		}
	}
	return true
}

func (a *atom) holds(s *subject) bool {
	switch a.kind {
	case names:
		return s.named()&a.bits != 0
	case fact:
		return a.fact(s)
	case option:
		for _, arg := range s.Args {
			if arg.Text == a.name && !s.Wraps { // a wrapper's later arguments are not its own
				return true
			}
		}
		return s.Has(a.name)
	case optionValue:
		for _, o := range s.Options {
			if o.Name == a.name && plain.Glob(a.glob, strings.ToLower(o.Value.Text)) {
				return true
			}
		}
		return false
	case firstOperand:
		return len(s.Operands) > 0 && plain.Glob(a.glob, strings.ToLower(s.Operand(0)))
	case anywhere:
		return plain.Glob(a.glob, s.text())
	case argument:
		for _, arg := range s.words() {
			if plain.Glob(a.glob, arg) {
				return true
			}
		}
		return false
	}
	return s.sets[a.kind]&a.bits != 0
}

// anyGlob matches text against a list of globs separated by |.
func anyGlob(list, text string) bool {
	for pattern := range strings.SplitSeq(list, "|") {
		if plain.Glob(pattern, text) {
			return true
		}
	}
	return false
}
