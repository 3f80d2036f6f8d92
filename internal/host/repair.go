package host

import (
	"bytes"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"audit-logger/internal/log/record"
)

// maxDepth lets a record nest 100 levels: an event wraps its params in one more object than a record does.
const maxDepth = 101

// repair makes an event storable, and says how. Refusing such events would
// let one odd character or a deep argument keep a command out of the log.
func (e *Event) repair(raw []byte) []byte {
	var repairs []string
	if !utf8.Valid(raw) {
		raw = bytes.ToValidUTF8(raw, []byte("\ufffd"))
		repairs = append(repairs, "invalid UTF-8 was stored as U+FFFD")
	}
	if fixed := replaceLoneSurrogates(raw); fixed != nil {
		raw = fixed
		repairs = append(repairs, "a lone surrogate was stored as U+FFFD")
	}
	if flat := flatten(raw); flat != nil {
		raw = flat
		repairs = append(repairs, "values nested past 100 levels were stored as strings")
	}
	if tooWide(raw, maxValues) {
		e.wide, raw = raw, narrow(nil, raw, maxValues, 0)
		repairs = append(repairs, "the event has over 12,000 values, so its bulk was stored as a string")
	}
	e.Repair = strings.Join(repairs, "; ")
	return raw
}

// replaceLoneSurrogates returns nil if there are none.
func replaceLoneSurrogates(raw []byte) (fixed []byte) {
	const size = len(`\u0000`)
	unit := func(at int) rune {
		if at+size > len(raw) || raw[at] != '\\' || raw[at+1] != 'u' {
			return 0
		}
		n, _ := strconv.ParseUint(string(raw[at+2:at+size]), 16, 16)
		return rune(n)
	}
	for at := 0; at < len(raw); at += 2 {
		n := bytes.IndexByte(raw[at:], '\\')
		if n < 0 {
			break
		}
		at += n
		r := unit(at)
		if !utf16.IsSurrogate(r) {
			continue
		}
		if utf16.DecodeRune(r, unit(at+size)) != utf8.RuneError {
			at += size
			continue
		}
		if fixed == nil {
			fixed = bytes.Clone(raw)
		}
		copy(fixed[at:], `\ufffd`)
	}
	return fixed
}

// flatten turns values past maxDepth into strings, without recursion. It returns nil if there are none.
func flatten(raw []byte) (flat []byte) {
	if bytes.Count(raw, []byte{'['})+bytes.Count(raw, []byte{'{'}) <= maxDepth {
		return nil
	}
	copied := 0
	for at, depth := 0, 0; at < len(raw); at++ {
		switch c := raw[at]; {
		case c == ']' || c == '}':
			depth--
		case (c == '[' || c == '{') && depth < maxDepth:
			depth++
		case c == '[' || c == '{' || c == '"':
			end := record.ValueEnd(raw, at)
			if end < 0 {
				return nil // not JSON, as the decoder will say
			}
			if c != '"' {
				flat = record.AppendString(append(flat, raw[copied:at]...), string(raw[at:end]))
				copied = end
			}
			at = end - 1
		}
	}
	if flat == nil {
		return nil
	}
	return append(flat, raw[copied:]...)
}
