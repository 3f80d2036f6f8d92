package host

import (
	"cmp"
	"iter"
	"time"

	"audit-logger/internal/log/record"
)

// History is the end of the log. It is all the memory that Resolve has, which
// is why one process for each event and one for all give the same records.
type History interface {
	// Recent yields the latest envelopes, newest first. It may pass over those in which no value contains hint.
	Recent(hint string) iter.Seq[*record.Envelope]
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
	e.Session, e.Agent, e.Channel = cmp.Or(e.Session, cause.Session), cmp.Or(e.Agent, cause.Agent), cmp.Or(e.Channel, cause.Channel)
}

// JoinRun gives e its run's sender, the people who have joined the run, and
// the run's start as parent. Each record of a run repeats these, so a run may
// outlast the window. It returns the run's trigger and working folder.
func (e *Event) JoinRun(h History) (trigger, workspace string) {
	if e.Run == "" {
		return "", ""
	}
	var joined []string
	var newest, origin *record.Envelope
	for r := range h.Recent(e.Run) {
		if r.ChildRun == e.Run && r.Action != Ended {
			// A runtime without before_agent_run: the spawn is all there is to go by.
			origin = SpawnOf(h, e.Run)
			newest, e.Parent = cmp.Or(newest, origin), origin.Parent
			break
		}
		if r.Run != e.Run {
			continue
		}
		if r.Event == record.RunInput {
			if r.Source != FromHost {
				joined = append(joined, r.Sender)
			}
			continue
		}
		newest = cmp.Or(newest, r)
		if r.Event == record.RunStart {
			e.Parent, trigger, workspace = r.Seq, r.Trigger, r.Str("workspace")
			break
		}
		if r.Event == record.ToolCall && r.Via == "" {
			e.Parent, trigger, workspace = r.Parent, r.Trigger, r.Str("workspace")
			break
		}
	}
	if newest != nil {
		e.Inherit(newest)
	}
	for i := len(joined) - 1; i >= 0; i-- {
		if joined[i] != e.Sender {
			e.AddOther(cmp.Or(joined[i], record.Unnamed))
		}
	}
	return trigger, workspace
}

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

// Ended is the "action" of a subagent's end.
const Ended = "ended"

// FromHost is the "source" of what the host says itself, and no person.
const FromHost = "host"
