package store

import (
	"bytes"
	"errors"
	"iter"
	"slices"

	"audit-logger/internal/log/record"
	"audit-logger/internal/log/search"
)

// WindowSize is how many of the latest records a writer can look back on.
const WindowSize = 1024

// windowSlack is how many older ones are let go at a time.
const windowSlack = 64

// window holds the latest envelopes. It reads and decodes them only as far
// back as it is asked to, which is what keeps a one-event process quick.
type window struct {
	added []*record.Envelope          // by this writer, oldest first
	ids   map[string]*record.Envelope // of added
	where *latestIndex                // of added, once they are many
	found []stored                    // in the files, newest first
	more  *reverseLog                 // nil once there is nothing left to find
}

type stored struct {
	seq      int64
	fields   []byte
	envelope *record.Envelope // once decoded
}

func (w *window) add(e *record.Envelope) {
	if len(w.added) == WindowSize+windowSlack {
		for _, old := range w.added[:windowSlack] {
			if w.ids[old.ID] == old {
				delete(w.ids, old.ID)
			}
		}
		w.added, w.found = slices.Delete(w.added, 0, windowSlack), nil
	}
	if w.ids == nil {
		w.ids = map[string]*record.Envelope{}
	}
	w.ids[e.ID] = e
	w.added = append(w.added, e)
	switch {
	case w.where != nil:
		w.where.add(e)
	case len(w.added) == windowSlack:
		w.where = newLatestIndex(w.added)
	}
}

// keep notes a line from the files. One that is damaged still takes its place.
func (w *window) keep(line []byte) {
	var s stored
	if l, err := record.Split(line); err == nil {
		s.seq, s.fields = l.Seq, bytes.Clone(l.Fields())
	}
	w.found = append(w.found, s)
}

func (w *window) readOne() bool {
	if w.more == nil {
		return false
	}
	line, err := w.more.previous()
	if err != nil && !errors.Is(err, ErrLineSize) {
		// An older file that cannot be read must not stop recording: the window ends there.
		w.close()
		return false
	}
	w.keep(line)
	return true
}

// complete reads the rest, so that the files may change.
func (w *window) complete() {
	for len(w.added)+len(w.found) < WindowSize && w.readOne() {
	}
	w.close()
}

func (w *window) close() {
	if w.more != nil {
		w.more.close()
		w.more = nil
	}
}

func (w *window) recent(hint string, reaches func(seq int64) bool) iter.Seq[*record.Envelope] {
	return func(yield func(*record.Envelope) bool) {
		added := w.added[max(0, len(w.added)-WindowSize):]
		if hint != "" && w.where != nil {
			added = added[:max(0, len(added)-w.where.since(hint))]
		}
		for _, e := range slices.Backward(added) {
			if !yield(e) {
				return
			}
		}
		if len(w.added) >= WindowSize {
			return
		}
		needle := record.AppendString(nil, hint)
		literal := needle[1 : len(needle)-1]
		w.eachFound(func(s *stored) bool {
			return reaches(s.seq) && (s.envelope == nil && search.Index(s.fields, literal) < 0 || yield(s.decoded()))
		})
	}
}

// withID is asked for every event and nearly always finds nothing, so it does not go through recent.
func (w *window) withID(id string) (e *record.Envelope) {
	if e = w.ids[id]; e != nil && w.added[len(w.added)-1].Seq-e.Seq < WindowSize {
		return e
	}
	if len(w.added) >= WindowSize {
		return nil
	}
	e, last := nil, record.AppendMember([]byte{','}, "id", id)
	w.eachFound(func(s *stored) bool {
		if bytes.HasSuffix(s.fields, last) {
			e = s.decoded()
		}
		return e == nil
	})
	return e
}

// eachFound visits the sound lines from the files, newest first, until visit returns false.
func (w *window) eachFound(visit func(*stored) bool) {
	for i := 0; i < WindowSize-len(w.added) && (i < len(w.found) || w.readOne()); i++ {
		if s := &w.found[i]; s.fields != nil && !visit(s) {
			return
		}
	}
}

func (s *stored) decoded() *record.Envelope {
	if s.envelope == nil {
		s.envelope = &record.Envelope{}
		_ = s.envelope.DecodeFields(s.fields) // what was read of a damaged line is as good as any
	}
	return s.envelope
}

// WindowStart returns the "seq" of the oldest record that Recent covers.
func (tx *Tx) WindowStart() int64 {
	w := &tx.window
	w.complete()
	return max(1, tx.seq+1-int64(min(WindowSize, len(w.added)+len(w.found))))
}
