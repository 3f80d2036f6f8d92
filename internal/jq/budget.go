package jq

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/itchyny/gojq"
)

// What one call of Match or MatchValue may spend. An ordinary filter takes a few dozen steps.
const (
	maxSteps  = 10_000_000
	maxGrowth = 32 << 20
	// maxTime is for a loop whose every step is slow, such as a regular expression on a long text.
	maxTime = 5 * time.Second

	// freeSteps are taken before anything is measured. After them the clock is read
	// every few steps, since one step can double a value.
	freeSteps    = 128
	stepsPerLook = 8
)

// ErrRunaway is in the error of a match that was stopped for the work or memory that it took.
// The filter cannot catch it, and will probably do the same on the next input.
var ErrRunaway = errors.New("the filter was stopped")

var (
	errEndless  = fmt.Errorf("%w: it does not end", ErrRunaway)
	errTooLarge = fmt.Errorf("%w: it needs too much memory", ErrRunaway)
)

// budget is the context of one match. gojq asks for Done before each step, which is how steps are counted.
type budget struct {
	context.Context
	steps int
	err   error

	began    time.Time
	measured time.Duration // when the heap was last measured
	heap     uint64        // at the first measuring
}

func (b *budget) Done() <-chan struct{} {
	b.steps++
	if b.steps < freeSteps || b.steps%stepsPerLook != 0 {
		return nil
	}
	b.err = b.check()
	if b.err == nil {
		return nil
	}
	done := make(chan struct{})
	close(done)
	return done
}

func (b *budget) Err() error { return b.err }

func (b *budget) check() error {
	if b.began.IsZero() {
		b.began = time.Now()
	}
	elapsed := time.Since(b.began)
	if b.steps > maxSteps || elapsed > maxTime {
		return errEndless
	}
	if elapsed-b.measured < time.Millisecond {
		return nil
	}
	b.measured = elapsed
	heap := heapSize()
	if b.heap == 0 {
		b.heap = heap
	}
	if heap > b.heap+maxGrowth {
		runtime.GC() // garbage does not count
		if heapSize() > b.heap+maxGrowth/2 {
			return errTooLarge
		}
	}
	return b.Context.Err()
}

// heapSize is the whole process's: Go keeps no account for one goroutine.
func heapSize() uint64 {
	var stats runtime.MemStats // runtime/metrics would slow the start of every process
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}

// tooLongCode is the exit code with which checkedProducts halt. Unlike an error, a halt passes through "try".
const tooLongCode = 7001

// checkedProducts stand in for * and *=, which can repeat a string to gigabytes in one step.
const checkedProducts = `
def _times(l; r): r as $r | l as $l | if _too_long($l; $r) then halt_error(%d) else $l * $r end;
def _scale(l; r): r as $r | l |= _times(.; $r);
.`

// withCheckedProducts returns the filter's query, with checkedProducts in place of the operators.
func (f *Filter) withCheckedProducts() *gojq.Query {
	isProduct := func(q *gojq.Query) bool { return q.Op == gojq.OpMul || q.Op == gojq.OpUpdateMul }
	if !slices.ContainsFunc(nodes[gojq.Query](f.query), isProduct) {
		return f.query
	}
	copied, _ := parse(f.text) // it parsed before
	for _, q := range nodes[gojq.Query](copied) {
		if !isProduct(q) {
			continue
		}
		name := "_times"
		if q.Op == gojq.OpUpdateMul {
			name = "_scale"
		}
		*q = gojq.Query{FuncDefs: q.FuncDefs, Term: call(name, q.Left, q.Right).Term}
	}
	defined, _ := gojq.Parse(fmt.Sprintf(checkedProducts, tooLongCode))
	copied.FuncDefs = append(defined.FuncDefs, copied.FuncDefs...)
	return copied
}

// tooLong reports whether the product of two values is a string that the budget has no room for.
func tooLong(_ any, factors []any) any {
	for i, factor := range factors {
		text, isText := factor.(string)
		count := factors[1-i]
		if isText && text != "" && gojq.TypeOf(count) == "number" && gojq.Compare(count, maxGrowth/len(text)) > 0 {
			return true
		}
	}
	return false
}
