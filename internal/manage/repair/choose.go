package repair

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
	"audit-logger/internal/log/verify"
)

// choose picks one record for each "seq" up to last. Where one was signed
// twice, as after a restore, it takes the branch that last leads back through.
func (s *survey) choose(log string, last link) {
	entries := slices.DeleteFunc(s.entries, func(e entry) bool { return s.logs[e.log] != log })
	s.entries = nil
	floor := int64(math.MaxInt64)
	for _, e := range entries {
		s.sources[e.source].ours++
		if !s.isHandoverCopy(e) {
			floor = min(floor, e.seq)
		}
	}
	// A rotation from before the log's start does its work where it is.
	entries = slices.DeleteFunc(entries, func(e entry) bool { return e.seq < floor || e.seq > last.seq })
	sort.Slice(entries, func(i, j int) bool {
		a, b := entries[i], entries[j]
		return cmp.Or(cmp.Compare(b.seq, a.seq), cmp.Compare(s.sources[a.source].rank(), s.sources[b.source].rank()),
			cmp.Compare(a.source, b.source)) < 0
	})

	// From the newest back, so that an erase is met before the records that it names.
	s.chosen = entries[:0]
	for want := last; len(entries) > 0; {
		n := 1
		for n < len(entries) && entries[n].seq == entries[0].seq {
			n++
		}
		e := pick(entries[:n], want, s.struck.Has(entries[0].seq))
		for from, to := range verify.ParseList(s.erasures[e.link]) {
			for seq := max(from, floor); seq <= min(to, e.seq-1); seq++ {
				s.struck.Add(seq)
			}
		}
		s.chosen, entries, want = append(s.chosen, e), entries[n:], link{e.seq - 1, e.prev}
		s.sources[e.source].chosen++
	}
	slices.Reverse(s.chosen)
	s.markStaying()
}

func (s *survey) isHandoverCopy(e entry) bool {
	return s.sources[e.source].Name() == store.HandoverName
}

// pick returns the best copy of the wanted record, or else of the first one. What was erased stays erased.
func pick(copies []entry, want link, erased bool) entry {
	if !slices.ContainsFunc(copies, func(e entry) bool { return e.link == want }) {
		want = copies[0].link
	}
	best := slices.IndexFunc(copies, func(e entry) bool { return e.link == want && e.content != erased })
	if best < 0 {
		best = slices.IndexFunc(copies, func(e entry) bool { return e.link == want })
	}
	return copies[best]
}

// markStaying finds the files that are as they should be, and those that are none of this log's business.
func (s *survey) markStaying() {
	for _, f := range s.sources {
		switch f.role {
		case listed:
			first, _ := s.find(f.firstSeq)
			last, _ := s.find(f.lastSeq)
			f.stays = !f.flawed && f.chosen == f.found && (f.found == 0 || int64(last-first+1) == f.found)
		case twin:
			f.stays = f.twinOf.stays
		case stray:
			f.stays = f.ours == 0
		case outside:
			f.stays = true
		}
	}
}

func (s *survey) find(seq int64) (index int, found bool) {
	return slices.BinarySearchFunc(s.chosen, seq, func(e entry, seq int64) int { return cmp.Compare(e.seq, seq) })
}

// holds reports whether the mended log has a record.
func (s *survey) holds(l *record.Line) bool {
	i, found := s.find(l.Seq)
	return found && s.chosen[i].link == linkTo(l)
}
