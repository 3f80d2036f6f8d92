package host

import (
	"slices"
	"unicode/utf8"

	"audit-logger/internal/log/record"
)

const (
	// maxValues is how many values of an event are decoded. Each can cost 400 bytes, where its text took four.
	maxValues = 12_000
	// maxJudged is the same for a policy, which needs the arguments whole.
	maxJudged = 1_000_000
	// fewMembers is the size up to which an object or array keeps all of its members.
	fewMembers = 64
	// maxNarrowing is how deep narrow looks for the bulk. Each level is another pass over it.
	maxNarrowing = 6
)

// tooWide reports whether JSON holds more than limit values.
func tooWide(raw []byte, limit int) bool { return len(raw) > limit && weigh(raw, limit) > limit }

// weigh returns about how many values JSON holds. It stops counting past limit.
func weigh(raw []byte, limit int) int {
	n := 1
	for at := 0; at < len(raw) && n <= limit; at++ {
		switch raw[at] {
		case '"':
			if at = record.ValueEnd(raw, at) - 1; at < 0 {
				return n
			}
		case ',', '[', '{':
			n++
		}
	}
	return n
}

// member is an object's member, or with no name an array's item.
type member struct {
	name, value []byte // JSON
	at          int
	weight      int
}

// members visits the members of an object or array until visit returns false.
// It reports whether they were well formed.
func members(raw []byte, visit func(member) bool) bool {
	c := record.Open(raw, 0)
	for at := 1; c.Next(); at = record.SkipSpace(raw, int(c.End)) + 1 {
		m := member{value: c.Raw(), at: at}
		if raw[0] == '{' {
			m.name = raw[c.Name-1 : c.NameEnd+1]
		}
		if !visit(m) {
			return true
		}
	}
	return c.Whole() && c.End > 0 // narrow has nothing to share out in an empty one
}

// narrow appends a JSON value with about budget values at most. What does not
// fit becomes a string of its JSON. Small members are served first, so that
// padding never pushes out its neighbours. It returns nil for bad JSON.
func narrow(b, raw []byte, budget, depth int) []byte {
	if weigh(raw, budget) <= max(budget, 2) {
		return append(b, raw...)
	}
	if depth == maxNarrowing || budget < 2 || raw[0] != '{' && raw[0] != '[' {
		return appendCut(b, raw)
	}
	var all []member
	if !members(raw, func(m member) bool {
		m.weight = weigh(m.value, budget)
		all = append(all, m)
		return len(all) <= fewMembers
	}) {
		return nil
	}
	if len(all) > fewMembers {
		return narrowMany(b, raw, budget)
	}
	fair, heavy := budget/len(all), 0
	for _, m := range all {
		if m.weight > fair {
			heavy++
		} else {
			budget -= m.weight
		}
	}
	b = append(b, raw[0])
	for _, m := range all {
		if m.weight <= fair {
			b = m.append(b)
			continue
		}
		b = narrow(m.appendName(b), m.value, budget/heavy, depth+1)
		if b == nil {
			return nil
		}
		b = append(b, ',')
	}
	return append(b[:len(b)-1], raw[len(raw)-1])
}

// narrowMany keeps the members that fit, then a string of the rest. Code is kept wherever it stands.
func narrowMany(b, raw []byte, budget int) []byte {
	b = append(b, raw[0])
	restAt := 0
	if !members(raw, func(m member) bool {
		if restAt == 0 {
			if budget -= weigh(m.value, budget); budget < 0 {
				restAt = m.at
			}
		}
		if restAt == 0 || m.name != nil && m.value[0] == '"' && holdsCode(record.String(m.name)) {
			b = m.append(b)
		}
		return restAt == 0 || m.name != nil
	}) {
		return nil
	}
	if restAt == 0 {
		return append(b[:len(b)-1], raw[len(raw)-1])
	}
	if raw[0] == '{' {
		b = append(b, `"cut":`...)
	}
	return append(appendCut(b, raw[restAt:len(raw)-1]), raw[len(raw)-1])
}

// appendCut appends JSON as a string. The note tells readers that they cannot see the values in it.
func appendCut(b, raw []byte) []byte {
	return record.AppendString(b, string(raw)+record.CutNote(utf8.RuneCount(raw)))
}

// holdsCode reports whether an argument of this name may be run. The tool is not known yet.
func holdsCode(name string) bool {
	return slices.Contains([]string{"command", "cmd", "script", "code", "input", "data", "text", "literal"}, name)
}

func (m member) appendName(b []byte) []byte {
	if m.name == nil {
		return b
	}
	return append(append(b, m.name...), ':')
}

func (m member) append(b []byte) []byte { return append(append(m.appendName(b), m.value...), ',') }
