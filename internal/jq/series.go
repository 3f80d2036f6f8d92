package jq

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/itchyny/gojq"

	"audit-logger/internal/log/store"
)

// inSeries runs the filter on one goroutine. Lines are still checked and decoded on all.
func (p *printing) inSeries() error {
	r := &reader{printing: p}
	r.encoder = encoder{Format: p.Format, shapes: p.shapes, stored: r.appendStored}
	var stop func()
	r.pull, stop = iter.Pull(r.batches)
	defer stop()
	code, err := p.compile(pipe(call(eachName), p.query), r)
	if err != nil {
		return err
	}
	var inputs gojq.Iter = r
	if p.NullInput {
		inputs = gojq.NewIter[any](nil)
	}
	err = r.run(code, inputs)
	return cmp.Or(r.err, p.flush(&r.encoder), err)
}

func (r *reader) run(code *gojq.Code, inputs gojq.Iter) error {
	results := code.RunWithContext(r.ctx, inputs, r.values...)
	for r.Limit <= 0 || r.Results < r.Limit {
		v, more := results.Next()
		switch err, failed := v.(error); {
		case !more || r.err != nil: // a result from part of the input would be a wrong one
			return r.err
		case !failed:
			r.encoder.result(v)
			if r.Results, r.LastTrue = r.Results+1, truthy(v); len(r.encoder.out) > 64<<10 {
				r.err = r.flush(&r.encoder)
			}
		case r.fatal(err):
			return err
		case r.mode != eachRecord && r.batch != nil:
			return fmt.Errorf("the filter failed at %s: %w", r.place(), err)
		case r.mode != eachRecord:
			return fmt.Errorf("the filter failed: %w", err)
		default:
			if r.Failed++; r.Failed == 1 {
				r.Failure, r.FailedAt = err.Error(), r.place()
			}
			results = code.RunWithContext(r.ctx, inputs, r.values...)
		}
	}
	return nil
}

// reader gives gojq one record after another. Its zero value has none.
type reader struct {
	*printing
	encoder encoder
	origins origins
	pull    func() (*batch, bool)
	err     error // of reading or writing

	batch    *batch
	next     int // of its entries
	earlier  int // records before it
	path     any
	hasSlurp bool
}

func (r *reader) batches(yield func(*batch) bool) {
	err := store.Scan(r.ctx, r.source, func(c *store.Chunk) *batch {
		b := r.sift(c)
		for i := range b.entries {
			r.decode(&b.entries[i])
		}
		return b
	}, func(_ *store.Chunk, b *batch) error {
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
	if r.printing == nil || r.hasSlurp {
		return nil, false
	}
	if !r.Slurp {
		return r.record()
	}
	all := []any{}
	for v, more := r.record(); more; v, more = r.record() {
		all = append(all, v)
	}
	r.hasSlurp = true
	return all, true
}

func (r *reader) one() any {
	if v, ok := r.Next(); ok {
		return v
	}
	return errors.New("no more inputs")
}

func (r *reader) record() (any, bool) {
	for r.batch == nil || r.next == len(r.batch.entries) {
		if r.batch != nil {
			r.earlier += r.batch.records
		}
		r.batch, r.next, r.Records, r.encoder.current = nil, 0, r.earlier, Object{}
		// The next chunk may be a long time coming.
		if r.err = cmp.Or(r.err, r.flush(&r.encoder)); r.err != nil {
			return nil, false
		}
		var more bool
		if r.batch, more = r.pull(); !more {
			return nil, false
		}
		r.path = r.batch.chunk.File.Path
	}
	e := &r.batch.entries[r.next]
	r.next, r.Records = r.next+1, r.earlier+e.number
	if r.mode == eachRecord {
		r.encoder.current = e.Object
	}
	if e.line != "" {
		r.origins.add(e.value, e.line)
	}
	return e.value, true
}

func (r *reader) decode(e *entry) {
	if r.needs.all() {
		e.line = string(e.Text)
		e.value = e.decodeAll(e.line, nil)
	} else if e.value = e.decode(r.needs, nil); r.passes {
		e.value[lineField] = storedLine(e.Text)
	}
}

func (r *reader) appendStored(b []byte, m map[string]any) []byte {
	if r.needs.all() {
		return append(b, r.origins.find(m)...)
	}
	line, _ := m[lineField].(storedLine)
	return append(b, line...)
}

// say writes a message, after the results that came before it.
func (r *reader) say(w io.Writer, text string) {
	if r.printing != nil {
		r.err = cmp.Or(r.err, r.flush(&r.encoder))
	}
	_, _ = io.WriteString(w, text)
}

func (r *reader) filename() any {
	if r.path == store.Stdin {
		return nil
	}
	return r.path
}

func (r *reader) place() store.Place {
	if r.batch == nil {
		return store.Place{}
	}
	return r.batch.chunk.Place(r.batch.entries[r.next-1].at)
}
