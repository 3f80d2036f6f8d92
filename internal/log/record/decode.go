package record

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Record is a line as readers see it. The envelope is decoded and owns its
// strings. Content is decoded when asked for, from Line.
type Record struct {
	Envelope
	// Line points into the reader's buffer: Clone a record to keep its content.
	Line []byte
	// Sealed is false for an older logger's line, and for one that was re-encoded.
	Sealed bool
	// Withheld says that the record had content, which this line lacks: it was erased or left out of an export.
	Withheld bool

	contentAt int // where the members that may hold content start; 0 for none
}

// Decode reads any line that is a JSON object, sealed or not. It proves nothing.
func (r *Record) Decode(line []byte) error {
	*r = Record{Line: line}
	l, err := Split(line)
	if err != nil {
		r.contentAt = bytes.IndexByte(line, '{') + 1
		whole := Walk(line, func(name, value []byte) bool {
			if !isContentName(string(name)) && !isSealName(string(name)) {
				r.set(string(name), string(value))
			}
			return true
		})
		if !whole {
			return ErrObject
		}
		return nil
	}
	r.Sealed, r.Withheld = true, l.Digest != nil && l.Content == nil
	if l.Content != nil {
		r.contentAt = len(l.Envelope) + 1
	}
	return r.DecodeFields(l.Fields())
}

// DecodeFields fills an empty envelope from what Line.Fields returned.
func (e *Envelope) DecodeFields(fields []byte) error {
	text := string(fields) // one allocation serves every string
	const version = `{"v":1`
	return e.setRest(fields, text, e.setCompact(fields, text, len(version)))
}

// setRest takes the members from fields[at] on, however they are written.
func (e *Envelope) setRest(fields []byte, text string, at int) error {
	c := Cursor{Member: Member{End: int32(at)}, text: fields, at: at, closer: '}'}
	for int(c.End) < len(fields) {
		if fields[c.End] != ',' || !c.Next() {
			return ErrFraming
		}
		e.set(string(c.Key()), text[c.Value:c.End])
	}
	return nil
}

func (e *Envelope) set(name, raw string) {
	if field := e.field(name); field != nil {
		setField(field, raw)
	} else {
		e.addRaw(name, raw)
	}
}

// addRaw adds a fact, if its JSON is a string, a number or a boolean.
func (e *Envelope) addRaw(name, raw string) {
	if e.Facts == nil {
		e.Facts = make([]Fact, 0, 4) // spares growing it fact by fact
	}
	switch {
	case raw[0] == '"':
		e.Add(name, unquote(raw))
	case raw == "true" || raw == "false":
		e.Add(name, raw == "true")
	default:
		if n, err := strconv.ParseInt(raw, 10, 64); err == nil {
			e.Add(name, n)
		} else if f, err := strconv.ParseFloat(raw, 64); err == nil {
			e.Add(name, f)
		}
	}
}

// setField leaves a field unset when the value is of another type, except
// that older loggers wrote ids as numbers.
func setField(p any, raw string) {
	switch p := p.(type) {
	case *string:
		if raw[0] == '"' {
			*p = unquote(raw)
		} else if raw[0] == '-' || raw[0] >= '0' && raw[0] <= '9' {
			*p = raw
		}
	case *int64:
		*p = integer(raw).Value
	case *Opt[int64]:
		*p = integer(raw)
	case *Opt[float64]:
		f, err := strconv.ParseFloat(raw, 64)
		*p = Opt[float64]{f, err == nil}
	case *Opt[bool]:
		*p = Opt[bool]{raw == "true", raw == "true" || raw == "false"}
	}
}

// integer also reads 12.0, 12.4 and "12", which older loggers and other programs write.
// It tries Atoi first, which is several times as quick, but on some systems reads only 32 bits.
func integer(raw string) Opt[int64] {
	if n, err := strconv.Atoi(raw); err == nil {
		return Some(int64(n))
	}
	raw = strings.Trim(raw, `"`)
	if n, err := strconv.ParseInt(raw, 10, 64); err == nil {
		return Some(n)
	}
	if f, err := strconv.ParseFloat(raw, 64); err == nil && math.Abs(f) < 1e15 {
		return Some(int64(math.Round(f)))
	}
	return Opt[int64]{}
}

func unquote(raw string) string {
	if strings.IndexByte(raw, '\\') < 0 {
		return raw[1 : len(raw)-1]
	}
	return String([]byte(raw))
}

// Unsealed returns the record of an envelope and of what Content.Encode gave, before they are a line of a log.
func Unsealed(e *Envelope, content []byte) *Record {
	r := &Record{Envelope: *e}
	if content != nil {
		r.Line, r.contentAt = slices.Concat([]byte("{"), content, []byte("}")), 1
	}
	return r
}

// Clone returns a record that outlives the reader's buffer.
func (r *Record) Clone() *Record {
	c := *r
	c.Line = bytes.Clone(r.Line)
	return &c
}

// Raw returns the JSON of a content field, or nil.
func (r *Record) Raw(name string) []byte {
	if r.contentAt == 0 {
		return nil
	}
	return findMember(r.Line, r.contentAt-1, name)
}

// Find returns the raw value of an object's member, or nil. It neither decodes nor checks the others.
func Find(object []byte, name string) []byte {
	if len(object) == 0 || object[0] != '{' {
		return nil
	}
	return findMember(object, 0, name)
}

// findMember returns the first value of that name among the members after text[at], or nil.
func findMember(text []byte, at int, name string) []byte {
	c := Open(text, at)
	for c.Next() {
		if string(c.Key()) == name {
			return c.Raw()
		}
	}
	return nil
}

// Encrypted reports whether the record's content is there but needs an identity.
func (r *Record) Encrypted() bool { return r.Sealed && isEncrypted(r.Line[r.contentAt:]) }

// Text returns what a person or the model said.
func (r *Record) Text() string { return String(r.Raw("text")) }

// Output returns what a tool gave back.
func (r *Record) Output() string { return String(r.Raw("output")) }

// ErrorText returns the "error" field.
func (r *Record) ErrorText() string { return String(r.Raw("error")) }

// Params returns a call's decoded arguments, or nil.
func (r *Record) Params() any {
	params, _ := Unmarshal(r.Raw("params"))
	return params
}

// Param returns one string argument, such as "command", without decoding the others.
func (r *Record) Param(name string) string {
	return String(Find(r.Raw("params"), name))
}
