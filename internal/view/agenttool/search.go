package agenttool

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"audit-logger/internal/action"
	"audit-logger/internal/action/describe"
	"audit-logger/internal/log/record"
	"audit-logger/internal/plain"
)

// subjectRoom is how many characters of an action's subject come before its output.
const subjectRoom = 80

func (s Session) search(ctx context.Context, text, tool, limitText string) (string, error) {
	limit, err := strconv.Atoi(cmp.Or(limitText, strconv.Itoa(defaultLimit)))
	if err != nil || limit < 1 {
		return "", fmt.Errorf("limit must be a whole number from 1 to %d", maxLimit)
	}
	limit = min(limit, maxLimit)
	query := action.Query{
		Filter:  action.Filter{Session: s.Key, Tool: tool, Grep: text},
		Records: holdsWords,
		Accept: func(e action.Entry) bool {
			return s.sees(e) && (tool != "" || e.Action == nil || !isOurs(e.Action.Tool))
		},
		Last: record.Some(limit + 1),
	}
	var lines []string
	size, more := 0, false
	err = s.Model.Read(ctx, s.Source, query, func(e action.Entry) error {
		line := lineOf(e, strings.ToLower(text))
		lines, size = append(lines, line), size+len(line)
		for len(lines) > limit || size > MaxAnswer-200 {
			lines, size, more = lines[1:], size-len(lines[0]), true
		}
		return nil
	})
	if len(lines) == 0 {
		return "Nothing in this session matches.\n", err
	}
	if more {
		lines = slices.Insert(lines, 0, "Earlier records match too: narrow the search.\n")
	}
	return "seq, time (UTC), sender, what\n" + strings.Join(lines, ""), err
}

// sees reports whether all that an entry shows is of this very session.
func (s Session) sees(e action.Entry) bool {
	if a := e.Action; a != nil && a.Result != nil && a.Result.Session != "" && !s.visible(a.Result) {
		return false
	}
	return s.visible(e.Record)
}

func holdsWords(r *record.Record) bool {
	switch r.Event {
	case record.UserMessage, record.Command, record.AssistantResponse:
		return true
	case record.RunStart, record.LLMEnd:
		return r.Sender == "" // there was no message, and these alone have the words
	}
	return false
}

// lineOf words an entry, from where it has some lower-case text.
func lineOf(e action.Entry, text string) string {
	d := describe.Entry(e)
	if a := e.Action; a == nil {
		d.Detail = cmp.Or(excerpt(text, describe.Body(e.Record)), d.Detail)
	} else {
		d.Detail = cmp.Or(excerpt(text, appendStrings([]string{a.Subject()}, a.Params())...), d.Detail)
		if a.Result != nil {
			gist := describe.Gist(a.Model(), a.Result)
			if output := cmp.Or(excerpt(text, gist, describe.Body(a.Result)), describe.OneLine(gist)); output != "" {
				d.Detail = plain.Clip(d.Detail, subjectRoom) + " → " + output
			}
		}
	}
	who := plain.Clip(cmp.Or(d.Who, "-"), 40)
	return fmt.Sprintf("%d  %s  %s  %s\n", d.Seq, style().Time(d.TS, time.DateTime), who, style().Line(&d, 40))
}

// excerpt returns a line of the first place that has some lower-case text, or "".
func excerpt(text string, places ...string) string {
	for _, place := range places {
		lower := strings.ToLower(place)
		at := strings.Index(lower, text)
		if at < 0 {
			continue
		}
		if len(lower) != len(place) {
			place = lower // the offset is of no use in the original
		}
		return describe.Around(place, at)
	}
	return ""
}

func appendStrings(all []string, value any) []string {
	switch value := value.(type) {
	case string:
		all = append(all, value)
	case []any:
		for _, item := range value {
			all = appendStrings(all, item)
		}
	case map[string]any:
		for _, item := range value {
			all = appendStrings(all, item)
		}
	}
	return all
}
