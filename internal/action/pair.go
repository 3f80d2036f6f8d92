package action

import (
	"cmp"
	"slices"

	"audit-logger/internal/log/record"
)

const (
	// maxOpen and maxOpenBytes bound the calls that await a result. Past them the oldest end without one.
	maxOpen      = 4096
	maxOpenBytes = 24 << 20
	// maxRemembered bounds the runs that have not ended, and the calls that were given up.
	maxRemembered = 50_000
)

// state is how far an action has come.
type state uint8

const (
	wrapping   state = iota + 1 // a wrapper in which nothing has run so far
	superseded                  // a wrapper in which a tool ran, and so no action
	begun
	ended
)

// pairer joins records into actions. It is the only place that does.
type pairer struct {
	model *Model
	// held hears of each call as soon as it is read, also of a wrapper, which may turn out to be no action.
	held  func(*Action)
	began func(*Action) error
	saw   func(*step) error
	ended func(*Action) error

	open       []*Action // oldest first
	fresh      []*Action // those of them that point into the reader's buffer
	openBytes  int
	workspaces map[string]string // of the runs that have not ended
	givenUp    map[int64]bool    // by "seq"
	firstSeq   int64
	// guessed says that a record was paired by its id, though its "parent" may be a call from before the first record.
	guessed bool
}

// step is a record on its way through a pairer.
type step struct {
	record.Record
	action *Action // before pairing the action that it would begin, and then the one that it is part of
	note   any
	// skimmed, if set, stands for a run of tools' records that were not decoded, by their parents.
	skimmed []int64
	// unpaired says that the visitor wants it as a record only.
	unpaired bool
	// lacks is what a query's Sift has said of it.
	lacks Lacks
}

// add takes the log's next record.
func (p *pairer) add(s *step) error {
	if s.skimmed != nil {
		for _, parent := range s.skimmed {
			p.supersede(parent)
		}
		return nil
	}
	if s.unpaired {
		return p.saw(s)
	}
	r := &s.Record
	p.firstSeq = cmp.Or(p.firstSeq, r.Seq)
	p.followRuns(r)
	switch partOf(r) {
	case start:
		return p.addStart(s)
	case result:
		return p.addResult(s)
	case whole:
		return p.addWhole(s)
	case approval:
		if a := p.callOf(r); a != nil && a.state == begun {
			a.Approval, a.owned[1], s.action = r, false, a
			a.lacks &= s.lacks
			p.fresh = append(p.fresh, a)
		}
	case noPart:
	}
	return p.saw(s)
}

func (p *pairer) followRuns(r *record.Record) {
	switch r.Event {
	case record.RunStart:
		if p.workspaces == nil || len(p.workspaces) >= maxRemembered {
			p.workspaces = map[string]string{}
		}
		p.workspaces[r.Run] = r.Str("workspace")
	case record.LLMEnd, record.AgentError:
		delete(p.workspaces, r.Run)
		for _, a := range p.open[max(0, len(p.open)-maxCallsAtOnce):] {
			a.runEnded = a.runEnded || a.First.Run == r.Run
		}
	}
}

// maxCallsAtOnce is how far back the open calls are searched for those of a run that ends.
const maxCallsAtOnce = 256

// draft returns the action that a step begins.
func (p *pairer) draft(s *step) *Action {
	a := s.action
	if a == nil {
		a = p.model.Alone(&s.Record)
	}
	a.lacks = s.lacks
	if a.Workspace == "" && s.Run != "" {
		a.Workspace = p.workspaces[s.Run]
	}
	if s.Parent > 0 && !a.host.IsWrapper(s.Tool) {
		p.supersede(s.Parent)
	}
	p.held(a)
	return a
}

// supersede notes that a tool ran under the record with this "seq", which may be a wrapper.
func (p *pairer) supersede(seq int64) {
	if outer := p.find(func(c *Action) bool { return c.First.Seq <= seq }); outer.wraps(seq) {
		outer.state = superseded
	}
}

// wraps reports whether a is the wrapper with this "seq", and nothing has run in it yet.
func (a *Action) wraps(seq int64) bool { return a != nil && a.state == wrapping && a.First.Seq == seq }

func (p *pairer) addStart(s *step) error {
	a := p.draft(s)
	p.open, p.fresh = append(p.open, a), append(p.fresh, a)
	p.openBytes += len(s.Line)
	if a.host.IsWrapper(s.Tool) && s.Decision != record.Deny {
		a.state, s.action = wrapping, nil
	} else if err := p.begin(a, s); err != nil {
		return err
	}
	if err := p.saw(s); err != nil {
		return err
	}
	return p.makeRoom()
}

func (p *pairer) begin(a *Action, s *step) error {
	a.state, s.action = begun, a
	return p.began(a)
}

// addWhole takes a record that is all there is of an action.
func (p *pairer) addWhole(s *step) error {
	a := p.draft(s)
	if err := p.begin(a, s); err != nil {
		return err
	}
	return p.end(a, s)
}

func (p *pairer) addResult(s *step) error {
	a := p.callOf(&s.Record)
	if a == nil {
		skipped := s.Event == record.Cron && s.Result == ""
		if skipped || p.givenUp[s.Parent] {
			return p.saw(s)
		}
		return p.addWhole(s)
	}
	p.remove(a)
	if a.state == superseded {
		return p.saw(s)
	}
	a.finish(&s.Record)
	a.lacks &= s.lacks
	if a.state == wrapping {
		if err := p.begin(a, s); err != nil {
			return err
		}
	}
	s.action = a
	return p.end(a, s)
}

func (p *pairer) end(a *Action, s *step) error {
	a.state = ended
	if err := p.saw(s); err != nil {
		return err
	}
	return p.ended(a)
}

// callOf returns the open call that a result or an approval is for, or nil. It
// goes by "parent", or else by id: a writer may have lost sight of a long call.
func (p *pairer) callOf(r *record.Record) *Action {
	sameTool := func(call *record.Record) bool {
		return agree(call.Tool, r.Tool) && (call.Event == record.Cron) == (r.Event == record.Cron)
	}
	a := p.find(func(a *Action) bool { return r.Parent > 0 && a.First.Seq == r.Parent && sameTool(a.First) })
	if a != nil || r.Call == "" {
		return a
	}
	a = p.find(func(a *Action) bool {
		call := a.First
		return call.Call == r.Call && sameTool(call) && agree(call.Run, r.Run) && agree(call.Session, r.Session)
	})
	p.guessed = p.guessed || a != nil && r.Parent > 0 && r.Parent < p.firstSeq
	return a
}

// agree reports whether two facts are the same, as far as they are known.
func agree(a, b string) bool { return a == b || a == "" || b == "" }

// find returns the newest open call that matches, or nil.
func (p *pairer) find(match func(*Action) bool) *Action {
	for _, a := range slices.Backward(p.open) {
		if match(a) {
			return a
		}
	}
	return nil
}

func (p *pairer) remove(a *Action) {
	p.openBytes -= len(a.First.Line)
	if p.open[0] == a {
		p.open[0], p.open = nil, p.open[1:]
		return
	}
	for i, open := range slices.Backward(p.open) {
		if open == a {
			p.open = slices.Delete(p.open, i, i+1)
			return
		}
	}
}

// awaited reports whether there is still reason to expect an action's result.
func (a *Action) awaited() bool {
	return !a.runEnded && (a.First.Run != "" || a.First.Event == record.Cron)
}

// makeRoom keeps the open calls within bounds. It gives up first on those whose results are not awaited.
func (p *pairer) makeRoom() error {
	for len(p.open) > maxOpen || p.openBytes > maxOpenBytes && len(p.open) > 1 {
		older := p.open[:min(len(p.open)/2, maxCallsAtOnce)]
		oldest := max(0, slices.IndexFunc(older, func(a *Action) bool { return !a.awaited() }))
		if err := p.giveUp(p.open[oldest]); err != nil {
			return err
		}
	}
	return nil
}

// giveUp ends an open call without a result. One that comes after all does not make a second action.
func (p *pairer) giveUp(a *Action) error {
	p.remove(a)
	if p.givenUp == nil || len(p.givenUp) >= maxRemembered {
		p.givenUp = map[int64]bool{}
	}
	if a.First.Seq > 0 {
		p.givenUp[a.First.Seq] = true
	}
	if a.state == superseded {
		return nil
	}
	if a.state == wrapping {
		if err := p.began(a); err != nil {
			return err
		}
	}
	a.state = ended
	return p.ended(a)
}

// detach must be called before the reader's buffer is used again.
func (p *pairer) detach() {
	for _, a := range p.fresh {
		if a.state != ended {
			a.Detach()
		}
	}
	clear(p.fresh)
	p.fresh = p.fresh[:0]
}

// finish ends the calls that are still open.
func (p *pairer) finish() error {
	for len(p.open) > 0 {
		if err := p.giveUp(p.open[0]); err != nil {
			return err
		}
	}
	return nil
}
