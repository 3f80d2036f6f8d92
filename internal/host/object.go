package host

import (
	"fmt"
	"math"

	json "github.com/goccy/go-json"

	"audit-logger/internal/log/record"
)

// Object is decoded JSON. Maps are used, not structs, because struct fields
// match in any letter case. A missing or mistyped member reads as absent.
type Object map[string]any

// Obj returns a member that is an object.
func (o Object) Obj(name string) Object {
	m, _ := o[name].(map[string]any)
	return m
}

// List returns a member that is an array.
func (o Object) List(name string) []any {
	l, _ := o[name].([]any)
	return l
}

// Str returns a member that is a string. It also takes a number, since some channels give ids as numbers.
func (o Object) Str(name string) string {
	switch v := o[name].(type) {
	case string:
		return v
	case json.Number:
		return string(v)
	}
	return ""
}

// Flag returns a member that is a boolean.
func (o Object) Flag(name string) record.Opt[bool] {
	b, ok := o[name].(bool)
	return record.Opt[bool]{Value: b, Set: ok}
}

// Float returns a member that is a number which JavaScript holds exactly.
func (o Object) Float(name string) record.Opt[float64] {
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

// Int is Float, rounded.
func (o Object) Int(name string) record.Opt[int64] {
	f := o.Float(name)
	return record.Opt[int64]{Value: int64(math.Round(f.Value)), Set: f.Set}
}

// Text returns a member as text, whatever its type.
func (o Object) Text(name string) string { return AsText(o[name]) }

// AsText returns a string as it is, and any other value as JSON.
func AsText(v any) string {
	if s, ok := v.(string); ok || v == nil {
		return s
	}
	encoded, _ := record.Marshal(v) // it was decoded from JSON
	return string(encoded)
}

// The kinds that Expect takes.
const (
	AString  = "a string"
	AnObject = "an object"
)

func kindOf(v any) string {
	switch v.(type) {
	case string:
		return AString
	case map[string]any:
		return AnObject
	case []any:
		return "an array"
	case bool:
		return "a boolean"
	case nil:
		return "null"
	}
	return "a number"
}

// Expect checks the type of those members that are present.
func (o Object) Expect(kind string, names ...string) error {
	for _, name := range names {
		if v := o[name]; v != nil && kindOf(v) != kind {
			return fmt.Errorf("%q is %s, not %s", name, kindOf(v), kind)
		}
	}
	return nil
}
