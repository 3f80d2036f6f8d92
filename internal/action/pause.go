package action

import (
	"bytes"
	"context"
	"errors"
	"hash/maphash"
	"maps"
	"slices"
	"sync"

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

// ErrChanged ends a paused walk whose last line is no longer as it was read: the writer
// was in the middle of it, or has taken it back after a failed sync.
var ErrChanged = errors.New("the end of the log changed after it was read")

// bookmark is the last sealed line that was read.
type bookmark struct {
	seq int64
	sum uint64
}

var bookmarkSeed = sync.OnceValue(maphash.MakeSeed)

// bookmarkOf has no "seq" for a line that is not sealed.
func bookmarkOf(line []byte) bookmark {
	seq, _ := record.Peek(line)
	return bookmark{seq, maphash.Bytes(bookmarkSeed(), line)}
}

func (b bookmark) isIn(data []byte) bool {
	for line := range bytes.Lines(data) {
		line = store.Unpad(line)
		if seq, _ := record.Peek(line); seq == b.seq && bookmarkOf(line) == b {
			return true
		}
	}
	return false
}

// goOn calls pause, reads what the log has gained meanwhile, and so on until either fails.
func (w *walk) goOn(ctx context.Context, pause func() error) error {
	keep := w.Keep
	for {
		if err := pause(); err != nil {
			return err
		}
		from, gained := w.last, w.source
		w.Keep = func(line []byte) bool {
			seq, _ := record.Peek(line)
			return seq > from.seq && (keep == nil || keep(line)) // a line without one has been read already
		}
		w.sought, gained.After = from, max(gained.After, from.seq-1)
		if err := w.scan(ctx, gained); err != nil {
			return err
		}
		if w.sought.seq > 0 {
			return ErrChanged
		}
	}
}

// passChunk looks for the bookmark, and moves it to the chunk's last sealed line, whether or not that is of use.
func (w *walk) passChunk(data []byte) {
	if w.sought.seq > 0 && w.sought.isIn(data) {
		w.sought = bookmark{}
	}
	for w.pauses && len(data) > 0 {
		start := bytes.LastIndexByte(data[:len(data)-1], '\n') + 1
		if last := bookmarkOf(store.Unpad(data[start:])); last.seq > 0 {
			w.last = last
			return
		}
		data = data[:start]
	}
}
