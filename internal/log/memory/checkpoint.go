package memory

import (
	"fmt"
	"hash/maphash"
	"slices"
	"strconv"
	"strings"

	"audit-logger/internal/log/record"
)

const checkpointName = "open"

// checkpoint is what is carried past one record of the log.
type checkpoint struct {
	seq    int64 // of that record
	id, ts string
	// lostAt is the latest "ts" at which a run may have been open that had to be forgotten.
	lostAt string
	held   []held    // oldest first
	values *valueSet // of held, if they are all decoded
}

// held is a carried envelope. One from the file is decoded only if it is asked for.
type held struct {
	fields   string
	envelope *record.Envelope
}

func (h *held) decoded() *record.Envelope {
	if h.envelope == nil {
		h.envelope = &record.Envelope{}
		_ = h.envelope.DecodeFields([]byte(h.fields)) // we wrote it, and it was sealed
	}
	return h.envelope
}

func (c *checkpoint) endsAt(e *record.Envelope) bool {
	return e.Seq == c.seq && e.ID == c.id && e.TS == c.ts
}

// each yields the envelopes before a "seq", newest first.
func (c *checkpoint) each(hint string, before int64, yield func(*record.Envelope) bool) {
	if hint != "" && c.values != nil && !c.values.mayHave(hint) {
		return
	}
	quoted := record.AppendString(nil, hint)
	spelled := string(quoted[1 : len(quoted)-1])
	for i := range slices.Backward(c.held) {
		h := &c.held[i]
		if h.envelope == nil && !strings.Contains(h.fields, spelled) {
			continue
		}
		if e := h.decoded(); e.Seq < before && !yield(e) {
			return
		}
	}
}

// advance moves the checkpoint to the last of the records that follow it.
func (c *checkpoint) advance(fresh []*record.Envelope) {
	last := fresh[len(fresh)-1]
	s := newSurvey(c.seq, last.Time())
	for i := range c.held {
		s.add(c.held[i].decoded())
	}
	for _, e := range fresh {
		s.add(e)
	}
	chosen, lostAt := s.choose()
	c.seq, c.id, c.ts, c.lostAt = last.Seq, last.ID, last.TS, max(c.lostAt, lostAt)
	c.held, c.values = make([]held, len(chosen)), &valueSet{seed: maphash.MakeSeed()}
	for i, e := range chosen {
		c.held[i].envelope = e
		c.values.addEnvelope(e)
	}
}

// encode gives a line each to seq, id, ts and lostAt, and then to each envelope.
func (c *checkpoint) encode() []byte {
	const usualEnvelope = 400
	b := make([]byte, 0, (1+len(c.held))*usualEnvelope)
	b = fmt.Appendf(b, "%d\n%s\n%s\n%s", c.seq, c.id, c.ts, c.lostAt)
	for i := range c.held {
		b = c.held[i].decoded().AppendFields(append(b, '\n'))
	}
	return b
}

// decodeCheckpoint returns nil if there is none.
func decodeCheckpoint(text []byte) *checkpoint {
	const headLines = 4
	lines := strings.Split(string(text), "\n")
	seq, err := strconv.ParseInt(lines[0], 10, 64)
	if err != nil || len(lines) < headLines {
		return nil
	}
	c := &checkpoint{seq: seq, id: lines[1], ts: lines[2], lostAt: lines[3]}
	c.held = make([]held, len(lines)-headLines)
	for i, fields := range lines[headLines:] {
		c.held[i].fields = fields
	}
	return c
}
