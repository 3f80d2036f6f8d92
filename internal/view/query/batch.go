package query

import (
	"fmt"

	"audit-logger/internal/jq"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

// batch is a stretch of the input: the records of a chunk, or some actions.
type batch struct {
	chunk   *store.Chunk // nil for actions
	entries []entry      // those that gojq has to see
	inputs  int          // the dropped ones too

	// These are kept for their memory, and the guard for its verdicts.
	members []record.Member
	guard   *jq.Guard
	text    []byte
	out     []byte
}

// entry is one input of the filter.
type entry struct {
	jq.Object
	at     int   // a record's offset in its chunk, or an action's "seq"
	number int   // how many of the batch's inputs end with it
	err    error // from the guard

	value map[string]any // decoded ahead of a run in series
	line  string         // what its strings are parts of, if it is whole
}

// place says where an entry is, for people. An action lies in no one line.
func (b *batch) place(at int) store.Place {
	if b.chunk == nil {
		return store.Place{Path: fmt.Sprint("seq ", at)}
	}
	return b.chunk.Place(at)
}

// readBatches runs work on several batches at once, and hands each result to emit in order.
func readBatches[T any](p *printing, work func(*batch) T, emit func(T) error) error {
	if p.Actions {
		return readActions(p, work, emit)
	}
	return store.Scan(p.ctx, p.source,
		func(c *store.Chunk) T { return work(p.batchOf(c)) },
		func(_ *store.Chunk, result T) error { return emit(result) })
}

// newBatch reuses one if it can. A sync.Pool would forget the guard's verdicts at each collection.
func (p *printing) newBatch() *batch {
	p.spare.Lock()
	defer p.spare.Unlock()
	last := len(p.spare.batches) - 1
	if last < 0 {
		return &batch{guard: p.plan.NewGuard()}
	}
	b := p.spare.batches[last]
	p.spare.batches = p.spare.batches[:last]
	return b
}

func (p *printing) release(b *batch) {
	clear(b.entries)
	b.entries, b.inputs, b.members, b.text = b.entries[:0], 0, b.members[:0], b.text[:0]
	p.spare.Lock()
	defer p.spare.Unlock()
	p.spare.batches = append(p.spare.batches, b)
}
