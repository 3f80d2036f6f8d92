package judge

import (
	"audit-logger/internal/action"
)

// Pause is a walk that has got to the end of the log, and will go on from there.
type Pause struct {
	w    *walk
	walk action.Pause
}

func (w *walk) pauser() func(action.Pause) error {
	if w.visitor.Pause == nil {
		return nil
	}
	return func(p action.Pause) error { return w.visitor.Pause(Pause{w, p}) }
}

// Open returns the cases that await a result.
func (p Pause) Open() (cases []*Case) {
	for _, a := range p.walk.Open() {
		if c, judged := a.Note.(*Case); judged {
			cases = append(cases, c)
		}
	}
	return cases
}

// Rehearse tells began and ended what the walk would, if the log ended here. The judge learns nothing by it.
func (p Pause) Rehearse(began, ended func(*Case) error) error {
	rehearsal := &walk{
		Scope: p.w.Scope, judge: p.w.judge, since: p.w.since, lead: p.w.lead, leadStart: p.w.leadStart,
		firstSeq: p.w.firstSeq, visitor: Visitor{Began: began, Ended: ended, Unjudged: p.w.visitor.Unjudged},
		rehearsing: true,
	}
	return p.walk.Rehearse(rehearsal.began, rehearsal.ended)
}

// Clone returns a map of its own, whose entries are copies that detach has been called on.
func (m *Recent[V]) Clone(detach func(*V)) Recent[V] {
	clone := func(entries map[string]*V) map[string]*V {
		copies := make(map[string]*V, len(entries))
		for key, v := range entries {
			copies[key] = new(*v)
			detach(copies[key])
		}
		return copies
	}
	return Recent[V]{Limit: m.Limit, now: clone(m.now), before: clone(m.before)}
}
