package jq

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"audit-logger/internal/jq/jqtest"
	"audit-logger/internal/log/record"
)

func FuzzDecode(f *testing.F) {
	r := rand.New(rand.NewPCG(2, 2))
	for range 300 {
		line := jqtest.Generate(r, "LINE")
		f.Add(line)
		if line != "" {
			at := r.IntN(len(line))
			f.Add(line[:at] + line[at+1:])
		}
	}
	for _, value := range []string{"01", "-", "1.", "1e", "1E+2", "+1", ".5", "tru", "nulll", `"\x"`, `"\u12g4"`, `"\ud83d\u0041"`, "[1,]", "[,]", "\"\t\""} {
		f.Add(`{"a":` + value + `}`)
	}
	for _, depth := range []int{record.MaxDepth - 1, record.MaxDepth} {
		f.Add(`{"a":` + strings.Repeat("[", depth) + strings.Repeat("]", depth) + "}")
	}
	f.Fuzz(func(t *testing.T, text string) {
		want, valid := jqtest.StandardDecode(text)
		got, err := DecodeValue([]byte(text))
		if valid != (err == nil) || !reflect.DeepEqual(got, want) {
			t.Fatalf("%q gave %#v, %v, want %#v", text, got, err, want)
		}
		_, isObject := want.(map[string]any)
		if got, err := Decode([]byte(text)); isObject != (err == nil) || isObject && !reflect.DeepEqual(got, want) {
			t.Fatalf("%q gave the record %#v, %v, want %#v", text, got, err, want)
		}
	})
}
