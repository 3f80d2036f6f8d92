package host

import (
	"cmp"
	"slices"

	"audit-logger/internal/log/record"
)

// Run is what the log shows of a run.
type Run struct {
	// Trigger and Workspace are as its start gave them.
	Trigger, Workspace string

	known  bool             // the log shows how it began, or a call that was made knowing that
	parent int64            // of its calls
	newest *record.Envelope // each record of a run repeats who is behind it
	joined []string         // the people who have joined since its last call, newest first
}

func findRun(h History, id string) (run Run) {
	for r := range h.Recent(id) {
		switch {
		case r.Run != id, r.Event == record.Approval:
			continue
		case r.Event == record.RunInput && r.Source == FromHost:
			continue
		case r.Event == record.RunInput:
			run.joined = append(run.joined, r.Sender)
			continue
		}
		run.newest = cmp.Or(run.newest, r)
		switch {
		case r.Event == record.RunStart:
			run.parent = r.Seq
		case r.Event == record.ToolCall && r.Via == "":
			run.parent = r.Parent
		default:
			continue
		}
		run.known, run.Trigger, run.Workspace = true, r.Trigger, r.Str("workspace")
		if r.Event == record.RunStart && r.Sender == "" && r.AlsoFrom == record.Unnamed {
			run.newest = cmp.Or(SpawnOf(h, id), run.newest) // a subagent can start before its spawn is reported
		}
		return run
	}
	if spawn := SpawnOf(h, id); spawn != nil {
		// A subagent whose start was not reported: the spawn is all there is to go by.
		run.known, run.parent, run.newest = true, spawn.Parent, cmp.Or(run.newest, spawn)
	}
	return run
}

// JoinRun gives e its run's sender, the people who have joined the run, and the run's start as parent.
// What a run of unknown origin does is in doubt, unless the host names its sender and nothing was forgotten.
func (e *Event) JoinRun(h History) Run {
	if e.Run == "" {
		return Run{}
	}
	run := findRun(h, e.Run)
	if run.known {
		e.Parent = run.parent
	}
	if run.newest != nil {
		e.Inherit(run.newest)
	}
	for _, person := range slices.Backward(run.joined) {
		if person != e.Sender {
			e.AddOther(cmp.Or(person, record.Unnamed))
		}
	}
	if !run.known && !e.onlyWords() && (e.Sender == "" || h.Lost()) {
		e.Doubt()
	}
	return run
}

// onlyWords reports whether e is the model's talk, which hosts also report under the ids of runs that never began.
func (e *Event) onlyWords() bool {
	switch e.Event {
	case record.AssistantResponse, record.LLMEnd, record.AgentError, record.Compaction:
		return true
	}
	return false
}

// JoinCall completes a tool call from its run.
func (e *Event) JoinCall(h History) {
	run := e.JoinRun(h)
	e.Add("workspace", run.Workspace)
	if run.Trigger != "user" {
		e.Trigger = run.Trigger
	}
}

// RunOf returns who is behind a run now, with those who have joined it.
func RunOf(h History, id string) *record.Envelope {
	now := &Event{Envelope: record.Envelope{Run: id}}
	now.JoinRun(h)
	return &now.Envelope
}
