package jq

import (
	"errors"
	"strings"
	"testing"
)

func TestARunawayMatchIsStopped(t *testing.T) {
	for _, filter := range []string{
		`def f: 1+f; f`, `[range(1e12)]`, `"x" * 1e10`, `1e9 * "x"`, `try ("x" * 1e9) catch true`, `.a *= 1e9`,
		`try (def f: f; f) catch true`, `.a | last(recurse(. + .))`, `[1] | until(false; . + .)`,
	} {
		matched, err := mustCompile(t, filter).Match(t.Context(), []byte(`{"a":"x"}`))
		if matched || !errors.Is(err, ErrRunaway) {
			t.Errorf("%s gave %v, %v", filter, matched, err)
		}
	}
}

func TestHonestWorkIsNotStopped(t *testing.T) {
	line := []byte(`{"n":3,"output":"` + strings.Repeat("some words ", 20_000) + `"}`)
	for _, filter := range []string{
		`.output | split(" ") | map(ascii_upcase) | unique | length == 3`,
		`[(1, 2) * (10, .n)] == [10, 20, 3, 6]`, `(.n *= .n).n == 9`, `"ab" * 2 == "abab"`, `def f: 2; f * f == 4`,
	} {
		if matched, err := mustCompile(t, filter).Match(t.Context(), line); !matched || err != nil {
			t.Errorf("%s gave %v, %v", filter, matched, err)
		}
	}
	if _, err := mustCompile(t, `.output * .output`).Match(t.Context(), line); err == nil || errors.Is(err, ErrRunaway) {
		t.Errorf("an ordinary failure gave %v", err)
	}
}
