package history

import (
	"iter"
	"slices"

	"audit-logger/internal/host"
	"audit-logger/internal/log/record"
)

const (
	// maxPast is about how many of a run's latest records are kept at least, beside its start.
	maxPast = 512
	// maxLatest is how far a copy may lie from its original. They have the same time, so it is not far.
	maxLatest = 2048
)

// linker numbers drafts, and finds their causes as the recorder does.
type linker struct {
	seq      int64
	runs     map[string]past             // those that are open
	message  map[string]*record.Envelope // by session: one that no run has taken yet
	spawns   map[callName]string
	retold   *retold
	spawners map[string]*record.Envelope // by child session: who was behind the call that started it

	latest, earlier map[draftName]bool // the last drafts, among which copies are looked for
}

type draftName struct{ ts, id string }

func newLinker(spawns map[callName]string, retold *retold) *linker {
	return &linker{
		runs: map[string]past{}, message: map[string]*record.Envelope{},
		spawns: spawns, retold: retold, spawners: map[string]*record.Envelope{}, latest: map[draftName]bool{},
	}
}

// link completes a draft. It returns false for a copy of an earlier one, as a forked or archived session has.
func (l *linker) link(e *host.Event) bool {
	child := l.spawns[callName{e.Session, e.Call}]
	if l.isCopy(e) || !l.retold.merge(e) {
		return false
	}
	l.seq++
	e.Seq = l.seq
	run := l.runs[e.Run]
	switch e.Event {
	case record.UserMessage:
		l.message[e.Session] = &e.Envelope
	case record.RunStart, record.RunInput:
		l.findOrigin(e)
	case record.ToolCall:
		if trigger := e.JoinRun(run).Trigger; trigger != host.ByPerson {
			e.Trigger = trigger
		}
		joinOuter(e, run)
		if child != "" {
			l.spawners[child] = &e.Envelope
		}
	case record.ToolResult:
		e.PairResult(run)
	default:
		e.JoinRun(run)
	}
	if len(run) > 2*maxPast {
		run = slices.Delete(run, 1, maxPast)
	}
	if e.Run == "" || e.Event == record.LLMEnd {
		delete(l.runs, e.Run)
	} else {
		l.runs[e.Run] = append(run, &e.Envelope)
	}
	return true
}

func (l *linker) isCopy(e *host.Event) bool {
	if len(l.latest) == maxLatest {
		l.latest, l.earlier = map[draftName]bool{}, l.latest
	}
	name := draftName{e.TS, e.ID}
	seen := e.ID != "" && (l.latest[name] || l.earlier[name])
	l.latest[name] = true
	return seen
}

func (l *linker) findOrigin(e *host.Event) {
	message, spawner := l.message[e.Session], l.spawners[e.Session]
	delete(l.message, e.Session)
	switch {
	case message != nil:
		e.Parent = message.Seq
	case e.Event == record.RunInput:
	case spawner != nil:
		e.Parent = spawner.Seq
		e.Inherit(spawner)
	case e.Source == host.FromHost && e.Trigger == host.ByPerson:
		e.Doubt()
	}
}

// joinOuter ties a call to the one that made it.
func joinOuter(e *host.Event, run past) {
	outer := host.Latest(run, e.Via, func(r *record.Envelope) bool {
		return r.Event == record.ToolCall && r.Tool == e.Via && r.Via == ""
	})
	if outer != nil {
		e.Parent = outer.Seq
	}
}

// past is the records of one run, as a host.History.
type past []*record.Envelope

func (p past) Recent(string) iter.Seq[*record.Envelope] {
	return func(yield func(*record.Envelope) bool) {
		for _, e := range slices.Backward(p) {
			if !yield(e) {
				return
			}
		}
	}
}

func (past) Lost() bool        { return false }
func (past) Tag(string) string { return "" }
