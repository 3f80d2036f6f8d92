package openclaw

import (
	"fmt"
	"math"

	json "github.com/goccy/go-json"

	"audit-logger/internal/log/record"
)

// object is decoded JSON. Maps are used, not structs, because struct fields
// match in any letter case. A missing or mistyped member reads as absent.
type object map[string]any

func (o object) obj(name string) object {
	m, _ := o[name].(map[string]any)
	return m
}

func (o object) list(name string) []any {
	l, _ := o[name].([]any)
	return l
}

// str also takes a number, since some channels give ids as numbers.
func (o object) str(name string) string {
	switch v := o[name].(type) {
	case string:
		return v
	case json.Number:
		return string(v)
	}
	return ""
}

func (o object) flag(name string) record.Opt[bool] {
	b, ok := o[name].(bool)
	return record.Opt[bool]{Value: b, Set: ok}
}

func (o object) float(name string) record.Opt[float64] {
	n, ok := o[name].(json.Number)
	if !ok {
		return record.Opt[float64]{}
	}
	f, err := n.Float64()
	if err != nil || math.Abs(f) > 1<<53 {
		return record.Opt[float64]{}
	}
	return record.Some(f)
}

func (o object) integer(name string) record.Opt[int64] {
	f := o.float(name)
	return record.Opt[int64]{Value: int64(math.Round(f.Value)), Set: f.Set}
}

// text returns a member as text, whatever its type.
func (o object) text(name string) string { return asText(o[name]) }

func asText(v any) string {
	if s, ok := v.(string); ok || v == nil {
		return s
	}
	encoded, _ := record.Marshal(v) // it was decoded from JSON
	return string(encoded)
}

const (
	aString  = "a string"
	anObject = "an object"
)

func kindOf(v any) string {
	switch v.(type) {
	case string:
		return aString
	case map[string]any:
		return anObject
	case []any:
		return "an array"
	case bool:
		return "a boolean"
	case nil:
		return "null"
	}
	return "a number"
}

// expect checks the type of those members that are present.
func (o object) expect(kind string, names ...string) error {
	for _, name := range names {
		if v := o[name]; v != nil && kindOf(v) != kind {
			return fmt.Errorf("%q is %s, not %s", name, kindOf(v), kind)
		}
	}
	return nil
}
