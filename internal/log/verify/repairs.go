package verify

import (
	"fmt"
	"slices"
	"strings"

	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
	"audit-logger/internal/plain"
)

// Break is a place where a record does not follow from the one before it: some are missing, or were replaced.
type Break struct {
	AfterSeq int64 `json:"after_seq"`
	// AfterHash is empty where the break is the log's start.
	AfterHash string `json:"after_hash,omitempty"`
	NextSeq   int64  `json:"next_seq"`
	NextHash  string `json:"next_hash,omitempty"`
}

func (b Break) String() string {
	if b.NextSeq == b.AfterSeq+1 {
		return fmt.Sprintf("record %d does not follow from the record before it", b.NextSeq)
	}
	return records(b.AfterSeq+1, b.NextSeq-1) + " missing"
}

// What a repair found of a file that it pins.
const (
	WasChanged  = "changed"
	WasGone     = "gone"
	WasUnpinned = "unpinned"
)

// Pinning is an adopted file, or evidence, that is not as the chain says.
type Pinning struct {
	File  string `json:"file"`
	Hash  string `json:"hash"`
	Found string `json:"found"`
}

func (p Pinning) String() string {
	switch {
	case p.Found == WasGone:
		return p.File + " is gone"
	case p.Found == WasChanged:
		return p.File + " has changed since it was first pinned"
	case strings.HasPrefix(p.File, store.EvidencePrefix):
		return p.File + " holds what was taken out of the log"
	}
	return p.File + " is unsigned, and had no pin"
}

// Unaccounted is the damage that a repair can sign for. Any other has to be mended first.
type Unaccounted struct {
	Breaks  []Break
	Content SeqSet
	Files   []Pinning
}

// Records returns the repair records that accept it all.
func (u *Unaccounted) Records(reason string) (all []*record.Envelope) {
	add := func(action string) *record.Envelope {
		all = append(all, &record.Envelope{Event: record.Repair, Action: action, Reason: reason})
		return all[len(all)-1]
	}
	for _, b := range u.Breaks {
		e := add(OfBreak)
		e.Add("after_seq", b.AfterSeq)
		e.Add("after_hash", b.AfterHash)
		e.Add("next_seq", b.NextSeq)
		e.Add("next_hash", b.NextHash)
	}
	for list, count := range u.Content.Lists() {
		e := add(OfContent)
		e.Add("count", count)
		e.Add("records", list)
	}
	for _, p := range u.Files {
		e := add(OfFile)
		e.Add("file", p.File)
		e.Add("hash", p.Hash)
		e.Add("found", p.Found)
	}
	return all
}

func breakIn(e *record.Envelope) Break {
	return Break{e.Int("after_seq"), e.Str("after_hash"), e.Int("next_seq"), e.Str("next_hash")}
}

// DescribeRepair says in words what a repair record states.
func DescribeRepair(e *record.Envelope) string {
	switch e.Action {
	case OfBreak:
		return breakIn(e).String()
	case OfContent:
		if e.Int("count") == 1 {
			return "the content of record " + e.Str("records") + " was altered or is gone"
		}
		return "the content of records " + e.Str("records") + " was altered or is gone"
	case OfFile:
		return Pinning{File: e.Str("file"), Found: e.Str("found")}.String()
	}
	return fmt.Sprintf("the log was mended: %s put back, %s set aside",
		plain.Count(e.Int("put_back"), "record"), plain.Count(e.Int("set_aside"), "line"))
}

// Acceptance is one repair record.
type Acceptance struct {
	Seq     int64  `json:"seq"`
	TS      string `json:"ts"`
	Action  string `json:"action"`
	Message string `json:"message"`
	Reason  string `json:"reason"`
	Break   *Break `json:"break,omitempty"`
	// Needed says that the records which were read have this break.
	Needed bool        `json:"-"`
	Hash   record.Hash `json:"-"`
}

// maxBreaks bounds what is kept of a log in shreds. Later ones are reported at once.
const maxBreaks = 100_000

// repairs is what the chain keeps to judge its breaks, which only later records can excuse.
type repairs struct {
	breaks   []foundBreak
	excusing map[Break]int // the place in Accepted
	givenUp  SeqSet        // records whose content a repair accepts as absent
}

type foundBreak struct {
	Break
	problem Problem
	rank    int // how many problems came before it
}

func (c *chain) noteBreak(e *entry, kind Kind) {
	b := Break{c.seq, c.hash.String(), e.Seq, e.hash.String()}
	p := Problem{Kind: kind, File: c.place.Path, Line: c.place.Line, Seq: e.Seq}
	if kind == Link {
		p.Message = b.String() + ": one of them was replaced"
	} else {
		p.Message = b.String() + " before this line"
	}
	if len(c.breaks) == maxBreaks {
		c.add(p)
		return
	}
	c.breaks = append(c.breaks, foundBreak{b, p, len(c.Problems)})
}

// accept applies a repair record. It can excuse only what lies before it.
func (c *chain) accept(e *record.Envelope, hash record.Hash) {
	a := Acceptance{Seq: e.Seq, TS: e.TS, Action: e.Action, Message: DescribeRepair(e), Reason: e.Reason, Hash: hash}
	switch e.Action {
	case OfBreak:
		b := breakIn(e)
		a.Break = &b
		if _, known := c.excusing[b]; !known && b.NextSeq < e.Seq {
			c.excusing[b] = len(c.Accepted)
		}
	case OfContent:
		for first, last := range ParseList(e.Str("records")) {
			for seq := range c.absent.between(first, min(last, e.Seq-1)) {
				c.givenUp.Add(seq)
			}
		}
	case OfFile:
		c.pin(e)
	}
	c.Accepted = append(c.Accepted, a)
}

// acceptsStart reports whether a repair lets the log start where it does. What lay before its break may be pruned.
func (c *chain) acceptsStart(start Break) bool {
	for b := range c.excusing {
		if b.NextSeq == start.NextSeq && b.NextHash == start.NextHash && b.AfterSeq <= start.AfterSeq {
			return true
		}
	}
	return false
}

// settleBreaks reports, each in its place among the problems, the breaks that no repair accepts.
func (c *chain) settleBreaks() {
	others := c.Problems
	c.Problems = []Problem{}
	taken := 0
	for _, b := range c.breaks {
		if i, accepted := c.excusing[b.Break]; accepted {
			c.Accepted[i].Needed = true
			continue
		}
		for ; taken < b.rank; taken++ {
			c.add(others[taken])
		}
		c.add(b.problem)
		c.Unaccounted.Breaks = append(c.Unaccounted.Breaks, b.Break)
	}
	for _, p := range others[taken:] {
		c.add(p)
	}
}

// checkHeadsAcrossBreaks fails a head that was taken between a break and its repair. It stands for records
// that it no longer links to: whoever has the key could have replaced them, and signed for the break.
func (c *chain) checkHeadsAcrossBreaks() {
	for _, a := range c.Accepted {
		if !a.Needed {
			continue
		}
		i := slices.IndexFunc(c.heads, func(h Head) bool { return !h.Fresh && h.Seq >= a.Break.NextSeq && h.Seq < a.Seq })
		if i >= 0 {
			c.failAt(store.Place{}, Unprovable, c.heads[i].Seq, "the given head, record %d, is not provable: "+
				"it no longer leads back past the break before record %d; give only heads from before that, "+
				"or from the repair in record %d on", c.heads[i].Seq, a.Break.NextSeq, a.Seq)
			return
		}
	}
}
