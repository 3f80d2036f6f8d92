package record

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
)

// checkCompact compares DecodeFields with its way for any spelling, and returns how far the shortcut got.
func checkCompact(t *testing.T, members string) int {
	t.Helper()
	const version = `{"v":1`
	text := version + members
	var got, want Envelope
	gotErr, wantErr := got.DecodeFields([]byte(text)), want.setRest([]byte(text), text, len(version))
	if !reflect.DeepEqual(gotErr, wantErr) || !reflect.DeepEqual(got, want) {
		t.Fatalf("%s gave\n%+v, %v; want\n%+v, %v", text, got, gotErr, want, wantErr)
	}
	return new(Envelope).setCompact([]byte(text), text, len(version)) - len(version)
}

func TestTheCompactShortcutChangesNothing(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 5))
	usual := []string{
		`,"seq":12`, `,"tool":"exec"`, `,"sender":7`, `,"owner":true`, `,"cost":0.5`, `,"app":"é"`, `,"run":""`, `,"parent":"3"`,
		`,"exit_code":99999999999999999999`, `,"session":"` + strings.Repeat("a,:", 30) + `"`,
	}
	odd := []string{`,"a":-1`, `,"b":{"tool":"x"}`, `, "c":1`, `,"d" :1`, `,"e":1"`, `,"t\u006fol":"\""`, `"`, `,`, `}`, `,"f":`, `,"g":"`}
	for range 5000 {
		members, isUsual := "", true
		for range r.IntN(50) {
			if r.IntN(40) > 0 {
				members += usual[r.IntN(len(usual))]
			} else {
				members, isUsual = members+odd[r.IntN(len(odd))], false
			}
		}
		if taken := checkCompact(t, members); isUsual && taken != len(members) {
			t.Fatalf("the shortcut stopped at %d in %s", taken, members)
		}
	}
}

func FuzzCompact(f *testing.F) {
	f.Add(`,"seq":12,"tool":"exec","owner":true,"app":"x"`)
	f.Fuzz(func(t *testing.T, members string) { checkCompact(t, members) })
}
