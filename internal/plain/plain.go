// Package plain keeps hostile text harmless on its way to a terminal, and reads text files as people save them.
package plain

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Unsafe reports whether r would act on a terminal, or hide or reorder the text around it.
// The joiners are safe: emoji and several scripts need them.
func Unsafe(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' || r == 0x7f
	}
	return r != '\u200c' && r != '\u200d' && unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp)
}

// Line returns s as one line, with each unsafe character spelled as an escape.
func Line(s string) string { return escape(s, Unsafe) }

// Block is Line, but keeps newlines and tabs.
func Block(s string) string {
	return escape(s, func(r rune) bool { return r != '\n' && r != '\t' && Unsafe(r) })
}

func escape(s string, unsafe func(rune) bool) string {
	s = strings.ToValidUTF8(s, "\ufffd")
	first := strings.IndexFunc(s, unsafe)
	if first < 0 {
		return s
	}
	b := []byte(s[:first])
	for _, r := range s[first:] {
		switch {
		case !unsafe(r):
			b = utf8.AppendRune(b, r)
		case r == '\n':
			b = append(b, `\n`...)
		case r == '\r':
			b = append(b, `\r`...)
		case r == '\t':
			b = append(b, `\t`...)
		case r > 0xffff:
			b = fmt.Appendf(b, `\U%08x`, r)
		default:
			b = fmt.Appendf(b, `\u%04x`, r)
		}
	}
	return string(b)
}

// JSON returns encoded JSON with the unsafe characters that JSON allows written as escapes. It means the same.
func JSON(encoded []byte) []byte {
	b := make([]byte, 0, len(encoded))
	for _, r := range string(encoded) {
		if r < ' ' || !Unsafe(r) {
			b = utf8.AppendRune(b, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			b = fmt.Appendf(b, `\u%04x`, unit)
		}
	}
	return b
}

// Clip returns Line(s), shortened with an ellipsis if s has more than n characters.
func Clip(s string, n int) string {
	for i := range s {
		if n--; n < 0 {
			return Line(s[:i]) + "…"
		}
	}
	return Line(s)
}

// Prefix returns at most n bytes of s, ending on a whole character.
func Prefix(s string, n int) string {
	if len(s) <= n {
		return s
	}
	for n > 0 && !utf8.RuneStart(s[n]) {
		n--
	}
	return s[:n]
}

// Count returns "1 record" or "1,200 records".
func Count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Number(n) + " " + noun
}

// Number returns n with thousands separators.
func Number[N int | int64](n N) string {
	s := fmt.Sprint(n)
	for i := len(s) - 3; i > 0 && s[i-1] != '-'; i -= 3 {
		s = s[:i] + "," + s[i:]
	}
	return s
}

// Decode returns a text file's bytes as UTF-8 without a byte order mark.
func Decode(b []byte) []byte {
	text, _, err := transform.Bytes(encoding.BOMOverride(transform.Nop), b)
	if err != nil {
		return b
	}
	return text
}
