package recorder

import (
	"hash/fnv"
	"slices"

	"audit-logger/internal/log/memory"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

const idsName = "ids"

// recentIDs holds a hash of each id in the window, as of one record. Without it, a process
// that records one event would read the whole window, only to learn that the id is new.
//
// Like the bookmark, it is sealed, an old one is read on from, and a missing one is rebuilt.
type recentIDs struct {
	seq    int64
	id     string
	hashes []uint32 // newest first
}

func (ids *recentIDs) pass(c *memory.Codec) {
	memory.Number(c, &ids.seq)
	c.ID(&ids.id)
	memory.Hashes(c, &ids.hashes)
}

// withID returns the envelope in the window that has an id, or nil.
func (r *Recorder) withID(tx *store.Tx, id string) *record.Envelope {
	if r.single {
		hashes, whole := r.hashedIDs(tx)
		if whole && !slices.Contains(hashes, hashID(id)) {
			return nil
		}
	}
	return tx.WithID(id)
}

// hashedIDs returns the hashes of the window's ids. Whole is false if a record
// is missing or damaged: it may be put back, so nothing is saved across it.
func (r *Recorder) hashedIDs(tx *store.Tx) (hashes []uint32, whole bool) {
	var saved, now recentIDs
	saved.pass(&memory.Codec{Data: r.memory.Read(idsName), Reading: true})
	next, joined := tx.Seq(), false
	for e := range tx.Recent("") {
		if e.Seq != next || e.ID == "" {
			return nil, false
		}
		if joined = e.Seq == saved.seq && e.ID == saved.id; joined {
			break
		}
		if now.seq == 0 {
			now.seq, now.id = e.Seq, e.ID
		}
		now.hashes = append(now.hashes, hashID(e.ID))
		next--
	}
	unsaved := len(now.hashes)
	if joined {
		now.hashes = append(now.hashes, saved.hashes...)
		now.hashes = now.hashes[:min(len(now.hashes), store.WindowSize)]
	} else if next > 0 && unsaved < store.WindowSize {
		return nil, false
	}
	if unsaved >= bookmarkLag {
		var c memory.Codec
		now.pass(&c)
		_ = r.memory.Write(idsName, c.Data) // without it the next process reads further
	}
	return now.hashes, true
}

func hashID(id string) uint32 {
	h := fnv.New32a()
	h.Write([]byte(id))
	return h.Sum32()
}
