package provenance

import "audit-logger/internal/log/memory"

// Pass writes the memory to a codec, or reads it from one. Only hashes pass: no text does.
func (m *Memory) Pass(c *memory.Codec) {
	passDemands(c, &m.demands)
	m.authors.pass(c)
	c.Time(&m.blind)

	w := &m.wish
	w.words.pass(c)
	memory.Hashes(c, &w.topic)
	memory.Number(c, &w.asks)
	c.Flags(&w.handsOver, &w.scheduled, &w.points)
	offered := w.offer.read()
	memory.Hashes(c, &offered.keys)
	memory.Number(c, &offered.asks)
}

// Pass is as for a Memory.
func (s *Shared) Pass(c *memory.Codec) {
	passDemands(c, &s.parked)
	s.fetched.pass(c)
	memory.List(c, &s.habits, func(h *habit, c *memory.Codec) {
		memory.Number(c, &h.target)
		c.Time(&h.since)
	})
}

func (s *keySet) pass(c *memory.Codec) {
	memory.Hashes(c, &s.newer)
	memory.Hashes(c, &s.older)
}

// passDemands passes a source once for all the demands in a row that are from it.
func passDemands(c *memory.Codec, demands *[]demand) {
	var keys []key // of them all, so that loading them takes one allocation
	if c.Reading {
		memory.Hashes(c, &keys)
	} else {
		memory.JoinHashes(c, *demands, func(d *demand) []key { return d.keys })
	}
	var last *Source
	memory.List(c, demands, func(d *demand, c *memory.Codec) {
		sameSource := d.from == last
		c.Flags(&sameSource, &d.sought, &d.parked, &d.urged, &d.code, &d.ofTheUser)
		n := len(d.keys)
		memory.Number(c, &n)
		if c.Reading {
			n = min(max(n, 0), len(keys))
			d.keys, keys = keys[:n:n], keys[n:]
		}
		memory.Number(c, &d.asks)
		memory.Number(c, &d.tone)
		memory.Number(c, &d.rarest)
		if sameSource && last != nil {
			d.from = last
			return
		}
		if c.Reading {
			d.from = &Source{}
		}
		last = d.from
		memory.Number(c, &last.Seq)
		c.Time(&last.at)
		memory.Hashes(c, &last.topic)
		c.Flags(&last.followed, &last.earlier)
	})
}
