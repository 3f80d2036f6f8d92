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

// PairResult ties a result to the oldest call of its id that has none, or folds it into the other hook's record.
func (e *Event) PairResult(h History) (int64, bool) {
	var call, newest *record.Envelope
	var answered, refused []int64
	for r := range h.Recent(cmp.Or(e.Session, e.Run, e.Call)) {
		if r.Event == record.RunStart && r.Session == e.Session && (e.Run == "" || r.Run == e.Run) {
			break
		}
		if !e.sameCall(r) {
			continue
		}
		switch r.Event {
		case record.Approval:
			if !strings.HasPrefix(r.Action, "allow") {
				refused = append(refused, r.Parent)
			}
			continue
		case record.ToolResult:
			if newest == nil && r.Source != e.Source {
				return r.Seq, false
			}
			answered = append(answered, r.Parent)
		case record.ToolCall:
			// Calls that share an id and overlap were made together. An older one just never got its result.
			if !slices.Contains(answered, r.Seq) && (call == nil || Within(repeatGap, r, call)) {
				call = r
			}
		}
		newest = cmp.Or(newest, r)
	}
	if call == nil {
		if newest != nil && newest.Parent != 0 && newest.Result == e.Result && Within(repeatGap, newest, &e.Envelope) &&
			Latest(h, e.Call, func(r *record.Envelope) bool { return r.Seq == newest.Parent && r.Event == record.ToolCall }) != nil {
			return newest.Seq, false
		}
		if e.JoinRun(h); e.Parent == 0 && e.outlasted(h) {
			e.AddOther(record.Unnamed) // so that the rest of the run does not pass for one person's
		}
		return 0, true
	}
	e.follow(call)
	if e.Result == record.Error && !e.ExitCode.Set && (call.Decision == "deny" || slices.Contains(refused, call.Seq)) {
		e.Result = record.Blocked
	}
	return 0, true
}

// outlasted reports whether so much was recorded while a call ran that its start is out of sight.
func (e *Event) outlasted(h History) bool {
	var oldest *record.Envelope
	for oldest = range h.Recent("") {
	}
	began := e.Time().Add(-time.Duration(e.DurationMS.Value) * time.Millisecond)
	return oldest != nil && oldest.Seq > 1 && oldest.Time().After(began)
}

// follow makes e a consequence of a call.
func (e *Event) follow(call *record.Envelope) {
	e.Inherit(call)
	e.Parent, e.Via = call.Seq, call.Via
	e.Run, e.Tool, e.ToolKind = cmp.Or(e.Run, call.Run), cmp.Or(e.Tool, call.Tool), cmp.Or(e.ToolKind, call.ToolKind)
}

// PairApproval ties an approval to its call.
func (e *Event) PairApproval(h History) (int64, bool) {
	call := Latest(h, cmp.Or(e.Call, e.Session), func(r *record.Envelope) bool {
		return r.Event == record.ToolCall && e.sameCall(r)
	})
	if call != nil {
		e.follow(call)
	} else {
		e.JoinRun(h)
	}
	return 0, true
}
