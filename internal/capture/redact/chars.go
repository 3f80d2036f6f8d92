package redact

import "strings"

// A charset is a set of ASCII bytes, as a bit mask of the classes below.
type charset uint16

const (
	lower charset = 1 << iota
	upper
	digit
	underscore
	dash
	dot
	plusSlash
	equals
	tilde
	blank    // space and tab
	newline  // and every other control character
	quote    // ' " `
	operator // what ends a word in a shell

	letter     = lower | upper
	alnum      = letter | digit
	identifier = alnum | underscore
	base64URL  = identifier | dash
	dotted     = base64URL | dot
	base64Std  = alnum | plusSlash | equals
	anyToken   = dotted | base64Std | tilde
	space      = blank | newline
)

// classes is static data, so it costs nothing at start.
var classes = [256]charset{
	0: newline, '\a': newline, '\b': newline, '\n': newline, '\v': newline, '\f': newline, '\r': newline, 0x1b: newline,
	' ': blank, '\t': blank, '"': quote, '\'': quote, '`': quote,
	';': operator, '&': operator, '|': operator, '<': operator, '>': operator, '(': operator, ')': operator,
	'_': underscore, '-': dash, '.': dot, '+': plusSlash, '/': plusSlash, '=': equals, '~': tilde,
	'0': digit, digit, digit, digit, digit, digit, digit, digit, digit, digit,
	'A': upper, upper, upper, upper, upper, upper, upper, upper, upper, upper, upper, upper, upper,
	upper, upper, upper, upper, upper, upper, upper, upper, upper, upper, upper, upper, upper,
	'a': lower, lower, lower, lower, lower, lower, lower, lower, lower, lower, lower, lower, lower,
	lower, lower, lower, lower, lower, lower, lower, lower, lower, lower, lower, lower, lower,
}

// at returns s[i]. Outside s it returns a newline, as both ends of a string are ends of a line.
func at(s string, i int) byte {
	if uint(i) < uint(len(s)) {
		return s[i]
	}
	return '\n'
}

// has reports whether the byte at i is in the set.
func (c charset) has(s string, i int) bool { return classes[at(s, i)]&c != 0 }

// skip returns the end of the run of bytes in the set that starts at i.
func (c charset) skip(s string, i int) int {
	for i < len(s) && classes[s[i]]&c != 0 {
		i++
	}
	return i
}

// until returns the first position from i whose byte is in the set, or len(s).
func (c charset) until(s string, i int) int {
	for i < len(s) && classes[s[i]]&c == 0 {
		i++
	}
	return i
}

// back returns the start of the run of bytes in the set that ends before i.
func (c charset) back(s string, i int) int {
	for i > 0 && classes[s[i-1]]&c != 0 {
		i--
	}
	return i
}

func (c charset) all(s string) bool { return c.skip(s, 0) == len(s) }
func (c charset) any(s string) bool { return c.until(s, 0) < len(s) }

// ahead returns up to n bytes of s from i.
func ahead(s string, i, n int) string { return s[min(i, len(s)):min(i+n, len(s))] }

// behind returns up to n bytes of s before i.
func behind(s string, i, n int) string { return s[max(0, i-n):i] }

func hasPrefixFold(s, prefix string) bool { return strings.EqualFold(ahead(s, 0, len(prefix)), prefix) }

func oneOf(c byte, set string) bool { return strings.IndexByte(set, c) >= 0 }

// startsWord reports whether a word can start at i. Escapes such as \n, %20 and a terminal colour
// end in a letter or a digit, yet part words.
func startsWord(s string, i int) bool {
	if !alnum.has(s, i-1) || at(s, i-2) == '\\' || at(s, i-3) == '%' || at(s, i-6) == '\\' && s[i-5] == 'u' {
		return true
	}
	return s[i-1] == 'm' && strings.HasSuffix(strings.TrimRight(behind(s, i-1, 16), "0123456789;"), "[")
}
