// Package query runs a jq filter on a log's records or actions, and prints the results.
package query

import (
	"context"
	"errors"
	"io"
	"runtime"
	"runtime/debug"
	"sync"

	"github.com/itchyny/gojq"

	"audit-logger/internal/action"
	"audit-logger/internal/jq"
	"audit-logger/internal/log/store"
)

// Job says how Print feeds a filter and writes its results.
type Job struct {
	Format
	// NullInput runs the filter once, on null. Slurp makes one array of all the records.
	NullInput, Slurp bool
	// Limit, if above 0, is the most results to write.
	Limit int
	// Unbuffered holds back no result for more input. Without it, results for actions come in batches.
	Unbuffered bool

	// Actions runs the filter on actions, in place of records.
	Actions bool
	// Only picks what reaches the filter. It and Actions need a Model.
	Only  action.Filter
	Model *action.Model
}

func (j *Job) mode() jq.Mode {
	switch {
	case j.NullInput && j.Slurp:
		return jq.SlurpedInput
	case j.NullInput:
		return jq.NullInput
	case j.Slurp:
		return jq.Slurped
	}
	return jq.EachRecord
}

// TuneCollector suits the garbage collector to a job, until restore is called.
func (j *Job) TuneCollector() (restore func()) {
	// The collector paces itself by the live heap, which streaming keeps so small that it
	// would run all the time. These pages count as live, but are never touched.
	ballast := make([]byte, 16<<20)
	limit := debug.SetMemoryLimit(-1)
	if j.mode() == jq.EachRecord { // nothing accumulates, so very long lines need not double the heap
		debug.SetMemoryLimit(88 << 20)
	}
	return func() {
		debug.SetMemoryLimit(limit)
		runtime.KeepAlive(ballast)
	}
}

// Summary is what Print did, however it ended.
type Summary struct {
	// Inputs are the records or actions that were read, and the filter Failed on some of them.
	Inputs, Failed int
	// Failure is the first of those errors, and FailedAt its input.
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
func Print(ctx context.Context, filter *jq.Filter, source store.Source, w io.Writer, job Job) (Summary, error) {
	p := &printing{
		Job: job, ctx: ctx, filter: filter, source: source, w: w,
		plan: filter.Plan(job.mode()), shapes: filter.Shapes(), picks: !job.Only.IsZero(),
		serial: job.mode() != jq.EachRecord || job.Limit > 0 || filter.InOrder(),
	}
	if job.SortKeys && p.plan.Passes() {
		p.plan.NeedWhole()
	}
	run := p.inParallel
	if p.serial {
		run = p.inSeries
	}
	err := run()
	if halt, ok := errors.AsType[*gojq.HaltError](err); ok {
		err = nil
		if halt.Value() != nil || halt.ExitCode() != 0 {
			err = &Halt{halt.ExitCode(), jq.Message(halt.Value())}
		}
	}
	if source.Follow && errors.Is(err, context.Canceled) {
		err = nil
	}
	return p.Summary, err
}

// printing is one call of Print.
type printing struct {
	Job
	Summary
	ctx    context.Context
	filter *jq.Filter
	source store.Source
	w      io.Writer

	plan   *jq.Plan
	serial bool // gojq runs on one goroutine
	picks  bool // Only leaves something out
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
