package query

import (
	"cmp"
	"errors"
	"runtime"

	"audit-logger/internal/action"
	"audit-logger/internal/jq"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

// A batch of actions is handed on when it has this many bytes or actions.
const (
	batchBytes   = 128 << 10
	batchActions = 512
)

// actionFeed writes actions into batches, as JSON with only the fields that the filter reads.
type actionFeed[T any] struct {
	*printing
	work func(*batch) T
	emit func(T) error

	filling *batch
	working []chan worked[T] // oldest first
	guard   *jq.Guard
	members []record.Member
	err     error
}

type worked[T any] struct {
	result T
	err    error
}

// readActions is readBatches for actions.
func readActions[T any](p *printing, work func(*batch) T, emit func(T) error) error {
	f := &actionFeed[T]{printing: p, work: work, emit: emit, filling: p.newBatch(), guard: p.plan.NewGuard()}
	q := action.Query{Filter: p.Only}
	if f.needsEveryEffect() {
		q.Prepare = f.prepare
	}
	source := p.source
	source.CaughtUp = f.drain
	err := p.Model.Read(p.ctx, source, q, f.add)
	return cmp.Or(err, unlessStopped(f.drain()))
}

// needsEveryEffect reports whether effects are better worked out ahead, on all cores, than for the few that pass.
func (f *actionFeed[T]) needsEveryEffect() bool {
	if f.Only.Target != "" || f.guard.Reads("effects") {
		return true
	}
	return f.plan.Reads("effects") && !f.guard.Active() && f.Only.Tool == "" && f.Only.Grep == ""
}

func (f *actionFeed[T]) prepare(a *action.Action) {
	if f.Only.People(&a.First.Envelope) {
		a.Effects()
	}
}

func (f *actionFeed[T]) add(e action.Entry) error {
	b := f.filling
	b.inputs++
	if f.drops(e.Action) {
		return f.err
	}
	start := len(b.text)
	b.text = e.Action.AppendJSON(b.text, f.plan.Reads)
	text := jq.Object{Text: b.text[start:]}
	b.entries = append(b.entries, entry{Object: text, at: int(e.Record.Seq), number: b.inputs})
	switch {
	case f.Unbuffered:
		return f.drain()
	case len(b.text) >= batchBytes || len(b.entries) >= batchActions:
		return f.handOn(runtime.GOMAXPROCS(0))
	}
	return f.err
}

// drops asks the guard about an action, of which it works out only the guard's fields.
func (f *actionFeed[T]) drops(a *action.Action) bool {
	if !f.guard.Active() {
		return false
	}
	b := f.filling
	start := len(b.text)
	b.text = a.AppendJSON(b.text, f.guard.Reads)
	o, err := jq.Scan(b.text[start:], f.members[:0])
	b.text, f.members = b.text[:start], o.Members
	return err == nil && f.guard.Of(f.ctx, o).Drop
}

// drain emits all that has been read.
func (f *actionFeed[T]) drain() error { return f.handOn(0) }

// handOn starts work on the batch in hand, and emits the oldest until no more than ahead are left.
func (f *actionFeed[T]) handOn(ahead int) error {
	if b := f.filling; b.inputs > 0 && f.err == nil {
		done := make(chan worked[T], 1)
		f.filling, f.working = f.newBatch(), append(f.working, done)
		go func() { done <- f.process(b) }()
	}
	for len(f.working) > ahead && f.err == nil {
		oldest := <-f.working[0]
		f.working, f.err = f.working[1:], oldest.err
		if f.err == nil {
			f.err = f.emit(oldest.result)
		}
	}
	return f.err
}

func (f *actionFeed[T]) process(b *batch) worked[T] {
	for i := range b.entries {
		o, err := jq.Scan(b.entries[i].Text, b.members)
		if err != nil {
			return worked[T]{err: err}
		}
		b.entries[i].Members, b.members = o.Members[len(b.members):], o.Members
	}
	return worked[T]{result: f.work(b)}
}

func unlessStopped(err error) error {
	if errors.Is(err, store.ErrStop) {
		return nil
	}
	return err
}
