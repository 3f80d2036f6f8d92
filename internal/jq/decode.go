package jq

import (
	"encoding/json"
	"errors"
	"iter"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"audit-logger/internal/log/record"
)

// Decode returns a stored line as a filter sees it. Numbers are json.Number, so none is rounded.
func Decode(line []byte) (map[string]any, error) {
	o, err := Scan(line, nil)
	if err != nil {
		return nil, err
	}
	return o.decodeAll(string(line), nil), nil
}

// DecodeValue is Decode for any JSON value.
func DecodeValue(text []byte) (any, error) {
	if end := record.CheckedEnd(text, record.SkipSpace(text, 0)); end < 0 || record.SkipSpace(text, end) != len(text) {
		return nil, errors.New("not JSON")
	}
	return (&decoder{text: string(text)}).value(), nil
}

// decode returns the part of o that is needed, in the empty map into if that is not nil.
func (o Object) decode(n *need, into map[string]any) map[string]any {
	if n.all() {
		return o.decodeAll(string(o.Text), into)
	}
	if into == nil {
		into = make(map[string]any, len(n.fields))
	}
	for _, field := range n.fields {
		switch raw := o.find(field.name); {
		case raw == nil:
		case raw[0] == '{' && !field.all():
			var room [8]record.Member
			inner, _ := Scan(raw, room[:0])
			into[field.name] = inner.decode(field, nil)
		case field.onlyProbed() && len(field.probes) == 1 && field.probes[0].isPlainlyIn(raw):
			into[field.name] = string(field.probes[0].text) // the filter cannot tell it from the whole string
		default:
			d := decoder{text: string(raw)}
			into[field.name] = d.whole()
		}
	}
	return into
}

// DecodeAll returns the whole object. Its strings are parts of text, which must be a copy of o.Text.
func (o Object) DecodeAll(text string) map[string]any { return o.decodeAll(text, nil) }

// Names returns the names of the members, in their order.
func (o Object) Names() iter.Seq[string] {
	return func(yield func(string) bool) {
		if len(o.Members) == 0 {
			return
		}
		text := string(o.Text[:o.Members[len(o.Members)-1].NameEnd])
		for _, m := range o.Members {
			if !yield(unescape(text[m.Name:m.NameEnd])) {
				return
			}
		}
	}
}

// decodeAll takes a copy of o's text, which then serves every string.
func (o Object) decodeAll(text string, into map[string]any) map[string]any {
	if into == nil {
		into = make(map[string]any, len(o.Members))
	}
	valid := utf8.ValidString(text)
	for _, m := range o.Members {
		name := text[m.Name:m.NameEnd]
		d := decoder{text: text[:m.End], at: int(m.Value), valid: valid}
		if m.Escaped || !valid {
			name = d.unquote(name)
		}
		into[name] = d.whole()
	}
	return into
}

// decoder builds values from JSON that scan has passed, so it checks nothing.
type decoder struct {
	text  string
	at    int
	valid bool // text is known to be UTF-8
}

// whole decodes a value that runs to the end of the text.
func (d *decoder) whole() any {
	if d.text[d.at] == '"' {
		return d.unquote(d.text[d.at+1 : len(d.text)-1])
	}
	return d.value()
}

// peek passes over space and separators, and returns the next byte.
func (d *decoder) peek() byte {
	for ; ; d.at++ {
		if c := d.text[d.at]; c > ' ' && c != ',' && c != ':' {
			return c
		}
	}
}

func (d *decoder) value() any {
	switch d.peek() {
	case '"':
		return d.str()
	case '{':
		m := map[string]any{}
		for d.at++; d.peek() != '}'; {
			name := d.str()
			m[name] = d.value()
		}
		d.at++
		return m
	case '[':
		list := []any{}
		for d.at++; d.peek() != ']'; {
			list = append(list, d.value())
		}
		d.at++
		return list
	case 't':
		d.at += len("true")
		return true
	case 'f':
		d.at += len("false")
		return false
	case 'n':
		d.at += len("null")
		return nil
	}
	start := d.at
	for d.at < len(d.text) && (d.text[d.at]-'0' < 10 || strings.IndexByte("+-.eE", d.text[d.at]) >= 0) {
		d.at++
	}
	return json.Number(d.text[start:d.at])
}

func (d *decoder) str() string {
	start := d.at + 1
	for d.at = start; d.text[d.at] != '"'; d.at++ {
		if d.text[d.at] == '\\' {
			d.at++
		}
	}
	d.at++
	return d.unquote(d.text[start : d.at-1])
}

// unquote returns the text between a string's quotes. Each byte that is not UTF-8 becomes U+FFFD.
func (d *decoder) unquote(s string) string {
	if !d.valid && !utf8.ValidString(s) {
		s = string([]rune(s))
	}
	return unescape(s)
}

func unescape(s string) string {
	i := strings.IndexByte(s, '\\')
	if i < 0 {
		return s
	}
	var b strings.Builder
	b.Grow(len(s))
	for ; i >= 0; i = strings.IndexByte(s, '\\') {
		b.WriteString(s[:i])
		c := s[i+1]
		s = s[i+2:]
		if c != 'u' {
			b.WriteByte("\n\"\\\t\r/\b\f"[strings.IndexByte(`n"\tr/bf`, c)])
			continue
		}
		r := record.HexRune(s[:4])
		s = s[4:]
		if utf16.IsSurrogate(r) && strings.HasPrefix(s, `\u`) {
			if pair := utf16.DecodeRune(r, record.HexRune(s[2:6])); pair != utf8.RuneError {
				r, s = pair, s[6:]
			}
		}
		b.WriteRune(r) // a lone surrogate is written as U+FFFD
	}
	b.WriteString(s)
	return b.String()
}
