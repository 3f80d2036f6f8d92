package policy

import (
	"context"
	"fmt"

	"audit-logger/internal/action"
	"audit-logger/internal/judge"
	"audit-logger/internal/log/record"
)

// Tally is what a replay found.
type Tally struct {
	// Calls are all the actions that were replayed.
	Calls, Denied, Asked int
	// Blind calls were not judged: a rule reads arguments that the log does not show.
	Blind int
	// OutOfReach are the actions that no policy is asked about, such as a shell command from chat.
	OutOfReach int
	// ByRule counts the denied and asked calls by their rule, which is "" for the default action.
	ByRule map[string]int
}

// Replay judges a log's actions as if the policy had been in force, and calls stopped for each that it would
// not allow. Those that the filter leaves out still use up their rate limits.
func (p *Policy) Replay(
	ctx context.Context, model *action.Model, scope judge.Scope, stopped func(*action.Action, Verdict) error,
) (Tally, error) {
	r := &replay{policy: p, model: model, stopped: stopped, counts: memoryLedger{}}
	r.tally.ByRule = map[string]int{}
	visitor := judge.Visitor{Unjudged: !p.asksJudge(), Began: r.began, Record: r.record, Ended: r.ended}
	err := judge.Walk(ctx, model, scope, visitor)
	return r.tally, err
}

type replay struct {
	policy  *Policy
	model   *action.Model
	stopped func(*action.Action, Verdict) error
	counts  memoryLedger
	tally   Tally

	// deniedWrapper is the "seq" of the last wrapper that would have been denied, and with it the call inside.
	deniedWrapper  int64
	wrapperVerdict Verdict
}

// ruling is what the policy would have done with an action.
type ruling struct {
	Verdict
	blind, outOfReach bool
	endless           string // as in call
	counted           bool
}

func (r *replay) record(rec *record.Record, _ judge.Zone, c *judge.Case, _ any) error {
	if c != nil || rec.Event != record.ToolCall || !r.model.IsWrapper(&rec.Envelope) {
		return nil
	}
	if !r.policy.deniesByName(rec.Tool) {
		return nil
	}
	wrapper := newWrapperCall(&rec.Envelope, judge.Examine(r.model.Alone(rec)), rec.Params)
	if v := r.policy.decideWrapper(wrapper); v.Decision == Deny {
		r.deniedWrapper, r.wrapperVerdict = rec.Seq, v
	}
	return nil
}

func (r *replay) began(c *judge.Case) error {
	if !c.InWindow {
		return nil
	}
	ruled := r.rule(c)
	if ruled.endless != "" { // each later call could take as long
		return fmt.Errorf(`rule %s: "when" does not end on record %d, and was stopped`, ruled.endless, c.First.Seq)
	}
	c.Note = ruled
	return r.count(c)
}

func (r *replay) rule(c *judge.Case) *ruling {
	first := c.First
	if first.Event != record.ToolCall {
		return &ruling{outOfReach: true}
	}
	if r.deniedWrapper > 0 && (first.Seq == r.deniedWrapper || first.Parent == r.deniedWrapper) {
		return &ruling{Verdict: r.wrapperVerdict}
	}
	asked := newCall(c)
	verdict := r.policy.decide(asked, first.Time(), r.counts)
	if !asked.readParams {
		return &ruling{Verdict: verdict, endless: asked.endless}
	}
	// What is left of cut arguments may be enough to stop a call, but never to pass it.
	unread := c.Params() == nil || verdict.Decision == Allow && c.LacksArguments() != ""
	return &ruling{Verdict: verdict, blind: unread, endless: asked.endless}
}

func (r *replay) ended(c *judge.Case) error {
	if c.Picked {
		r.tally.Calls++
	}
	return r.count(c) // its result may be what passes the filter
}

// count takes an action's ruling into the tally, once.
func (r *replay) count(c *judge.Case) error {
	ruled, _ := c.Note.(*ruling)
	if !c.Picked || ruled.counted {
		return nil
	}
	ruled.counted = true
	switch {
	case ruled.outOfReach:
		r.tally.OutOfReach++
		return nil
	case ruled.blind:
		r.tally.Blind++
		return nil
	case ruled.Decision == Allow:
		return nil
	case ruled.Decision == Ask:
		r.tally.Asked++
	default:
		r.tally.Denied++
	}
	r.tally.ByRule[ruled.Rule]++
	return r.stopped(c.Action, ruled.Verdict)
}
