package ui

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"audit-logger/internal/judge/review"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

// peopleBySeq knows who was behind each occurrence of a finding, which itself names only the first few.
type peopleBySeq struct {
	of   map[int64]*[]string  // nil for a record that could not be read
	sets map[string]*[]string // each set of people once
}

// learn reads the occurrences that are new to it.
func (p *peopleBySeq) learn(r *request, findings []*review.Finding) error {
	first, wanted := int64(math.MaxInt64), map[int64]bool{}
	for _, f := range findings {
		for _, seq := range f.Seqs {
			if _, known := p.of[seq]; !known {
				p.of[seq], wanted[seq], first = nil, true, min(first, seq)
			}
		}
	}
	if len(wanted) == 0 {
		return nil
	}
	isWanted := func(line []byte) bool {
		seq, _ := record.Peek(line)
		return wanted[seq]
	}
	source := r.source
	source.After = first - 1
	return store.Select(r.ctx, source, isWanted, func(occurrence *record.Record) error {
		p.of[occurrence.Seq] = p.setOf(peopleOf(&occurrence.Envelope))
		return nil
	})
}

func (p *peopleBySeq) setOf(ids []string) *[]string {
	key := fmt.Sprintf("%q", ids)
	if p.sets[key] == nil {
		for i, id := range ids {
			ids[i] = strings.Clone(id)
		}
		p.sets[key] = &ids
	}
	return p.sets[key]
}

// behind returns all who had a part in any of some occurrences.
func (p *peopleBySeq) behind(seqs []int64) (people []string) {
	for _, seq := range seqs {
		if p.of[seq] == nil {
			continue
		}
		for _, id := range *p.of[seq] {
			if at, known := slices.BinarySearch(people, id); !known {
				people = slices.Insert(people, at, id)
			}
		}
	}
	return people
}
