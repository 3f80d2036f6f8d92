package ui

import (
	"cmp"
	"slices"

	"audit-logger/internal/action"
	"audit-logger/internal/action/describe"
	"audit-logger/internal/log/record"
)

// kind is a choice of rows. The overview counts by the same test that the timeline picks by.
type kind string

const (
	actions    kind = "tools"
	failed     kind = "failed"
	blocked    kind = "blocked"
	unblocked  kind = "unblocked"
	unprompted kind = "unprompted" // actions with no sender
	messages   kind = "messages"   // people's, with their commands
	replies    kind = "replies"
	turns      kind = "turns"
	answers    kind = "model"
	problems   kind = "problems"
)

func (k kind) holds(e action.Entry) bool {
	a, event := e.Action, e.Record.Event
	switch k {
	case actions:
		return a != nil
	case failed:
		return a != nil && a.Outcome() == record.Error
	case blocked:
		return a != nil && a.Outcome() == record.Blocked
	case unblocked:
		return a != nil && a.Outcome() != record.Blocked
	case unprompted:
		return a != nil && len(peopleOf(&e.Record.Envelope)) == 0
	case messages:
		return event == record.UserMessage || event == record.Command
	case replies:
		return event == record.AssistantResponse
	case turns:
		return event == record.RunStart
	case answers:
		return event == record.LLMEnd
	case problems:
		return describe.Bad(e)
	}
	return true
}

// peopleOf returns the ids by which the filter's sender finds a record.
func peopleOf(e *record.Envelope) []string {
	people := append(e.Others(), e.Sender)
	slices.Sort(people)
	return slices.DeleteFunc(slices.Compact(people), func(id string) bool { return id == "" || id == record.Unnamed })
}

func toolOf(a *action.Action) string { return cmp.Or(a.Tool, "unnamed tool") }

func everyRecord(*record.Record) bool { return true }
