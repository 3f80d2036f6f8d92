package query

import (
	"github.com/itchyny/gojq"

	"audit-logger/internal/jq"
)

// maxHeld is how much output a batch may hold before it waits for its turn.
const maxHeld = 1 << 20

// inParallel runs the filter on several batches at once.
func (p *printing) inParallel() error {
	program, err := p.filter.Program(nil)
	if err != nil {
		return err
	}
	return readBatches(p, func(b *batch) *task {
		t := &task{printing: p, batch: b, program: program, value: map[string]any{}}
		t.encoder = encoder{Format: p.Format, out: t.out, shapes: p.shapes, stored: t.appendStored}
		t.advance()
		return t
	}, func(t *task) error {
		err := p.flush(&t.encoder)
		for ; err == nil && !t.done; err = p.flush(&t.encoder) {
			t.advance()
		}
		if p.Failed == 0 && t.sum.Failed > 0 {
			p.Failure, p.FailedAt = t.sum.Failure, t.place(t.failedAt)
		}
		if t.sum.Results > 0 {
			p.LastTrue = t.sum.LastTrue
		}
		if err == nil && t.err != nil {
			err, t.inputs = t.err, t.entry.number
		}
		p.Inputs += t.inputs
		p.Failed += t.sum.Failed
		p.Results += t.sum.Results
		t.out = t.encoder.out
		p.release(t.batch)
		return err
	})
}

// task is the filter's run over one batch.
type task struct {
	*printing
	*batch
	program *jq.Program
	results gojq.Iter
	encoder encoder

	next  int
	entry entry
	value map[string]any // the entry, decoded; one map serves them all

	sum      Summary
	failedAt int
	done     bool
	err      error
}

// Next gives gojq the next record. It is called only when the last one has no more results.
func (t *task) Next() (any, bool) {
	for t.next < len(t.entries) {
		t.entry = t.entries[t.next]
		t.next++
		if t.entry.err != nil {
			t.fail(t.entry.err)
			continue
		}
		clear(t.value)
		t.encoder.current = t.entry.Object
		return t.plan.Decode(t.entry.Object, t.value), true
	}
	return nil, false
}

func (t *task) appendStored(b []byte, m map[string]any) []byte {
	if address(m) != address(t.value) {
		return b
	}
	return append(b, t.entry.Text...)
}

func (t *task) fail(err error) {
	t.sum.Failed++
	if t.sum.Failed == 1 {
		t.sum.Failure, t.failedAt = err.Error(), t.entry.at
	}
}

// advance runs the filter until the batch is done or holds enough output.
func (t *task) advance() {
	for !t.done && len(t.encoder.out) < maxHeld {
		if t.results == nil {
			t.results = t.program.Run(t.ctx, t)
		}
		v, more := t.results.Next()
		err, failed := v.(error)
		switch {
		case !more:
			t.done = true
		case !failed:
			t.encoder.result(v)
			t.sum.Results, t.sum.LastTrue = t.sum.Results+1, jq.Truthy(v)
		case t.fatal(err):
			t.done, t.err = true, err
		default:
			t.fail(err)
			t.results = nil
		}
	}
}
