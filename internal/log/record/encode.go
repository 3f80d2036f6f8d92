package record

import (
	"strconv"
	"strings"
)

// Shorten returns s as an envelope stores it. Past MaxString it ends in a
// hash of the whole, so that long ids stay distinct.
func Shorten(s string) string {
	if len(s) <= MaxString {
		return s
	}
	end := "…" + Sum([]byte(s)).String()[:16]
	return strings.ToValidUTF8(s[:MaxString-len(end)], "") + end
}

// AppendFields writes the envelope from its opening brace up to the seal.
func (e *Envelope) AppendFields(b []byte) []byte {
	b = strconv.AppendInt(append(b, Opening...), e.Seq, 10)
	b = appendField(b, "ts", e.TS)
	b = appendField(b, "event", e.Event)
	for _, name := range fieldOrder {
		switch p := e.field(name).(type) {
		case *string:
			if *p != "" {
				b = appendField(b, name, *p)
			}
		case *int64:
			b = appendOpt(b, name, Opt[int64]{*p, *p != 0})
		case *Opt[int64]:
			b = appendOpt(b, name, *p)
		case *Opt[float64]:
			b = appendOpt(b, name, *p)
		case *Opt[bool]:
			b = appendOpt(b, name, *p)
		}
	}
	for _, f := range e.Facts {
		b = appendField(b, f.Name, f.Value)
	}
	return appendField(b, "id", e.ID)
}

func appendOpt[T any](b []byte, name string, o Opt[T]) []byte {
	if !o.Set {
		return b
	}
	return appendField(b, name, o.Value)
}

func appendField(b []byte, name string, value any) []byte {
	return AppendMember(append(b, ','), name, value)
}

// AppendMember appends "name":value. The name must need no escape, and the value is one that a Fact can hold.
func AppendMember(b []byte, name string, value any) []byte {
	b = append(append(append(b, '"'), name...), `":`...)
	switch v := value.(type) {
	case string:
		return AppendString(b, v)
	case int64:
		return strconv.AppendInt(b, v, 10)
	case float64:
		return strconv.AppendFloat(b, v, 'f', -1, 64)
	case bool:
		return strconv.AppendBool(b, v)
	}
	panic("record: the envelope field " + name + " is not a scalar")
}
