package store

import (
	"hash/maphash"

	"audit-logger/internal/log/record"
)

// latestIndex says how far back a value last stood in an envelope. Most look-ups
// are for a run that is new, and would otherwise go through the whole window.
//
// Values that share a slot, and a count that has wrapped round, only make a value seem more recent.
type latestIndex struct {
	seed  maphash.Seed
	count uint16          // of envelopes
	slots [1 << 16]uint16 // the count at which each was last hit
}

func newLatestIndex(envelopes []*record.Envelope) *latestIndex {
	x := &latestIndex{seed: maphash.MakeSeed()}
	for _, e := range envelopes {
		x.add(e)
	}
	return x
}

func (x *latestIndex) add(e *record.Envelope) {
	x.count++
	for value := range e.Strings {
		*x.slot(value) = x.count
	}
}

// since returns how many of the newest envelopes are known not to have a value.
func (x *latestIndex) since(value string) int { return int(x.count - *x.slot(value)) }

func (x *latestIndex) slot(value string) *uint16 {
	return &x.slots[uint16(maphash.String(x.seed, value))]
}
