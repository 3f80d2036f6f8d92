package host

import (
	"cmp"
	"iter"
	"time"

	"audit-logger/internal/log/record"
)

// History is the end of the log, and what is still open from before it. It is all the memory
// that Resolve has, which is why one process for each event and one for all give the same records.
type History interface {
	// Recent yields the latest envelopes, newest first. Given a hint, it may pass over those that
	// do not have it as their event, action, session, run, child run, call, message id, span, job or text tag.
	Recent(hint string) iter.Seq[*record.Envelope]
	// Lost reports whether a run may be open of which Recent yields nothing.
	Lost() bool
	// Tag returns a short keyed hash of a text.
	Tag(text string) string
}

// Latest returns the newest envelope that matches, or nil. An empty hint names nothing, and finds nothing.
func Latest(h History, hint string, match func(*record.Envelope) bool) *record.Envelope {
	if hint == "" {
		return nil
	}
	for r := range h.Recent(hint) {
		if match(r) {
			return r
		}
	}
	return nil
}

// Agree reports whether two facts are the same, as far as they are known.
func Agree(a, b string) bool { return a == b || a == "" || b == "" }

// Within reports whether two records are less than d apart.
func Within(d time.Duration, a, b *record.Envelope) bool { return a.Time().Sub(b.Time()).Abs() < d }

// Inherit fills in who is behind e from its cause. What the host said of e itself stands.
func (e *Event) Inherit(cause *record.Envelope) {
	if e.Sender == "" && cause.Sender != "" || e.Sender == cause.Sender && !e.Owner.Set {
		e.Sender, e.Owner = cause.Sender, cause.Owner
	}
	if cause.Sender != "" {
		e.AddOther(cause.Sender)
	}
	for _, other := range cause.Others() {
		e.AddOther(other)
	}
	e.Session = cmp.Or(e.Session, cause.Session)
	e.Agent = cmp.Or(e.Agent, cause.Agent)
	e.Channel = cmp.Or(e.Channel, cause.Channel)
}

// Doubt says that people may be behind e whom it cannot name. Without it, e would pass for a schedule's work.
func (e *Event) Doubt() { e.AddOther(record.Unnamed) }

// SpawnOf returns the record whose parent spawned a run, or nil. The spawning
// call's result names its child exactly, so it beats the subagent record.
func SpawnOf(h History, run string) (found *record.Envelope) {
	Latest(h, run, func(r *record.Envelope) bool {
		if r.ChildRun == run && r.Action != Ended {
			found = r
		}
		return found != nil && found.Event == record.ToolResult
	})
	return found
}

// CommonCause returns the "seq" of the one call, or of the run's start if there are several and all of one run.
func CommonCause(calls []*record.Envelope) (parent int64, certain bool) {
	if len(calls) == 0 {
		return 0, false
	}
	if len(calls) == 1 {
		return calls[0].Seq, true
	}
	for _, call := range calls {
		if call.Run == "" || call.Run != calls[0].Run {
			return 0, false
		}
	}
	return calls[0].Parent, true
}

// Ended is the "action" of a subagent's end.
const Ended = "ended"

// FromHost is the "source" of what the host says itself, and no person.
const FromHost = "host"
