package jq

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"strconv"
	"unicode/utf8"

	"audit-logger/internal/log/record"
	"audit-logger/internal/log/search"
)

// maxKey bounds what a guard remembers of a record.
const maxKey = 512

// probe is a test against a literal that cannot fail on a value of the literal's type.
type probe struct {
	test   string // compares, or the name of a function
	text   []byte // the literal, if it is a string; never nil then
	number int
	// verbatim is a part of the text that a string must show, unless it has a \u, to pass a test other than compares.
	verbatim []byte
}

const compares = "<=>"

// newProbe takes a string, or for compares an int.
func newProbe(test string, literal any) probe {
	if s, ok := literal.(string); ok {
		return probe{test: test, text: append([]byte{}, s...), verbatim: []byte(record.Verbatim(s))}
	}
	return probe{test: test, number: literal.(int)}
}

// appendKey spells out all that can be learnt of an object. Different objects
// get the same key only if the need cannot tell them apart.
func (n *need) appendKey(key []byte, o Object) []byte {
	for _, field := range n.fields {
		switch raw := o.find(field.name); {
		case raw == nil:
			key = append(key, '-')
		case raw[0] == '{' && !field.all():
			var room [8]record.Member
			inner, _ := Scan(raw, room[:0])
			key = field.appendKey(append(key, '{'), inner)
		default:
			if probed, ok := field.appendProbes(key, raw); ok {
				key = probed
			} else {
				key = append(binary.AppendUvarint(append(key, '='), uint64(len(raw))), raw[:min(len(raw), maxKey)]...)
			}
		}
	}
	return key
}

// appendProbes appends how a value stands to each literal, if nothing else can be learnt of it.
func (n *need) appendProbes(key, raw []byte) ([]byte, bool) {
	isString := raw[0] == '"'
	if !n.onlyProbed() || !isString && (len(raw) > 9 || bytes.ContainsFunc(raw, isNoDigit)) {
		return nil, false
	}
	if isString && n.lacksEveryText(raw) && search.Odd(raw) == len(raw) {
		return append(append(key, '"'), make([]byte, len(n.probes))...), true
	}
	number := 0
	text := record.Opt[[]byte]{} // decoded once a probe needs it
	if isString {
		key = append(key, '"')
	} else {
		key = append(key, '0')
		number, _ = strconv.Atoi(string(raw))
	}
	for i := range n.probes {
		switch p := &n.probes[i]; {
		case isString != (p.text != nil):
			return nil, false
		case p.isPlainlyIn(raw):
			key = append(key, 1)
		case isString:
			if !text.Set {
				text = record.Some(unquoted(raw))
			}
			key = append(key, p.ofString(text.Value))
		default:
			key = append(key, byte(cmp.Compare(number, p.number)))
		}
	}
	return key, true
}

// lacksEveryText reports whether a string in some JSON without \u is sure to fail every probe, and is only probed.
func (n *need) lacksEveryText(raw []byte) bool {
	for i := range n.probes {
		if p := &n.probes[i]; p.test == compares || search.Index(raw, p.verbatim) >= 0 {
			return false
		}
	}
	return n.onlyProbed()
}

// isPlainlyIn reports whether a JSON value is a string that passes "contains" as it is spelled.
func (p *probe) isPlainlyIn(raw []byte) bool {
	if raw[0] != '"' || p.test != "contains" || len(p.verbatim) < len(p.text) {
		return false
	}
	return search.Unescaped(raw, search.Index(raw, p.text))
}

func unquoted(raw []byte) []byte {
	text := raw[1 : len(raw)-1]
	for _, c := range text {
		if c == '\\' || c >= utf8.RuneSelf {
			return []byte(new(decoder).unquote(string(text)))
		}
	}
	return text
}

func (p *probe) ofString(text []byte) byte {
	switch {
	case p.test == compares:
		return byte(bytes.Compare(text, p.text))
	case p.test == "startswith" && bytes.HasPrefix(text, p.text),
		p.test == "endswith" && bytes.HasSuffix(text, p.text),
		p.test == "contains" && bytes.Contains(text, p.text):
		return 1
	}
	return 0
}

func isNoDigit(c rune) bool { return c < '0' || c > '9' }
