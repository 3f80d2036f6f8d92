package jq

import (
	"bytes"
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

// A skip may stop early only near the end, and never late. This covers the portable ones on every machine.
func TestSkipsStopAtTheFirstPlace(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	name := []byte(`"tool"`)
	for range 20000 {
		b := bytes.Repeat([]byte("é"), r.IntN(150))
		for range r.IntN(4) {
			copy(b[r.IntN(len(b)+1):], []string{`"tool"`, `"toad"`, `\u`, `\n`, "u", "\n", "\x1f", " ", "\x00"}[r.IntN(9)])
		}
		odd, named := len(b), len(b)
		for i := len(b) - 1; i >= 0; i-- {
			if b[i] < ' ' || bytes.HasPrefix(b[i:], []byte(`\u`)) {
				odd = i
			}
			if i+6 <= len(b) && b[i+1] == 't' && b[i+4] == 'l' && b[i+5] == '"' {
				named = i
			}
		}
		for i, c := range [][2]int{{skipToOdd(b), odd}, {skipWordsToOdd(b), odd}, {skipToName(b, name), named}, {skipWordsToName(b, name), named}} {
			if got, want := c[0], c[1]; got > want || got < want && got < len(b)-70 {
				t.Fatalf("skip %d stopped at %d in %q, want %d", i, got, b, want)
			}
		}
		if indexOdd(b) != odd || indexName(b, name) != named {
			t.Fatalf("%q: found %d and %d, want %d and %d", b, indexOdd(b), indexName(b, name), odd, named)
		}
	}
}
