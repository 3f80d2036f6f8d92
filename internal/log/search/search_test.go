package search

import (
	"bytes"
	"math/rand/v2"
	"regexp"
	"testing"
)

var oddPattern = regexp.MustCompile(`[\x00-\x1f]|\\u|$`)

// check compares each function with a plain one. It covers the portable skips on every machine.
func check(t *testing.T, b, text []byte) {
	t.Helper()
	b = b[:len(b):len(b)]
	if got, want := Index(b, text), bytes.Index(b, text); got != want {
		t.Fatalf("Index(%q, %q) = %d, want %d", b, text, got, want)
	}
	odd := oddPattern.FindIndex(b)[0]
	if got := Odd(b); got != odd {
		t.Fatalf("Odd(%q) = %d, want %d", b, got, odd)
	}
	if got := skipWordsToOdd(b); got > odd || got < min(odd, len(b)-8) {
		t.Fatalf("the skip stopped at %d in %q, want %d", got, b, odd)
	}
	if len(text) == 0 || bytes.ContainsFunc(text, func(r rune) bool { return r > '~' }) {
		return
	}
	folded := 0
	for folded+len(text) <= len(b) && !bytes.EqualFold(b[folded:folded+len(text)], text) {
		folded++
	}
	if folded+len(text) > len(b) {
		folded = -1
	}
	if got, want := IndexFold(b, text), folded; got != want {
		t.Fatalf("IndexFold(%q, %q) = %d, want %d", b, text, got, want)
	}
	m := marksOf(text)
	marked := 0
	for marked+len(text) <= len(b) && !m.fit(b[marked:]) {
		marked++
	}
	if got := skipWordsToMarks(b, &m); got > marked || got < min(marked, len(b)-len(text)-8) {
		t.Fatalf("the skip to %q stopped at %d in %q, want %d", text, got, b, marked)
	}
}

func TestSearchesAgreeWithPlainOnes(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	texts := []string{`"tool"`, "a", "ab", "Budget travel", `"`, "", string(bytes.Repeat([]byte("long "), 15))}
	pieces := append([]string{`\u`, `\`, "u", "\n", "\x1f", "\x80", "\xff", `"tol"`, `"TOOL"`, "AB", "budget TRAVEL"}, texts...)
	for range 20_000 {
		var b []byte
		for range r.IntN(4) {
			b = append(b, bytes.Repeat([]byte("x"), r.IntN(150))...)
			b = append(b, pieces[r.IntN(len(pieces))]...)
		}
		b = append(b, bytes.Repeat([]byte("x"), r.IntN(2)*r.IntN(150))...)
		check(t, b, []byte(texts[r.IntN(len(texts))]))
	}
}

func FuzzSearches(f *testing.F) {
	f.Add(append(bytes.Repeat([]byte("0123456789"), 9), `"tool"\u`...), []byte(`"tool"`))
	f.Fuzz(check)
}
