package action

import (
	"fmt"
	"slices"
	"strings"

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
	// A host's packaging may escape quotes and line breaks.
	return !a.ResultOnly() && f.inContent(a.Result) || occurs(strings.ToLower(f.Grep), a.Output())
}

func (f *Filter) inRecord(r *record.Record) bool {
	return f.Grep == "" || f.MayHoldText(r.Line) && f.inContent(r)
}

func (f *Filter) inContent(r *record.Record) bool {
	if f.inString(r.Raw("output")) || f.inString(r.Raw("text")) || f.inString(r.Raw("error")) {
		return true
	}
	return f.MayHoldText(r.Raw("params")) && occurs(strings.ToLower(f.Grep), r.Params())
}

// inString decodes a JSON string only if its spelling leaves a doubt.
func (f *Filter) inString(raw []byte) bool {
	if len(raw) == 0 || raw[0] != '"' {
		return false
	}
	if record.Verbatim(f.Grep) == f.Grep && search.Unescaped(raw, search.IndexFold(raw, []byte(f.Grep))) {
		return true
	}
	return f.MayHoldText(raw) && occurs(strings.ToLower(f.Grep), record.String(raw))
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
	return len(line) == 0 || search.IndexFold(line, []byte(part)) >= 0 || search.Odd(line) < len(line) ||
		hasCapitalOf(line, part, 'k', "\u212a") || hasCapitalOf(line, part, 'i', "\u0130")
}

// hasCapitalOf reports whether a text has an ASCII letter, and a line another capital whose small letter that is.
func hasCapitalOf(line []byte, text string, letter byte, capital string) bool {
	return (strings.IndexByte(text, letter) >= 0 || strings.IndexByte(text, letter-'a'+'A') >= 0) &&
		search.Index(line, []byte(capital)) >= 0
}
