package action

import (
	"bytes"
	"context"
	"maps"
	"slices"

	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

// Pause is a walk that has got to the end of the log, and will go on from there.
//
// It goes on by "seq", so across rotation and compression. That is right only if what it has read
// is unchanged, and all that was added are sealed records in order: the caller must see to both.
type Pause struct{ w *walk }

// Open returns the calls that await a result.
func (p Pause) Open() []*Action { return p.w.open }

// Rehearse tells began and ended what the walk would, if the log ended here. It leaves the actions as they were.
func (p Pause) Rehearse(began, ended func(*Action) error) error {
	defer restorer(p.w.open)()
	rehearsal := pairer{open: slices.Clone(p.w.open), began: p.w.within(began), ended: p.w.within(ended)}
	return rehearsal.finish()
}

// restorer returns a function that puts some actions back as they are now.
func restorer(actions []*Action) func() {
	saved := make([]Action, len(actions))
	for i, a := range actions {
		saved[i] = *a
	}
	return func() {
		for i, a := range actions {
			*a = saved[i]
		}
	}
}

// Rest visits the entries that a paused reading would yet give, if the log ended here.
type Rest func(visit func(Entry) error) error

// rest is a reading's Rest.
func (r *reading) rest(visit func(Entry) error) error {
	defer restorer(r.open)()
	rehearsal := r.model.newReading(store.Source{}, r.Query, visit)
	rehearsal.open, rehearsal.queue, rehearsal.passed = slices.Clone(r.open), slices.Clone(r.queue), maps.Clone(r.passed)
	rehearsal.provisional = true
	return rehearsal.finish()
}

// goOn calls pause, reads what the log has gained meanwhile, and so on until either fails.
func (w *walk) goOn(ctx context.Context, pause func() error) error {
	keep := w.Keep
	w.Keep = func(line []byte) bool {
		seq, _ := record.Peek(line)
		return seq > 0 && (keep == nil || keep(line)) // a line without one has been read already
	}
	for {
		if err := pause(); err != nil {
			return err
		}
		gained := w.source
		gained.After = max(gained.After, w.lastSeq)
		if err := w.scan(ctx, gained); err != nil {
			return err
		}
	}
}

// passChunk notes the last sealed line of a chunk, whether or not the walk has a use for it.
func (w *walk) passChunk(data []byte) {
	for len(data) > 0 {
		start := bytes.LastIndexByte(data[:len(data)-1], '\n') + 1
		if seq, _ := record.Peek(store.Unpad(data[start:])); seq > 0 {
			w.lastSeq = seq
			return
		}
		data = data[:start]
	}
}
