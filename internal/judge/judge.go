// Package judge says what is wrong with an action, given what came before it.
//
// Package rules judges an action by itself. A [Judge] adds the [History] of the
// action's run, and its conversation's provenance. Review and policy both ask it, so that given the same history
// they never differ, and [Walk] gives both the same history of a stored log.
//
// An action passes through four steps:
//
//	c := Examine(a) // by itself, on any goroutine
//	j.Weigh(c)      // against its run's history
//	j.Started(c)    // unless it was denied
//	j.Ended(c)      // when no more is to come of it
package judge

import (
	"cmp"
	"slices"
	"sort"

	"audit-logger/internal/action"
	"audit-logger/internal/judge/provenance"
	"audit-logger/internal/judge/rules"
	"audit-logger/internal/log/record"
)

// Finding is one rule that an action has met.
type Finding struct {
	rules.Finding
	// Sources, if there are any, make it an injection. They are the outside content that steered it.
	Sources []Source
}

// Case is an action under judgement.
type Case struct {
	*action.Action
	// Findings has the most severe first, and each rule once.
	Findings []Finding

	// ReadOutside says that its run had read outside content.
	ReadOutside bool
	// HistoryLost says that some of what its conversation read is not known, and MayBeSteered that this could matter.
	HistoryLost, MayBeSteered bool

	// InWindow and Picked are set by [Walk]: it is within the times, and it passes the filter too.
	InWindow, Picked bool
	// Note is for the reader's own use.
	Note any

	verdict   rules.Verdict
	workspace string              // in which a walk examined it
	reading   *provenance.Reading // of its result, if a walk has made it
}

// Examine judges an action by itself. It is safe for concurrent use.
func Examine(a *action.Action) *Case {
	c := &Case{Action: a}
	c.examine()
	return c
}

func (c *Case) examine() {
	c.verdict = rules.Examine(c.Action)
	for _, f := range c.verdict.Findings {
		c.add(Finding{Finding: f})
	}
}

// Severity returns that of the worst finding, or zero.
func (c *Case) Severity() rules.Severity {
	if len(c.Findings) == 0 {
		return 0
	}
	return c.Findings[0].Severity
}

// Failed reports whether the action is known to have been stopped, or to have gone wrong.
func (c *Case) Failed() bool {
	outcome := c.Outcome()
	return outcome == record.Error || outcome == record.Blocked || c.Result != nil && c.Result.ExitCode.Value != 0
}

// add puts a finding in its place, unless the case has met that rule already.
func (c *Case) add(f Finding) {
	if slices.ContainsFunc(c.Findings, func(known Finding) bool { return known.Rule == f.Rule }) {
		return
	}
	c.Findings = append(c.Findings, f)
	sort.SliceStable(c.Findings, func(a, b int) bool { return c.Findings[a].Severity > c.Findings[b].Severity })
}

// maxRuns is how many runs may be under way at once before the judge forgets the one that has rested longest.
const maxRuns = 2048

// Judge holds the histories of the latest runs. It is for one goroutine.
type Judge struct {
	model *action.Model
	runs  Recent[History]

	conversations conversations
	shared        provenance.Shared
}

// New returns a judge that has seen nothing yet.
func New(model *action.Model) *Judge {
	return &Judge{model: model, runs: Recent[History]{Limit: maxRuns}}
}

// RunOf names the history that a record belongs to: its run's, or else its session's. It may be "".
func RunOf(e *record.Envelope) string { return cmp.Or(e.Run, e.Session) }

// Weigh adds the findings that only the run's history shows. It does not change that history.
func (j *Judge) Weigh(c *Case) {
	if h := j.runs.Find(RunOf(&c.First.Envelope)); h != nil {
		c.ReadOutside = h.Outside
		h.weighStaged(c)
		h.weighPrivate(c)
	}
	j.weighSteering(c)
}

// Started notes what an action that was let through leaves for later ones.
func (j *Judge) Started(c *Case) {
	j.memoryOf(c.First).Did(c.Action, &j.shared, c.SteeredBy() != nil)
	if run := RunOf(&c.First.Envelope); run != "" && len(c.verdict.Leaves) > 0 {
		j.runs.Use(run).stage(c)
	}
}

// Ended takes in an action's result. If that shows other arguments than the call did, they are judged too.
func (j *Judge) Ended(c *Case) {
	if c.Result == nil {
		return
	}
	if c.Arguments() != c.First {
		c.examine()
		j.Weigh(c)
		j.Started(c)
	}
	if run := RunOf(&c.First.Envelope); run != "" && c.verdict.Reads != rules.Nothing && !c.Failed() {
		j.runs.Use(run).readPrivate(c)
	}
	j.readResult(c)
}

// Hear takes in a record that is no part of an action.
func (j *Judge) Hear(r *record.Record) { j.hear(r, nil) }

// hear is given a prompt's words, if they have been split already.
func (j *Judge) hear(r *record.Record, prompt *provenance.Utterance) {
	switch r.Event {
	case record.RunStart, record.RunInput:
		j.hearPrompt(r, prompt)
	case record.AssistantResponse, record.LLMEnd:
		j.change(r, func(m *provenance.Memory) { m.Said(r.Text) })
	case record.Session:
		if r.Action == "end" && (r.Reason == "new" || r.Reason == "reset") {
			j.conversations.reset(r.Session)
		}
	case record.Subagent:
		if r.Action == "spawned" && r.ChildSession != "" {
			j.conversations.share(conversationOf(&r.Envelope), r.ChildSession)
		}
		if parent := j.runs.Find(r.Run); parent != nil && r.Action == "spawned" && r.ChildRun != "" {
			j.runs.Use(r.ChildRun).Outside = parent.Outside
		}
	}
}
