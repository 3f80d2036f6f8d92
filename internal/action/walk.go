package action

import (
	"context"
	"errors"
	"sync"
	"time"

	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

// margin is how far beyond a source's times records are read, so that the actions at their edges are whole.
const margin = time.Hour

// Visitor hears of a log's records and actions as they come. Any of its
// functions may be nil. What they are given points into the reader's buffer.
type Visitor struct {
	// Keep passes over lines before they are decoded. It runs on several goroutines.
	Keep func(line []byte) bool
	// Pair picks the records that actions are made of. The others go only to Record. It runs on several goroutines.
	Pair func(*record.Record) bool
	// Prepare does the work that needs no other record, on several goroutines.
	// If the record may begin an action, a is that action. The note goes to Record.
	Prepare func(r *record.Record, a *Action) (note any)

	// Began and Ended hear of each action once: as soon as it is known to be one, and when no more is to come of it.
	Began, Ended func(*Action) error
	// Record hears of each record, with the action that it is part of, or nil. It comes between those two.
	Record func(r *record.Record, a *Action, note any) error
	// Pause, if set, is called in place of ending the open actions. When it returns nil, the walk
	// reads what the log has gained, and calls it again.
	Pause func(Pause) error
}

// Walk reads a source in order, and pairs its records. An action is within the
// source's times if its first record is. Memory does not grow with the log.
func (m *Model) Walk(ctx context.Context, source store.Source, v Visitor) error {
	w := m.newWalk(source, v)
	finish := w.finish
	if v.Pause != nil {
		finish = func() error { return w.goOn(ctx, func() error { return v.Pause(Pause{w}) }) }
	}
	return unlessStopped(w.scan(ctx, w.source), finish)
}

// errStopped carries a visitor's store.ErrStop through a scan, which would take it for the log's end.
var errStopped = errors.New("stopped")

// unlessStopped calls finish after a reading that got to its end.
func unlessStopped(err error, finish func() error) error {
	if err == nil {
		err = finish()
	}
	if errors.Is(err, errStopped) || errors.Is(err, store.ErrStop) {
		return nil
	}
	return err
}

// walk is a pairer that tells a visitor of what lies within a source's times.
type walk struct {
	pairer
	Visitor
	source       store.Source // with the margin
	since, until time.Time
	sinceTS      string // the same, as "ts"
	untilTS      string
	afterChunk   func()
	only         *Filter // if set, lines that cannot pass it need not be decoded
	sift         Sift

	pauses       bool
	last, sought bookmark
}

func (m *Model) newWalk(source store.Source, v Visitor) *walk {
	w := &walk{Visitor: v, source: source, since: source.Since, until: source.Until, afterChunk: func() {}}
	w.pauses = v.Pause != nil
	w.sinceTS, w.untilTS = source.Bounds()
	if !w.since.IsZero() {
		w.source.Since = w.since.Add(-margin)
	}
	if !w.until.IsZero() {
		w.source.Until = w.until.Add(margin)
	}
	w.pairer = pairer{model: m, held: func(*Action) {}, began: w.within(v.Began), ended: w.within(v.Ended)}
	w.saw = func(s *step) error {
		if w.Record == nil || !w.holds(&s.Record) || s.lacks != 0 && s.action == nil {
			return nil
		}
		return w.Record(&s.Record, s.action, s.note)
	}
	return w
}

// within returns a function that passes on the actions within the times.
func (w *walk) within(visit func(*Action) error) func(*Action) error {
	return func(a *Action) error {
		if visit == nil || !w.holdsAction(a) {
			return nil
		}
		return visit(a)
	}
}

func (w *walk) holds(r *record.Record) bool {
	if w.sinceTS == "" && w.untilTS == "" {
		return true
	}
	ts := r.TS
	if !r.Sealed {
		ts = record.Timestamp(r.Time())
	}
	return ts >= w.sinceTS && (w.untilTS == "" || ts < w.untilTS)
}

func (w *walk) holdsAction(a *Action) bool {
	r := a.First
	if a.ResultOnly() && w.sinceTS != "" && r.Parent < w.firstSeq {
		began := r.Time().Add(-time.Duration(r.DurationMS.Value) * time.Millisecond)
		if began.Before(w.source.Since) {
			return false // its call lies before the margin
		}
	}
	return w.holds(r)
}

func (w *walk) scan(ctx context.Context, source store.Source) error {
	decode := w.decode
	if w.sift != nil {
		decode = w.siftingDecoder()
	}
	spare := sync.Pool{New: func() any { return new([]step) }}
	return store.Scan(ctx, source, func(chunk *store.Chunk) *[]step {
		steps := spare.Get().(*[]step)
		*steps = decode((*steps)[:0], chunk)
		w.prepare(*steps)
		return steps
	}, func(chunk *store.Chunk, steps *[]step) error {
		defer spare.Put(steps)
		w.passChunk(chunk.Data)
		err := w.addAll(*steps)
		if errors.Is(err, store.ErrStop) {
			return errStopped
		}
		return err
	})
}

func (w *walk) addAll(steps []step) error {
	for i := range steps {
		if err := w.add(&steps[i]); err != nil {
			return err
		}
	}
	w.detach()
	w.afterChunk()
	return nil
}

func (w *walk) decode(steps []step, chunk *store.Chunk) []step {
	skimmer := w.model.newSkimmer(w.only)
	for at, line := range chunk.Lines() {
		if w.Keep != nil && !w.Keep(line) {
			continue
		}
		if parent, passOver := skimmer.skim(line); passOver {
			steps = appendSkimmed(steps, parent)
			continue
		}
		steps = appendDecoded(steps, chunk, at, line)
	}
	return steps
}

func appendDecoded(steps []step, chunk *store.Chunk, at int, line []byte) []step {
	steps = append(steps, step{})
	if err := steps[len(steps)-1].Decode(line); err != nil {
		chunk.Damaged(at, err)
		return steps[:len(steps)-1]
	}
	return steps
}

// prepare comes after decoding, because actions point into the steps, which move while they grow.
func (w *walk) prepare(steps []step) {
	for i := range steps {
		s := &steps[i]
		if w.sift != nil {
			s.lacks = w.sift.of(w.model, &s.Record)
		}
		if w.Pair != nil && !w.Pair(&s.Record) {
			s.unpaired = true
			continue
		}
		if role := partOf(&s.Record); role == start || role == whole {
			s.action = w.model.Alone(&s.Record)
		}
		if w.Prepare != nil {
			s.note = w.Prepare(&s.Record, s.action)
		}
	}
}
