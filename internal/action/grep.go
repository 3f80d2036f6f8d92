package action

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"audit-logger/internal/log/record"
	"audit-logger/internal/log/search"
)

func (f *Filter) inAction(a *Action) bool {
	if f.inRecord(a.First) {
		return true
	}
	if a.Result == nil || !f.MayHoldText(a.Result.Line) {
		return false
	}
	wanted := strings.ToLower(f.Grep)
	// A host's packaging may escape quotes and line breaks.
	return !a.ResultOnly() && occursIn(wanted, a.Result) || occurs(wanted, a.Output())
}

func (f *Filter) inRecord(r *record.Record) bool {
	return f.Grep == "" || f.MayHoldText(r.Line) && occursIn(strings.ToLower(f.Grep), r)
}

func occursIn(wanted string, r *record.Record) bool {
	return occurs(wanted, r.Text()) || occurs(wanted, r.Output()) || occurs(wanted, r.ErrorText()) || occurs(wanted, r.Params())
}

// occurs reports whether text in lower case is in a value of decoded JSON. The names of arguments are not searched.
func occurs(wanted string, decoded any) bool {
	switch v := decoded.(type) {
	case nil:
		return false
	case string:
		return strings.Contains(strings.ToLower(v), wanted)
	case []any:
		return slices.ContainsFunc(v, func(item any) bool { return occurs(wanted, item) })
	case map[string]any:
		for _, member := range v {
			if occurs(wanted, member) {
				return true
			}
		}
		return false
	}
	return occurs(wanted, fmt.Sprint(decoded))
}

// MayHoldText rules out, without decoding them, most lines of JSON that do not hold Grep's text in any letter case.
func (f *Filter) MayHoldText(line []byte) bool {
	part := record.Verbatim(f.Grep)
	return len(line) == 0 || search.ContainsFold(line, []byte(part)) || search.Odd(line) < len(line) ||
		hasCapitalOf(line, part, 'k', "\u212a") || hasCapitalOf(line, part, 'i', "\u0130")
}

// hasCapitalOf reports whether a text has an ASCII letter, and a line another capital whose small letter that is.
func hasCapitalOf(line []byte, text string, letter rune, capital string) bool {
	isLetter := func(r rune) bool { return unicode.ToLower(r) == letter }
	return strings.ContainsFunc(text, isLetter) && bytes.Contains(line, []byte(capital))
}
