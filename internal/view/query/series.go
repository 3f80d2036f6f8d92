package query

import (
	"cmp"
	"fmt"
	"iter"

	"github.com/itchyny/gojq"

	"audit-logger/internal/jq"
	"audit-logger/internal/log/store"
)

// inSeries runs the filter on one goroutine. Lines are still checked and decoded on all.
func (p *printing) inSeries() error {
	r := &reader{printing: p}
	r.encoder = encoder{Format: p.Format, shapes: p.shapes, stored: r.appendStored}
	var stop func()
	r.pull, stop = iter.Pull(r.batches)
	defer stop()
	program, err := p.filter.Program(r)
	if err != nil {
		return err
	}
	var inputs gojq.Iter = r
	if p.NullInput {
		inputs = gojq.NewIter[any](nil)
	}
	err = r.run(program, inputs)
	return cmp.Or(r.err, p.flush(&r.encoder), err)
}

func (r *reader) run(program *jq.Program, inputs gojq.Iter) error {
	results := program.Run(r.ctx, inputs)
	for r.Limit <= 0 || r.Results < r.Limit {
		v, more := results.Next()
		err, failed := v.(error)
		switch {
		case !more || r.err != nil: // a result from part of the input would be a wrong one
			return r.err
		case !failed:
			r.encoder.result(v)
			r.Results, r.LastTrue = r.Results+1, jq.Truthy(v)
			if r.Unbuffered || len(r.encoder.out) > 64<<10 {
				r.err = r.flush(&r.encoder)
			}
		case r.fatal(err):
			return err
		case r.mode() != jq.EachRecord && r.batch != nil:
			return fmt.Errorf("the filter failed at %s: %w", r.place(), err)
		case r.mode() != jq.EachRecord:
			return fmt.Errorf("the filter failed: %w", err)
		default:
			r.Failed++
			if r.Failed == 1 {
				r.Failure, r.FailedAt = err.Error(), r.place()
			}
			results = program.Run(r.ctx, inputs)
		}
	}
	return nil
}

// reader gives gojq one record after another. It is the filter's jq.Stream.
type reader struct {
	*printing
	encoder encoder
	origins origins
	pull    func() (*batch, bool)
	err     error // of reading or writing

	batch   *batch
	next    int // of its entries
	earlier int // records before it
	path    string
	slurped bool
}

func (r *reader) batches(yield func(*batch) bool) {
	err := readBatches(r.printing, func(b *batch) *batch {
		for i := range b.entries {
			r.decode(&b.entries[i])
		}
		return b
	}, func(b *batch) error {
		if !yield(b) {
			return store.ErrStop
		}
		r.release(b)
		return nil
	})
	r.err = cmp.Or(r.err, err)
}

// Next returns the next input: a record, or under Slurp all of them.
func (r *reader) Next() (any, bool) {
	if r.slurped {
		return nil, false
	}
	if !r.Slurp {
		return r.record()
	}
	all := []any{}
	for v, more := r.record(); more; v, more = r.record() {
		all = append(all, v)
	}
	r.slurped = true
	return all, true
}

func (r *reader) record() (any, bool) {
	for r.batch == nil || r.next == len(r.batch.entries) {
		if r.batch != nil {
			r.earlier += r.batch.inputs
		}
		r.batch, r.next, r.Inputs, r.encoder.current = nil, 0, r.earlier, jq.Object{}
		// The next chunk may be a long time coming.
		r.Flush()
		if r.err != nil {
			return nil, false
		}
		var more bool
		r.batch, more = r.pull()
		if !more {
			return nil, false
		}
		if r.batch.chunk != nil {
			r.path = r.batch.chunk.File.Path
		}
	}
	e := &r.batch.entries[r.next]
	r.next, r.Inputs = r.next+1, r.earlier+e.number
	if r.mode() == jq.EachRecord {
		r.encoder.current = e.Object
	}
	if e.line != "" {
		r.origins.add(e.value, e.line)
	}
	return e.value, true
}

func (r *reader) decode(e *entry) {
	if r.plan.Whole() {
		e.line = string(e.Text)
		e.value = e.DecodeAll(e.line)
		return
	}
	e.value = r.plan.Decode(e.Object, nil)
	if r.plan.Passes() {
		e.value[lineField] = storedLine(e.Text)
	}
}

func (r *reader) appendStored(b []byte, m map[string]any) []byte {
	if r.plan.Whole() {
		return append(b, r.origins.find(m)...)
	}
	line, _ := m[lineField].(storedLine)
	return append(b, line...)
}

// Flush implements jq.Stream.
func (r *reader) Flush() { r.err = cmp.Or(r.err, r.flush(&r.encoder)) }

// Place implements jq.Stream.
func (r *reader) Place() (file any, line int) {
	if r.path != "" && r.path != store.Stdin {
		file = r.path
	}
	return file, r.place().Line
}

func (r *reader) place() store.Place {
	if r.batch == nil {
		return store.Place{}
	}
	return r.batch.place(r.batch.entries[r.next-1].at)
}
