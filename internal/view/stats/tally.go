package stats

import (
	"cmp"
	"encoding/binary"
	"slices"

	"audit-logger/internal/log/store"
)

const (
	// ringSize is how far back a result's "parent" is looked up.
	ringSize = 2 * store.WindowSize
	// maxOpen bounds the calls that await a result, and the runs that await their end.
	maxOpen = 50_000
)

// tally adds batches up, in the log's order.
type tally struct {
	report Report
	by     []Dimension
	total  group
	groups []map[string]*group // for each dimension
	runs   map[string]*group   // by run, until it is known which model's they are

	ring     [ringSize]openCall  // by "seq"
	overdue  map[uint64]openCall // those that left the ring without a result, by id
	firstSeq int64
	cells    [][]*group // the current batch's tuples, once looked up
}

// openCall is a call that a result may still come for.
type openCall struct {
	item
	cell     []*group // the rows that it counts in
	counted  bool
	answered bool
	wrapped  bool // a tool ran inside it
}

func newTally(by []Dimension) *tally {
	t := &tally{by: by, runs: map[string]*group{}, overdue: map[uint64]openCall{}}
	for range by {
		t.groups = append(t.groups, map[string]*group{})
	}
	return t
}

func (t *tally) add(b *batch) {
	r := &t.report
	r.Records += b.records
	if b.first != nil {
		r.First, r.Last = min(cmp.Or(r.First, string(b.first)), string(b.first)), max(r.Last, string(b.last))
	}
	t.cells = append(t.cells[:0], make([][]*group, len(b.tuples))...)
	endings := b.endings
	for i := range b.items {
		it := &b.items[i]
		if t.cells[it.tuple] == nil {
			t.cells[it.tuple] = t.cell(b.tuples[it.tuple])
		}
		t.firstSeq = cmp.Or(t.firstSeq, it.seq)
		switch cell := t.cells[it.tuple]; it.kind {
		case call:
			t.call(it, cell)
		case result:
			t.result(it, cell)
		case message:
			for _, g := range cell {
				g.current().Messages++
			}
		case runStart:
			for _, g := range cell {
				g.current().Runs++
			}
		case runEnd:
			t.end(&endings[0], cell)
			endings = endings[1:]
		}
	}
}

// cell returns a tuple's row in each dimension, and the total.
func (t *tally) cell(tuple string) []*group {
	cell := make([]*group, 0, len(t.by)+1)
	for i, d := range t.by {
		end := 4 + int(binary.LittleEndian.Uint32([]byte(tuple[:4])))
		key, groups := tuple[4:end], t.groups[i]
		if tuple = tuple[end:]; d == Model && key != "" {
			if groups = t.runs; len(groups) >= maxOpen {
				t.abandonRuns()
			}
		}
		cell = append(cell, find(groups, key))
	}
	return append(cell, &t.total)
}

func (t *tally) call(it *item, cell []*group) {
	t.enter(it)
	c := &t.ring[it.seq%ringSize]
	t.retire(c)
	if *c = (openCall{item: *it, cell: cell}); !it.wrapper {
		c.count()
	}
}

// enter notes that a tool ran inside the wrapper that is its parent.
func (t *tally) enter(it *item) {
	if c := &t.ring[it.parent%ringSize]; c.seq == it.parent && c.seq > 0 && c.wrapper && !it.wrapper {
		c.wrapped = true
	}
}

func (t *tally) result(it *item, cell []*group) {
	t.enter(it)
	c := t.callOf(it)
	if c == nil {
		if it.wrapper && it.parent > 0 && it.parent < t.firstSeq {
			return // it began before the first record read, and so may the tool inside it have
		}
		c = &openCall{cell: cell}
	}
	if c.answered || c.wrapped {
		c.answered = true
		return
	}
	c.count()
	c.answered = true
	for _, g := range c.cell {
		g = g.current()
		g.NoResult--
		switch {
		case c.blocked:
		case it.blocked:
			g.Blocked++
		case it.failed:
			g.Errors++
		}
		if it.duration >= 0 && !it.blocked {
			g.durations.add(it.duration, 1)
		}
	}
}

// callOf finds a result's call: by "parent", or by id when the call was too long ago for the writer to link.
func (t *tally) callOf(it *item) *openCall {
	if c := &t.ring[it.parent%ringSize]; c.seq == it.parent && c.seq > 0 && c.wrapper == it.wrapper {
		return c
	}
	if it.id == 0 {
		return nil
	}
	for back := range int64(ringSize) {
		if c := &t.ring[(it.seq+ringSize-back)%ringSize]; c.id == it.id && !c.answered {
			return c
		}
	}
	if c, ok := t.overdue[it.id]; ok {
		delete(t.overdue, it.id)
		return &c
	}
	return nil
}

func (c *openCall) count() {
	if c.counted || c.wrapped {
		return
	}
	c.counted = true
	for _, g := range c.cell {
		g = g.current()
		g.Calls++
		g.NoResult++
		if c.blocked {
			g.Blocked++
		}
	}
}

// retire frees a place in the ring.
func (t *tally) retire(c *openCall) {
	if c.cell == nil || c.answered {
		return
	}
	c.count()
	if c.id != 0 {
		if len(t.overdue) >= maxOpen {
			clear(t.overdue)
		}
		t.overdue[c.id] = *c
	}
}

func (t *tally) end(e *ending, cell []*group) {
	for i, g := range cell {
		if i < len(t.by) && t.by[i] == Model {
			model := find(t.groups[i], e.model)
			if t.runs[g.key] == g {
				delete(t.runs, g.key)
				g.mergeInto(model)
				clear(t.cells) // after a fallback the run goes on, with another model
			}
			g = model
		}
		g.current().add(&e.usage)
	}
}

// abandonRuns files the runs that have not ended under no model.
func (t *tally) abandonRuns() {
	for _, g := range t.runs {
		g.mergeInto(find(t.groups[slices.Index(t.by, Model)], ""))
	}
	clear(t.runs)
}

func (t *tally) finish() {
	for i := range t.ring {
		t.retire(&t.ring[i])
	}
	t.abandonRuns()
}
