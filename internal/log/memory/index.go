package memory

import (
	"hash/fnv"
	"math"
	"slices"

	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

const (
	indexName = "index"
	// indexLag is how often the index is saved, in records. A look-up that ends among as many never reads it.
	indexLag = 16
	// nowhere is the first "seq" of a value that no record has.
	nowhere = math.MaxInt64
)

// index says how far back each id, and each value that look-ups go by, first stands. Without it, a process
// that records one event would read the whole window, only to learn that an id, a session or a run is new.
//
// It is sealed and speaks for the log up to one record, so an old one is read on from. After each checkpoint,
// or without a sound one, it is made anew. Values that share a hash only make a look-up go further.
type index struct {
	seq  int64
	id   string
	base int64 // the newest "seq" before the window, when the index was made

	hashes  []uint32 // in the log's order
	offsets []uint32 // from base to the record of each hash, or 0 for one that is carried
}

func (x *index) pass(c *Codec) {
	Number(c, &x.seq)
	c.ID(&x.id)
	Number(c, &x.base)
	Hashes(c, &x.hashes)
	Hashes(c, &x.offsets)
}

// extend takes in the envelopes that follow the index's own, which are given newest first.
func (x *index) extend(envelopes []*record.Envelope) {
	taken := map[string]bool{"": true}
	for _, e := range slices.Backward(envelopes) {
		values := lookupValues(e)
		for _, value := range append(values[:], e.ID) {
			if !taken[value] {
				taken[value] = true
				x.hashes, x.offsets = append(x.hashes, hashOf(value)), append(x.offsets, uint32(max(0, e.Seq-x.base)))
			}
		}
		x.seq, x.id = e.Seq, e.ID
	}
}

func hashOf(value string) uint32 {
	h := fnv.New32a()
	h.Write([]byte(value))
	return h.Sum32()
}

// firstWith returns a "seq" before which Recent has no envelope with a value. It is 0 if that is not known.
func (m *Memory) firstWith(value string) int64 {
	if !m.OneEvent || value == "" || !m.updateIndex() {
		return 0
	}
	switch at := slices.Index(m.index.hashes, hashOf(value)); {
	case at < 0:
		return nowhere
	case m.index.offsets[at] == 0:
		return 0
	default:
		return m.index.base + int64(m.index.offsets[at])
	}
}

// updateIndex brings the index to the log's end. It fails if a record on the way is
// missing or damaged: that may be put back, so nothing is saved across it.
func (m *Memory) updateIndex() bool {
	if m.index == nil {
		m.index = &index{}
		m.index.pass(&Codec{Data: m.Read(indexName), Reading: true})
	}
	var fresh []*record.Envelope
	for e := range m.tx.Recent("") {
		if e.Seq != m.tx.Seq()-int64(len(fresh)) || e.ID == "" {
			return false
		}
		if e.Seq == m.index.seq && e.ID == m.index.id && e.Seq >= m.due() {
			m.index.extend(fresh)
			m.indexUnsaved = m.indexUnsaved || len(fresh) >= indexLag
			return true
		}
		fresh = append(fresh, e)
	}
	base := m.tx.Seq() - int64(len(fresh))
	if base > 0 && len(fresh) < store.WindowSize {
		return false
	}
	m.index, m.indexUnsaved = &index{base: base}, true
	m.index.extend(slices.Collect(m.Recent("")))
	return true
}

func (m *Memory) saveIndex() {
	if m.indexUnsaved {
		m.indexUnsaved = false
		var c Codec
		m.index.pass(&c)
		_ = m.Write(indexName, c.Data) // without it the next process reads further
	}
}
