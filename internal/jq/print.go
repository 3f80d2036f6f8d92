package jq

import (
	"context"
	"errors"
	"io"
	"sync"

	"github.com/itchyny/gojq"

	"audit-logger/internal/log/store"
)

// Job says how Print feeds a filter and writes its results.
type Job struct {
	Format
	// NullInput runs the filter once, on null. Slurp makes one array of all the records.
	NullInput, Slurp bool
	// Limit, if above 0, is the most results to write.
	Limit int
}

// Summary is what Print did, however it ended.
type Summary struct {
	// Records were read, and the filter Failed on some of them.
	Records, Failed int
	// Failure is the first of those errors, and FailedAt its record.
	Failure  string
	FailedAt store.Place

	Results int
	// LastTrue says that the last result was neither false nor null.
	LastTrue bool
}

// Halt is the error of a filter that called halt_error.
type Halt struct {
	Code    int
	Message string
}

func (h *Halt) Error() string { return h.Message }

// Print runs the filter on a source and writes its results in order, as they
// come. A record on which the filter fails is counted, and the run goes on.
// Under NullInput and Slurp there is only one run, so its failure is an error.
func (f *Filter) Print(ctx context.Context, source store.Source, w io.Writer, job Job) (Summary, error) {
	p := &printing{Filter: f, Job: job, ctx: ctx, source: source, w: w, shapes: shapes(f.query)}
	switch {
	case job.NullInput:
		p.mode = nullInput
	case job.Slurp:
		p.mode = slurped
	}
	p.needs, p.passes = f.analyse(f.query, p.mode)
	both := job.NullInput && job.Slurp // input is then the array of all the records
	if both || job.SortKeys && p.passes {
		p.needs = &need{whole: true}
	}
	if !both {
		p.guard = f.newGuard(p.mode)
	}
	run := p.inParallel
	if p.serial = p.mode != eachRecord || job.Limit > 0 || inOrder(f.query); p.serial {
		run = p.inSeries
	}
	err := run()
	if halt, ok := errors.AsType[*gojq.HaltError](err); ok {
		if err = nil; halt.Value() != nil || halt.ExitCode() != 0 {
			err = &Halt{halt.ExitCode(), message(halt.Value())}
		}
	}
	if source.Follow && errors.Is(err, context.Canceled) {
		err = nil
	}
	return p.Summary, err
}

// printing is one call of Print.
type printing struct {
	*Filter
	Job
	Summary
	ctx    context.Context
	source store.Source
	w      io.Writer

	mode   mode
	serial bool
	needs  *need
	passes bool
	guard  *guard
	shapes [][]string

	spare struct {
		sync.Mutex
		batches []*batch
	}
}

func (p *printing) flush(e *encoder) (err error) {
	if len(e.out) > 0 {
		_, err = p.w.Write(e.out)
	}
	e.out = e.out[:0]
	return err
}

// fatal reports whether an error ends the whole run, and not only a record's.
func (p *printing) fatal(err error) bool {
	_, halted := err.(*gojq.HaltError) //nolint:errorlint // gojq never wraps it
	return halted || p.ctx.Err() != nil
}
