package store

import (
	"errors"
	"io"
	"iter"
	"slices"
	"strings"

	"audit-logger/internal/record"
)

// WindowSize is how many of the latest records a writer can look back on.
const WindowSize = 1024

// window holds the latest envelopes. It reads and decodes them only as far
// back as it is asked to, which is what keeps a one-event process quick.
type window struct {
	added []*record.Envelope // by this writer, oldest first
	found []stored           // in the files, newest first
	more  *reverseLog        // nil once there is nothing left to find
	err   error
}

type stored struct {
	fields   string
	envelope *record.Envelope // once decoded
}

func (w *window) add(e *record.Envelope) {
	if len(w.added) == 2*WindowSize {
		w.added, w.found = slices.Delete(w.added, 0, WindowSize), nil
	}
	w.added = append(w.added, e)
}

// keep notes a line from the files. One that is damaged still takes its place.
func (w *window) keep(line []byte) {
	var s stored
	if l, err := record.Split(line); err == nil {
		s.fields = string(l.Fields())
	}
	w.found = append(w.found, s)
}

func (w *window) readOne() bool {
	if w.more == nil {
		return false
	}
	line, err := w.more.previous()
	if err != nil && !errors.Is(err, ErrLineSize) {
		if !errors.Is(err, io.EOF) {
			w.err = err
		}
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

func (w *window) recent(hint string) iter.Seq[*record.Envelope] {
	return func(yield func(*record.Envelope) bool) {
		for _, e := range slices.Backward(w.added[max(0, len(w.added)-WindowSize):]) {
			if !yield(e) {
				return
			}
		}
		needle := record.AppendString(nil, hint)
		literal := string(needle[1 : len(needle)-1])
		for i := 0; i < WindowSize-len(w.added) && (i < len(w.found) || w.readOne()); i++ {
			s := &w.found[i]
			if s.envelope == nil {
				if s.fields == "" || !strings.Contains(s.fields, literal) {
					continue
				}
				s.envelope = &record.Envelope{}
				_ = s.envelope.DecodeFields([]byte(s.fields)) // what was read of a damaged line is as good as any
			}
			if !yield(s.envelope) {
				return
			}
		}
	}
}
