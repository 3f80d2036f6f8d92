// Package action is the one model of what the agent did. The log stores
// records, and people ask about actions.
//
// An action is one thing that the agent tried: the call, its decision, approval
// and result, who was behind it, and its effects. A wrapper is not an action,
// unless nothing ran inside it. A shell command from chat or a schedule is one.
//
// Actions are derived on reading, so they work on any stored log. A [Model]
// knows what each host's tools mean. [Model.Walk] pairs the records of a log,
// [Model.Read] gives whole actions in order, and [Filter] picks among them.
package action

import (
	"bytes"
	"cmp"
	"reflect"
	"strings"

	"audit-logger/internal/log/record"
)

// Shell is the tool of every action that runs a shell, whatever its host calls it.
const Shell = "exec"

// Action is one thing that the agent tried. Its records point into a reader's
// buffer: call Detach to keep it. It is for one goroutine at a time.
type Action struct {
	// Tool is the name that every reader shows. The records keep the host's own word.
	Tool string
	// First is the record that began it, and says who was behind it: a call, a
	// chat command, a job's start, or the result of a call that was not reported.
	First *record.Record
	// Approval and Result are nil until they have been read. Result may be First.
	Approval, Result *record.Record
	// Workspace is the folder in which its run works, if that is known.
	Workspace string
	// Note is for the reader's own use.
	Note any

	model    *Model
	host     Vocabulary
	state    state
	runEnded bool
	lacks    Lacks   // what all of its records do
	owned    [3]bool // of First, Approval and Result: it is a copy

	params    record.Opt[any]
	rewritten record.Opt[bool]
	request   *Request
	walked    *walked
}

// Host returns the vocabulary of the host that reported the action.
func (a *Action) Host() Vocabulary { return a.host }

// Model returns the model that made the action.
func (a *Action) Model() *Model { return a.model }

// Names returns every name by which a user may mean its tool.
func (a *Action) Names() []string { return a.host.Names(a.Tool) }

// ResultOnly reports whether its call is not among the records read.
func (a *Action) ResultOnly() bool { return a.First == a.Result }

// Outcome returns how it ended, as a value of a record's "result", or "" if that is not known.
func (a *Action) Outcome() string {
	ran := a.Result != nil && (a.Result.Result == record.Success || a.Result.ExitCode.Set)
	refused := a.Approval != nil && !strings.HasPrefix(a.Approval.Action, record.Allow)
	held := a.First.ToolKind != record.ACP
	switch {
	case held && !ran && (refused || a.First.Decision == record.Deny):
		return record.Blocked
	case a.Result != nil:
		return a.Result.Result
	case held && a.First.Decision == record.Ask && a.Approval == nil:
		return record.Pending
	}
	return ""
}

// Params returns its decoded arguments, or nil if the log does not show them.
// They are the call's, unless the result shows that it ran with others.
func (a *Action) Params() any {
	if !a.params.Set {
		a.params = record.Some(a.paramsOf(a.Arguments()))
	}
	return a.params.Value
}

// Arguments returns the record that Params come from.
func (a *Action) Arguments() *record.Record {
	if a.Result != nil && a.First.Raw("params") == nil || a.Rewritten() {
		return a.Result
	}
	return a.First
}

func (a *Action) paramsOf(r *record.Record) any {
	_, params := a.host.Unwrap(r.Tool, r.Params())
	return params
}

// Rewritten reports whether it ran with other arguments than its call had, as
// when a later plugin changes them. A host may leave some out of the result, or
// fill in defaults: those count only if they change what the call does.
func (a *Action) Rewritten() bool {
	if a.Result == nil || a.ResultOnly() {
		return false
	}
	if !a.rewritten.Set {
		a.rewritten = record.Some(a.argumentsDiffer())
	}
	return a.rewritten.Value
}

func (a *Action) argumentsDiffer() bool {
	asked, ran := a.First.Raw("params"), a.Result.Raw("params")
	if asked == nil || ran == nil || bytes.Equal(asked, ran) {
		return false
	}
	before, _ := a.paramsOf(a.First).(map[string]any)
	after, _ := a.paramsOf(a.Result).(map[string]any)
	added := false
	for name, value := range after {
		old, had := before[name]
		if had && !reflect.DeepEqual(old, value) {
			return true
		}
		added = added || !had
	}
	return added && !reflect.DeepEqual(a.requestOf(before), a.requestOf(after))
}

// Subject returns what it acted on, for people: its command, address or path, or else all of its arguments.
func (a *Action) Subject() string {
	if subject := a.Request().Subject; subject != "" {
		return subject
	}
	return spell(a.Params())
}

// Output returns what the tool gave back, without the packaging that its host puts around it.
func (a *Action) Output() string {
	if a.Result == nil {
		return ""
	}
	return a.host.Unpack(a.Result.Output())
}

// Detach copies the action's records out of the reader's buffer, and returns the action.
func (a *Action) Detach() *Action {
	resultOnly := a.ResultOnly()
	for i, r := range [...]**record.Record{&a.First, &a.Approval, &a.Result} {
		if *r != nil && !a.owned[i] {
			*r, a.owned[i] = (*r).Clone(), true
		}
		if resultOnly {
			a.Result, a.owned[2] = a.First, true
		}
	}
	return a
}

// size returns the bytes that its records hold.
func (a *Action) size() int {
	size := len(a.First.Line)
	if a.Result != nil && !a.ResultOnly() {
		size += len(a.Result.Line)
	}
	return size
}

// finish gives the action its result, and forgets what that may change.
func (a *Action) finish(result *record.Record) {
	a.Result, a.Tool = result, cmp.Or(a.Tool, result.Tool)
	if a.params.Set && a.Arguments() == result {
		a.params, a.request = record.Opt[any]{}, nil
	}
}
