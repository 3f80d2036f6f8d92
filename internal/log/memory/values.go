package memory

import (
	"hash/maphash"

	"audit-logger/internal/log/record"
)

// lookupValues returns the values that look-ups go by.
func lookupValues(e *record.Envelope) [10]string {
	return [...]string{e.Event, e.Action, e.Session, e.Run, e.ChildRun, e.Call, e.MessageID, e.Span, e.Job, e.TextTag}
}

const valueSetBits = 1 << 19

// valueSet is a Bloom filter of those values. Most look-ups are for a
// run that is new, and would otherwise go through all that is carried.
type valueSet struct {
	seed  maphash.Seed
	words [valueSetBits / 64]uint64
}

func (s *valueSet) addEnvelope(e *record.Envelope) {
	for _, value := range lookupValues(e) {
		word, bit := s.place(value)
		*word |= bit
	}
}

func (s *valueSet) mayHave(value string) bool {
	word, bit := s.place(value)
	return *word&bit != 0
}

func (s *valueSet) place(value string) (word *uint64, bit uint64) {
	at := maphash.String(s.seed, value) % valueSetBits
	return &s.words[at/64], 1 << (at % 64)
}
