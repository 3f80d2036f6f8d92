// Package redact removes secrets from text before it reaches the log.
//
// One pass over a string looks for keywords (scan.go). A keyword starts a token of a known shape (shapes.go),
// a private key (pem.go), a name that may be given a secret (names.go, assign.go) or a program that takes one
// as an argument (programs.go). Each yields spans, which are then replaced by [Mark].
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
	"strconv"
	"strings"
	"unicode/utf8"

	"audit-logger/internal/log/record"
)

// Mark stands where a secret was.
const Mark = record.Redacted

const (
	textLimit    = 8000    // characters
	commandLimit = 1 << 20 // bytes
	// margin is how many bytes are read past a cut, so that a secret which straddles it is recognised.
	margin = 4096
)

// mode is the kind of string being scanned.
type mode uint8

const (
	modeText mode = iota
	modeLabel
	modeCommand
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

// Text redacts prose, output or an error. It keeps what stood in the first 8,000 characters,
// and ends a longer string with a note of its length.
func (r *Redactor) Text(s string) string {
	end := prefixLen(s, textLimit)
	if end == len(s) {
		return r.part(s, 0, end, modeText)
	}
	return r.part(s, 0, end, modeText) + cutNote(textLimit+countChars(s[end:]))
}

// Command redacts a shell command or other code. Past 1 MiB it keeps the head and the tail,
// with a note of the length between them.
func (r *Redactor) Command(s string) string {
	if len(s) <= commandLimit {
		return r.part(s, 0, len(s), modeCommand)
	}
	head, tail := charStart(s, commandLimit/2), charStart(s, len(s)-commandLimit/2)
	// The newline ends a comment that the head may have left open.
	return r.part(s, 0, head, modeCommand) + cutNote(countChars(s)) + "\n" + r.part(s, tail, len(s), modeCommand)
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

func cutNote(chars int) string { return "…[cut: " + strconv.Itoa(chars) + " characters]" }

// prefixLen returns the length in bytes of the first n characters of s.
func prefixLen(s string, n int) int {
	if len(s) > n {
		for i := range s {
			if n--; n < 0 {
				return i
			}
		}
	}
	return len(s)
}

// charStart moves i back to the first byte of its character.
func charStart(s string, i int) int {
	for n := 1; n < utf8.UTFMax && !utf8.RuneStart(s[i]); n++ {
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
