// Package redact removes secrets from text before it reaches the log.
//
// One pass over a string looks for keywords (scan.go). A keyword starts a token of a known shape (shapes.go),
// a private key (pem.go), a name that may be given a secret (names.go, assign.go) or a program that takes one
// as an argument (programs.go). Each yields spans, which are then replaced by [Mark].
//
// The action model says which arguments are code (content.go), and whether a call prints secrets (output.go,
// printers.go). Such output is also read field by field, without keywords (exposed.go).
//
// Whoever writes a command also chooses its variable names, so redaction must not be a way to hide code from
// the security review. Values that read as code, paths or references stay (literal.go), and in a shell command
// the parser confines every span to literal text (shell.go).
package redact

import (
	"cmp"
	"fmt"
	"math/bits"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"audit-logger/internal/log/record"
)

// Mark stands where a secret was.
const Mark = record.Redacted

// margin is how many bytes are read past a cut, so that a secret which straddles it is recognised.
const margin = 16 << 10

// mode is the kind of string being scanned.
type mode uint8

const (
	modeText mode = iota
	modeLabel
	modeCommand
	modeSomeSecret // output with secrets among other values, such as env's
	modeAllSecret  // output in which every value is a secret, such as a password manager's
)

// A span is a byte range to replace.
type span struct {
	start, end int
	certain    bool // known by its own shape or by a user's pattern, not by the name before it
	quote      bool // a shell would misread a bare Mark here
}

func (sp span) holds(i int) bool { return sp.start <= i && i < sp.end }

// A Redactor is safe for concurrent use, and never changes its input.
type Redactor struct{ patterns []*regexp.Regexp }

// New returns a Redactor with the built-in rules and the given regular expressions.
// Of a pattern with capture groups, only the first group is replaced.
func New(patterns []string) (*Redactor, error) {
	r := &Redactor{}
	for _, p := range patterns {
		re, err := regexp.Compile(p)
		if err != nil {
			return nil, fmt.Errorf("redact pattern %#q: %w; patterns use Go's regular expression syntax", p, err)
		}
		r.patterns = append(r.patterns, re)
	}
	return r, nil
}

// Label redacts a short envelope string, such as a tool name or a session key. It does not cut.
func (r *Redactor) Label(s string) string {
	return replace(s, 0, len(s), r.find(s, modeLabel))
}

// Text redacts prose, and keeps about limit bytes of it.
func (r *Redactor) Text(s string, limit int) string { return r.within(s, limit, modeText) }

// Command redacts a shell command or other code, and keeps about limit bytes of it.
func (r *Redactor) Command(s string, limit int) string { return r.within(s, limit, modeCommand) }

// within redacts a string. Past the limit it keeps the head and the tail, with a note of the length between them.
func (r *Redactor) within(s string, limit int, m mode) string {
	if len(s) <= limit {
		return r.part(s, 0, len(s), m)
	}
	half := max(limit/2, 1)
	head, tail := charStart(s, min(half, len(s)-1)), charStart(s, len(s)-half)
	// The newline ends a comment that the head may have left open.
	return r.part(s, 0, head, m) + record.CutNote(countChars(s)) + "\n" + r.part(s, tail, len(s), m)
}

// part returns s[from:to] redacted. Cuts are placed in the original, so that replacing a long secret
// never pulls in text that was not scanned.
func (r *Redactor) part(s string, from, to int, m mode) string {
	offset := max(0, from-margin)
	window := s[offset:min(len(s), to+margin)]
	return replace(window, from-offset, to-offset, r.find(window, m))
}

// find returns the spans to replace in s, in any order.
func (r *Redactor) find(s string, m mode) []span {
	spans := scan(s, m)
	for _, re := range r.patterns {
		for _, at := range re.FindAllStringSubmatchIndex(s, -1) {
			if len(at) > 2 && at[2] >= 0 {
				at = at[2:]
			}
			if at[0] < at[1] {
				spans = append(spans, span{start: at[0], end: at[1], certain: true})
			}
		}
	}
	if m == modeCommand && len(spans) > 0 {
		return confine(s, spans)
	}
	return spans
}

// replace returns s[from:to] with one Mark for each group of touching spans.
func replace(s string, from, to int, spans []span) string {
	if len(spans) == 0 {
		return s[from:to]
	}
	var out strings.Builder
	out.Grow(to - from + len(Mark))
	for _, sp := range merge(spans) {
		if sp.end <= from || sp.start >= to {
			continue
		}
		out.WriteString(s[from:max(from, sp.start)])
		if sp.quote {
			out.WriteString(`"` + Mark + `"`)
		} else {
			out.WriteString(Mark)
		}
		from = min(sp.end, to)
	}
	out.WriteString(s[from:to])
	return out.String()
}

// merge sorts spans and joins those that touch, in place.
func merge(spans []span) []span {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	merged := spans[:0]
	for _, sp := range spans {
		if n := len(merged); n > 0 && sp.start <= merged[n-1].end {
			merged[n-1].end = max(merged[n-1].end, sp.end)
		} else {
			merged = append(merged, sp)
		}
	}
	return merged
}

// charStart moves i back to the first byte of its character.
func charStart(s string, i int) int {
	for n := 1; n < utf8.UTFMax && i > 0 && !utf8.RuneStart(s[i]); n++ {
		i--
	}
	return i
}

// countChars counts the bytes that start a character, eight at a time: it is the only work done
// on the bulk of a huge string, where utf8.RuneCountInString is ten times slower.
func countChars(s string) int {
	n := len(s)
	for ; len(s) >= 8; s = s[8:] {
		w := uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
			uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
		n -= bits.OnesCount64(w &^ (w << 1) & 0x8080808080808080)
	}
	for i := range len(s) {
		if !utf8.RuneStart(s[i]) {
			n--
		}
	}
	return n
}
