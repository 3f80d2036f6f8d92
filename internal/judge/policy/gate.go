package policy

import (
	"errors"
	"path/filepath"

	"audit-logger/internal/action"
	"audit-logger/internal/config"
	"audit-logger/internal/judge"
	"audit-logger/internal/log/memory"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

// Gate applies a state folder's policy file as it stands at each call. It is for one goroutine.
type Gate struct {
	// Label, if set, returns a string as an envelope stores it. With it, a rule
	// can name a sender whose id is redacted.
	Label func(*store.Tx, string) string

	model  *action.Model
	keeper judge.Keeper
	live   *judge.Live // the judge of the call that is being written
	watch  config.Watch
	counts string
	policy *Policy // nil while the file is missing or broken
}

// NewGate returns the gate of a state folder. It touches nothing yet.
func NewGate(paths config.Paths, model *action.Model) *Gate {
	return &Gate{
		model: model, keeper: judge.Keeper{Model: model},
		watch: config.Watch{Path: paths.Policy()}, counts: filepath.Join(paths.Own(), "limits"),
	}
}

// Judge sets Decision, Rule, Policy and Reason of a tool call that is the next
// record of tx. Without a policy file it does nothing, and with a broken one it denies.
func (g *Gate) Judge(tx *store.Tx, notes *memory.Memory, e *record.Envelope, params any) {
	g.live = nil
	hash, err := g.refresh()
	if errors.Is(err, ErrNone) {
		return
	}
	e.Policy = hash
	if err != nil {
		e.Decision = Deny
		e.Reason = "policy.yaml is broken, so every call is denied (see `audit-logger policy check`): " + err.Error()
		return
	}
	now := tx.Now()
	if at := e.Time(); !at.IsZero() && at.Before(now) {
		now = at // the record's own time, so that the log bears out the decision
	}
	c := g.callOf(g.weigh(notes, e, params), e, params)
	if g.Label != nil {
		c.stored = func(name string) string { return g.Label(tx, name) }
	}
	v := g.policy.decide(c, now, fileLedger{g.counts, tx.Seq() + 1})
	e.Decision, e.Rule, e.Reason = v.Decision, v.Rule, v.Reason
	if v.Decision != Deny && !c.wrapper && g.live != nil {
		g.live.Started(c.action)
	}
}

// Hear adds a record that has just been appended to its conversation's history, if the policy asks about that.
// Whole returns the record with the content that a log would hold if it kept all of it in the clear.
func (g *Gate) Hear(notes *memory.Memory, e *record.Envelope, whole func() *record.Record) error {
	live := g.live
	g.live = nil
	if e.Event != record.ToolCall {
		_, _ = g.refresh() // the next call hears of a broken one
	}
	if g.policy == nil || !g.policy.asksJudge() || e.Session == "" && e.Run == "" {
		return nil
	}
	if live == nil || e.Event != record.ToolCall {
		live = g.keeper.Resume(notes, e)
	}
	if e.Event != record.ToolCall {
		live.Take(whole())
	}
	return live.Save(e)
}

// Prepare reads the file ahead of the first call, which reports any fault in it.
func (g *Gate) Prepare() { _, _ = g.refresh() }

// refresh reads the file again if it has changed, and returns its hash.
func (g *Gate) refresh() (hash string, err error) {
	// The watch cannot tell a missing file from one that is out of reach, so only a good one is trusted to it.
	if !g.watch.Changed() && g.policy != nil {
		return g.policy.Hash, nil
	}
	g.policy = nil
	text, err := Read(g.watch.Path)
	if err != nil {
		return "", err
	}
	g.policy, err = Parse(text)
	return record.Sum(text).String(), err
}

// weigh has the judge look at a call, with its conversation's history, if the policy asks about that.
func (g *Gate) weigh(notes *memory.Memory, e *record.Envelope, params any) *judge.Case {
	draft := g.model.Draft(e, params)
	if !g.policy.asksJudge() {
		return &judge.Case{Action: draft}
	}
	c := judge.Examine(draft)
	g.live = g.keeper.Resume(notes, e)
	g.live.Weigh(c)
	return c
}

func (g *Gate) callOf(c *judge.Case, e *record.Envelope, params any) *call {
	if g.model.IsWrapper(e) {
		return newWrapperCall(e, c, func() any { return params })
	}
	return newCall(c)
}
