package redact

import (
	"slices"
	"strings"

	"audit-logger/internal/action"
	"audit-logger/internal/log/record"
)

// argumentsRoom is how many bytes a call's arguments may take in a line. It does not depend on what else
// is in the line, or a call and its result would seem to have different arguments.
const argumentsRoom = record.MaxContent - 2*record.MaxText - 64<<10

// Arguments returns a redacted copy of a call's decoded arguments, cut to fit in a line.
// The action says which of them are code.
func (r *Redactor) Arguments(params any, a *action.Action) any {
	w := valueRedactor{Redactor: r, code: codeOf(a), codeLimit: record.MaxArgument, textLimit: record.MaxArgument}
	var sizes stringSizes
	sizes.add(params, w.code)
	const worstGrowth = 16 // by escapes and marks
	if (sum(sizes.code)+sum(sizes.text))*worstGrowth <= argumentsRoom {
		return w.value(params, public)
	}
	for room := argumentsRoom; ; room = room * 2 / 3 {
		// Code is served first, so that padding cannot get it cut.
		var used int
		w.codeLimit, used = share(sizes.code, room*3/4)
		w.textLimit, _ = share(sizes.text, room-used)
		redacted := w.value(params, public)
		encoded, err := record.Marshal(redacted)
		if err != nil || len(encoded) <= argumentsRoom || room == 0 {
			return redacted
		}
	}
}

// codeOf returns the strings among an action's arguments that are run, now or later.
func codeOf(a *action.Action) (code []string) {
	request := a.Request()
	scripts := request.Scripts
	if a.First.Event == record.Cron {
		scripts = action.ParamsOf(a.Params()).Scheduled()
	}
	for _, script := range scripts {
		code = append(append(code, script.Text), script.Parts...)
	}
	for _, e := range request.Effects {
		if e.Kind == action.Write && (strings.HasSuffix(e.Target, ".sh") || strings.HasPrefix(e.Text, "#!")) {
			code = append(code, e.Text)
		}
	}
	slices.Sort(code)
	return code
}

func isAmong(sorted []string, s string) bool {
	_, found := slices.BinarySearch(sorted, s)
	return found
}

// stringSizes holds the length of each string in some arguments.
type stringSizes struct{ code, text []int }

func (sizes *stringSizes) add(v any, code []string) {
	switch v := v.(type) {
	case string:
		if isAmong(code, v) {
			sizes.code = append(sizes.code, len(v))
		} else {
			sizes.text = append(sizes.text, len(v))
		}
	case []any:
		for _, item := range v {
			sizes.add(item, code)
		}
	case map[string]any:
		for key, member := range v {
			sizes.text = append(sizes.text, len(key))
			sizes.add(member, code)
		}
	}
}

func sum(sizes []int) (total int) {
	for _, size := range sizes {
		total += size
	}
	return total
}

// share returns the highest limit under which strings of some sizes fit in a room, and how much of it they then use.
func share(sizes []int, room int) (limit, used int) {
	slices.Sort(sizes)
	for i, size := range sizes {
		left := len(sizes) - i
		limit = min((room-used)/left, record.MaxArgument)
		if size > limit {
			return limit, used + limit*left
		}
		used += size
	}
	return record.MaxArgument, used
}
