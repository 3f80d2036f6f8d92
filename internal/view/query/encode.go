package query

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"unicode/utf8"
	"unsafe"

	"github.com/itchyny/gojq"

	"audit-logger/internal/jq"
	"audit-logger/internal/log/record"
	"audit-logger/internal/plain"
)

// Format says how results are written. The zero value is one line of JSON for each.
type Format struct {
	Raw      bool // strings without quotes
	Join     bool // no newline after a result
	Pretty   bool
	Indent   record.Opt[string] // of one level; two spaces unless set
	Colour   bool
	SortKeys bool
	// Terminal makes control and bidirectional characters visible.
	Terminal bool
}

// encoder appends results to out. gojq's objects have no order, so it takes one from elsewhere.
type encoder struct {
	Format
	out []byte
	// stored appends the line of a record that has not been changed, and else nothing.
	stored func([]byte, map[string]any) []byte
	// shapes are the keys of the objects that the filter spells out.
	shapes [][]string
	// current is the record in hand, whose order a changed copy keeps.
	current jq.Object

	compact []byte
}

func (e *encoder) result(v any) {
	s, isString := v.(string)
	switch {
	case isString && e.Raw && e.Terminal:
		e.out = append(e.out, plain.Block(s)...)
	case isString && e.Raw:
		e.out = append(e.out, s...)
	case e.Pretty || e.Colour || e.Terminal:
		e.compact = e.value(e.compact[:0], v)
		if e.Terminal {
			e.compact = plain.JSON(e.compact)
		}
		e.out = e.layOut(e.out, e.compact)
	default:
		e.out = e.value(e.out, v)
	}
	if !e.Join {
		e.out = append(e.out, '\n')
	}
}

func (e *encoder) value(b []byte, v any) []byte {
	switch v := v.(type) {
	case nil:
		return append(b, "null"...)
	case bool:
		return strconv.AppendBool(b, v)
	case int:
		return strconv.AppendInt(b, int64(v), 10)
	case json.Number:
		return append(b, v...)
	case string:
		return appendString(b, v)
	case []any:
		b = append(b, '[')
		for i, element := range v {
			if i > 0 {
				b = append(b, ',')
			}
			b = e.value(b, element)
		}
		return append(b, ']')
	case map[string]any:
		return e.object(b, v)
	}
	encoded, _ := gojq.Marshal(v) // it never fails
	return append(b, encoded...)
}

func (e *encoder) object(b []byte, m map[string]any) []byte {
	if !e.SortKeys {
		if longer := e.stored(b, m); len(longer) > len(b) {
			return longer
		}
	}
	var room [32]string
	b = append(b, '{')
	for i, key := range e.keys(m, room[:0]) {
		if i > 0 {
			b = append(b, ',')
		}
		b = e.value(append(appendString(b, key), ':'), m[key])
	}
	return append(b, '}')
}

// keys returns m's keys as the filter wrote them, or as the record has them, or else sorted.
func (e *encoder) keys(m map[string]any, keys []string) []string {
	lacks := func(key string) bool { _, ok := m[key]; return !ok }
	for _, shape := range e.shapes {
		if len(shape) == len(m) && !e.SortKeys && !slices.ContainsFunc(shape, lacks) {
			return shape
		}
	}
	if !e.SortKeys && !lacks("ts") && len(e.current.Members) <= 2*cap(keys) {
		for key := range e.current.Names() {
			if !lacks(key) && !slices.Contains(keys, key) {
				keys = append(keys, key)
			}
		}
	}
	if known := len(keys); known < len(m) {
		for key := range maps.Keys(m) {
			if !slices.Contains(keys[:known], key) {
				keys = append(keys, key)
			}
		}
		slices.Sort(keys[known:])
	}
	return keys
}

// appendString writes what gojq would, and leaves the rarer escapes to it.
func appendString(b []byte, s string) []byte {
	start, text := len(b), unsafe.Slice(unsafe.StringData(s), len(s)) // only read
	b = append(b, '"')
	for ok := utf8.ValidString(s) && bytes.IndexByte(text, 0x7f) < 0; ok; {
		n := record.NextSpecial(text, 0)
		b = append(b, text[:n]...)
		if n == len(text) {
			return append(b, '"')
		}
		escape := bytes.IndexByte([]byte("\n\"\\\t\r"), text[n])
		ok = escape >= 0
		if ok {
			b, text = append(b, '\\', `n"\tr`[escape]), text[n+1:]
		}
	}
	encoded, _ := gojq.Marshal(s)
	return append(b[:start], encoded...)
}

// jq's colours.
const (
	colourKey    = "\x1b[34;1m"
	colourString = "\x1b[32m"
	colourNull   = "\x1b[90m"
	colourReset  = "\x1b[0m"
)

// layOut indents and colours valid JSON. It works on the text, so keys keep their order and numbers their digits.
func (f Format) layOut(b, text []byte) []byte {
	depth, indent := 0, "  "
	if f.Indent.Set {
		indent = f.Indent.Value
	}
	newline := func() {
		if f.Pretty {
			b = append(b, '\n')
			for range depth {
				b = append(b, indent...)
			}
		}
	}
	for i := record.SkipSpace(text, 0); i < len(text); {
		c, next := text[i], record.SkipSpace(text, i+1)
		switch c {
		case '{', '[':
			b = append(b, c)
			if text[next] == '}' || text[next] == ']' {
				b, next = append(b, text[next]), record.SkipSpace(text, next+1)
			} else {
				depth++
				newline()
			}
		case '}', ']':
			depth--
			newline()
			b = append(b, c)
		case ',':
			b = append(b, c)
			newline()
		case ':':
			b = append(b, c)
			if f.Pretty {
				b = append(b, ' ')
			}
		default:
			end := record.ValueEnd(text, i)
			next = record.SkipSpace(text, end)
			b = f.paint(b, text[i:end], next < len(text) && text[next] == ':')
		}
		i = next
	}
	return b
}

func (f Format) paint(b, token []byte, isKey bool) []byte {
	colour := colourNull
	switch {
	case !f.Colour || token[0] != '"' && token[0] != 'n':
		return append(b, token...)
	case isKey:
		colour = colourKey
	case token[0] == '"':
		colour = colourString
	}
	return append(append(append(b, colour...), token...), colourReset...)
}
