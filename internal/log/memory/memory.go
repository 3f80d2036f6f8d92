// Package memory keeps what open runs know for as long as they are open, however much else is recorded.
//
// A writer sees the last store.WindowSize records. At every multiple of half
// that, the envelopes that still matter are carried forward: the start, people
// and open calls of each open run, subagents, running jobs and waiting messages.
// What is carried depends on the log alone, so every process agrees on it.
//
// The file that holds it only saves time. It is sealed with a key derived from
// the signing key and tied to a record of the chain, so one that is stale is
// brought up to date from the log, and one that is missing, edited or another
// log's is rebuilt. What cannot be rebuilt is reported by Lost.
package memory

import (
	"context"
	"errors"
	"iter"
	"path/filepath"
	"slices"
	"time"

	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

const (
	// stride is how many records lie between two checkpoints. The window always holds the last two.
	stride = store.WindowSize / 2
	// maxRebuilt and rebuildTime bound a rebuild, for which a tool call may be waiting.
	maxRebuilt  = 256 * stride
	rebuildTime = 5 * time.Second
)

// Memory is a writer's view of the log. It is for one goroutine, inside Writer.Update.
type Memory struct {
	// OneEvent says that the process ends after one event, so that it should read little of the window.
	OneEvent bool

	home store.Home
	tx   *store.Tx

	carried *checkpoint // nil until it is needed
	unsaved bool
	notes   map[string]*note // those that changed in this transaction, by file name
	room    []byte           // for a file that is being written

	index        *index // nil until it is needed
	indexUnsaved bool
}

// New returns the memory of the log in home. It touches nothing yet.
func New(home store.Home) *Memory { return &Memory{home: home} }

func (m *Memory) dir() string { return filepath.Join(m.home.Own(), "memory") }

// Begin starts a transaction. The writer hands out the same one again only while nobody else has written.
func (m *Memory) Begin(tx *store.Tx) {
	if tx != m.tx {
		m.tx, m.carried, m.unsaved = tx, nil, false
		m.index, m.indexUnsaved = nil, false
	}
	m.notes = nil
}

// Appended must follow each append.
func (m *Memory) Appended() {
	if m.tx.Seq()%stride == 0 {
		m.catchUp()
	}
	if m.OneEvent && m.tx.Seq()%indexLag == 0 && m.updateIndex() {
		m.indexUnsaved = true
	}
}

// Save must follow the commit. If it fails, the next writer has more to rebuild.
func (m *Memory) Save() error {
	m.saveIndex()
	var err error
	if m.unsaved {
		m.unsaved = false
		err = m.Write(checkpointName, m.carried.encode())
	}
	return errors.Join(err, m.saveNotes())
}

// Tag returns a short keyed hash of a text.
func (m *Memory) Tag(text string) string { return m.tx.Tag(text) }

// Recent yields the window's envelopes and then those carried from before it,
// newest first. Given a hint, it may pass over those that do not have it as their
// event, action, session, run, child run, call, message id, span, job or text tag.
func (m *Memory) Recent(hint string) iter.Seq[*record.Envelope] {
	return func(yield func(*record.Envelope) bool) {
		first, passed := int64(-1), false
		reaches := func(seq int64) bool {
			if first < 0 && seq <= m.tx.Seq()-indexLag {
				first = m.firstWith(hint)
			}
			passed = seq < first
			return !passed
		}
		for e := range m.tx.RecentWhile(hint, reaches) {
			if !yield(e) {
				return
			}
		}
		if passed {
			return
		}
		carried, before := m.beyondWindow()
		if carried != nil {
			carried.each(hint, before, yield)
		}
	}
}

// WithID returns the envelope in the window that has an id, or nil.
func (m *Memory) WithID(id string) *record.Envelope {
	if m.firstWith(id) == nowhere {
		return nil
	}
	return m.tx.WithID(id)
}

// Lost reports whether a run may be open of which nothing is known any more.
func (m *Memory) Lost() bool {
	carried, before := m.beyondWindow()
	if carried == nil {
		return before > 1
	}
	if carried.lostAt == "" {
		return false
	}
	for e := range m.Recent(record.Gateway) {
		if isGatewayStart(e) {
			return e.TS <= carried.lostAt
		}
	}
	return true
}

// beyondWindow returns the "seq" at which the window starts, and what is carried from before it, if anything.
func (m *Memory) beyondWindow() (carried *checkpoint, before int64) {
	before = m.tx.WindowStart()
	// A window that ends early, at a file that cannot be read, must not be joined to anything across the hole.
	if before <= 1 || before > m.due()+1 {
		return nil, before
	}
	m.catchUp()
	return m.carried, before
}

// due returns the "seq" of the latest checkpoint.
func (m *Memory) due() int64 { return m.tx.Seq() / stride * stride }

// catchUp brings what is carried to the latest checkpoint.
func (m *Memory) catchUp() {
	if m.carried == nil {
		m.carried = m.load()
	}
	if m.carried.seq == m.due() {
		return
	}
	m.unsaved = true
	f := follower{checkpoint: m.carried, last: m.carried.seq, until: m.due()}
	start := m.tx.WindowStart()
	if f.last+1 < start {
		m.readFiles(&f, start)
	}
	for _, e := range slices.Backward(slices.Collect(m.tx.Recent(""))) {
		f.add(e)
	}
	f.finish(record.Timestamp(m.tx.Now()))
}

// load returns the saved checkpoint if it is one of this chain, and else an empty one.
func (m *Memory) load() *checkpoint {
	saved := decodeCheckpoint(m.Read(checkpointName))
	if saved == nil || saved.seq > m.due() {
		return &checkpoint{}
	}
	if saved.seq < m.tx.WindowStart() {
		return saved // readFiles checks it
	}
	for e := range m.tx.Recent(saved.id) {
		if saved.endsAt(e) {
			return saved
		}
	}
	return &checkpoint{}
}

// readFiles follows the log up to the window. A failure shows as a hole, which the follower deals with.
func (m *Memory) readFiles(f *follower, windowStart int64) {
	ctx, cancel := context.WithTimeout(context.Background(), rebuildTime)
	defer cancel()
	source := store.Source{Dir: m.home.Logs(), After: max(f.last-1, f.until-maxRebuilt, 0)}
	_ = source.Records(ctx, func(r *record.Record) error {
		switch {
		case !r.Sealed:
		case r.Seq >= windowStart:
			return store.ErrStop
		case r.Seq == f.seq && !f.endsAt(&r.Envelope):
			f.forget(r.TS) // the log was put back to an earlier state, and went on differently
		default:
			f.add(new(r.Envelope))
		}
		return nil
	})
}

// follower takes a checkpoint forward through the records after it.
type follower struct {
	*checkpoint
	last, until int64
	fresh       []*record.Envelope // since the checkpoint
}

func (f *follower) add(e *record.Envelope) {
	if e.Seq <= f.last || e.Seq > f.until {
		return
	}
	if e.Seq > f.last+1 {
		f.forget(e.TS) // someone may have joined a run in the records that are missing
	}
	f.last = e.Seq
	f.fresh = append(f.fresh, e)
	if e.Seq%stride == 0 {
		f.advance(f.fresh)
		f.fresh = nil
	}
}

func (f *follower) forget(ts string) {
	f.held, f.fresh, f.lostAt = nil, nil, max(f.lostAt, ts)
}

// finish deals with a checkpoint whose own record could not be read.
func (f *follower) finish(now string) {
	if f.seq != f.until {
		f.forget(now)
		f.seq = f.until
	}
}
