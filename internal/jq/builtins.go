package jq

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/big"
	"slices"
	"time"

	"github.com/itchyny/gojq"

	"audit-logger/internal/log/record"
	"audit-logger/internal/plain"
)

// eachName is the builtin that yields the values of the gojq.Iter that is its
// input. One run then serves many records, which spares setting up a run for each.
const eachName = "_each"

// prelude replaces builtins of gojq's, which a Go function of the same name cannot do.
func (f *Filter) prelude() []*gojq.FuncDef {
	defs := []*gojq.FuncDef{
		{Name: "fromdate", Body: call("_fromdate")},
		{Name: "fromdateiso8601", Body: call("_fromdate")},
		{Name: "keys_unsorted", Body: call("keys")},
	}
	// gojq's `..` tries .[] on every scalar, and spends most of its time wording the errors that it drops.
	recursion, _ := gojq.Parse(`def recurse: ., if _iterable then .[]? | recurse else empty end; .`)
	defs = append(defs, recursion.FuncDefs...)
	if f.messages != nil {
		defs = append(defs, &gojq.FuncDef{Name: "inputs", Body: call("_inputs")})
		defs = append(defs, &gojq.FuncDef{Name: "input", Body: call("_input")})
	}
	return defs
}

func (f *Filter) builtins(input Stream) []gojq.CompilerOption {
	options := []gojq.CompilerOption{
		gojq.WithVariables(f.names),
		gojq.WithFunction("_fromdate", 0, 0, fromDate),
		gojq.WithFunction("_too_long", 2, 2, tooLong),
		gojq.WithFunction("_iterable", 0, 0, func(v any, _ []any) any {
			switch v.(type) {
			case []any, map[string]any:
				return true
			}
			return false
		}),
		gojq.WithIterFunction(eachName, 0, 0, func(v any, _ []any) gojq.Iter {
			if values, ok := v.(gojq.Iter); ok {
				return values
			}
			return gojq.NewIter[any]()
		}),
	}
	if f.messages == nil {
		return options
	}
	say := func(text string) {
		input.Flush()
		_, _ = io.WriteString(f.messages, text)
	}
	return append(options,
		gojq.WithIterFunction("_inputs", 0, 0, func(any, []any) gojq.Iter { return input }),
		gojq.WithFunction("_input", 0, 0, func(any, []any) any {
			if v, more := input.Next(); more {
				return v
			}
			return errors.New("no more inputs")
		}),
		gojq.WithFunction("input_filename", 0, 0, func(any, []any) any {
			file, _ := input.Place()
			return file
		}),
		gojq.WithFunction("input_line_number", 0, 0, func(any, []any) any {
			_, line := input.Place()
			return line
		}),
		gojq.WithFunction("debug", 0, 0, func(v any, _ []any) any {
			say(Message([]any{"DEBUG:", v}) + "\n")
			return v
		}),
		gojq.WithFunction("stderr", 0, 0, func(v any, _ []any) any {
			say(Message(v))
			return v
		}),
	)
}

// Message returns a string as it is, and any other value as JSON, fit for a terminal.
func Message(v any) string {
	if s, ok := v.(string); ok {
		return plain.Block(s)
	}
	encoded, _ := gojq.Marshal(v) // it never fails
	return string(plain.JSON(encoded))
}

// fromDate is jq's fromdate, but takes fractions of a second, and keeps them.
func fromDate(v any, _ []any) any {
	s, _ := v.(string)
	t, err := record.ParseTime(s, time.UTC)
	if err != nil {
		return fmt.Errorf("fromdate cannot be applied to %s: it is not an ISO 8601 time", gojq.Preview(v))
	}
	if t.Nanosecond() == 0 {
		return int(t.Unix())
	}
	return float64(t.UnixMicro()) / 1e6
}

// normalize returns v in the types that gojq takes: it panics on any other, even int64.
func normalize(v any) any {
	if native(v) {
		return v
	}
	switch v := v.(type) {
	case int64:
		return int(v)
	case []any:
		v = slices.Clone(v)
		for i := range v {
			v[i] = normalize(v[i])
		}
		return v
	case map[string]any:
		v = maps.Clone(v)
		for name := range v {
			v[name] = normalize(v[name])
		}
		return v
	}
	encoded, _ := record.Marshal(v) // what JSON cannot hold becomes null
	v, _ = record.Unmarshal(encoded)
	return v
}

func native(v any) bool {
	switch v := v.(type) {
	case nil, bool, string, int, float64, json.Number, *big.Int:
		return true
	case []any:
		return !slices.ContainsFunc(v, func(e any) bool { return !native(e) })
	case map[string]any:
		for _, e := range v {
			if !native(e) {
				return false
			}
		}
		return true
	}
	return false
}
