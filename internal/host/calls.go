package host

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"audit-logger/internal/log/record"
)

// repeatGap is how close together a host fires a hook twice.
const repeatGap = 100 * time.Millisecond

// sameCall reports whether r has e's call id, which is unique at best within a run.
func (e *Event) sameCall(r *record.Envelope) bool {
	return r.Call == e.Call && Agree(r.Run, e.Run) && Agree(r.Session, e.Session) && Agree(r.Tool, e.Tool) &&
		(r.Event == record.ToolCall || r.Event == record.ToolResult || r.Event == record.Approval)
}

// callHistory is what a run has recorded under one call id.
type callHistory struct {
	open    *record.Envelope // the call that awaits a result
	newest  *record.Envelope // its last call or result
	refused []int64          // the calls whose approval was not given
}

func (e *Event) findCalls(h History) (found callHistory) {
	var answered []int64
	for r := range h.Recent(cmp.Or(e.Session, e.Run, e.Call)) {
		if r.Event == record.RunStart && r.Session == e.Session && (e.Run == "" || r.Run == e.Run) {
			break // an earlier run may have used the same id
		}
		if !e.sameCall(r) {
			continue
		}
		if r.Event == record.Approval {
			if !strings.HasPrefix(r.Action, record.Allow) {
				found.refused = append(found.refused, r.Parent)
			}
			continue
		}
		found.newest = cmp.Or(found.newest, r)
		if e.echoes(found.newest) {
			break
		}
		if r.Event == record.ToolResult {
			answered = append(answered, r.Parent)
			continue
		}
		// Calls that share an id and overlap were made together. An older one just never got its result.
		if !slices.Contains(answered, r.Seq) && (found.open == nil || Within(repeatGap, r, found.open)) {
			found.open = r
		}
	}
	return found
}

// echoes reports whether r is the same result as e, from another hook.
func (e *Event) echoes(r *record.Envelope) bool {
	return r != nil && r.Event == record.ToolResult && r.Source != e.Source
}

// repeats reports whether e says nothing new about a call that has the result r.
func (e *Event) repeats(h History, r *record.Envelope) bool {
	if r == nil || r.Parent == 0 {
		return false
	}
	firedTwice := r.Result == e.Result && Within(repeatGap, r, &e.Envelope)
	isItsCall := func(call *record.Envelope) bool { return call.Seq == r.Parent && call.Event == record.ToolCall }
	return (firedTwice || e.Retold) && Latest(h, e.Call, isItsCall) != nil
}

// PairResult ties a result to the oldest call of its id that has none, or folds it into the other hook's record.
func (e *Event) PairResult(h History) (int64, bool) {
	found := e.findCalls(h)
	call := found.open
	if e.echoes(found.newest) || call == nil && e.repeats(h, found.newest) {
		return found.newest.Seq, false
	}
	if call == nil {
		e.JoinRun(h)
		return 0, true
	}
	e.Answer(call, call.Stopped() || slices.Contains(found.refused, call.Seq))
	return 0, true
}

// Answer makes e the result of a call, which a policy or a person may have stopped.
func (e *Event) Answer(call *record.Envelope, stopped bool) {
	e.follow(call)
	if stopped && e.Result == record.Error && !e.ExitCode.Set {
		e.Result = record.Blocked
	}
}

// follow makes e a consequence of a call.
func (e *Event) follow(call *record.Envelope) {
	e.Inherit(call)
	e.Parent, e.Via = call.Seq, call.Via
	e.Run = cmp.Or(e.Run, call.Run)
	e.Tool = cmp.Or(e.Tool, call.Tool)
	e.ToolKind = cmp.Or(e.ToolKind, call.ToolKind)
}

// PairApproval ties an approval to its call. It has no sender: who asked is in the
// call's record, and hosts do not say who answered.
func (e *Event) PairApproval(h History) (int64, bool) {
	call := Latest(h, cmp.Or(e.Call, e.Session), func(r *record.Envelope) bool {
		return r.Event == record.ToolCall && e.sameCall(r)
	})
	if call != nil {
		e.follow(call)
	} else {
		e.JoinRun(h)
	}
	e.Sender, e.Owner, e.AlsoFrom = "", record.Opt[bool]{}, ""
	return 0, true
}
