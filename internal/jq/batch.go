package jq

import (
	"bytes"
	"fmt"

	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

// batch is the records of a chunk that the guard did not drop.
type batch struct {
	chunk   *store.Chunk
	entries []entry
	records int // the dropped ones too

	members  []record.Member
	verdicts verdicts
	sieve    *sieve
	out      []byte
}

type entry struct {
	Object
	at, number int   // its offset, and how many of the chunk's records end with it
	err        error // from the guard

	value map[string]any // decoded ahead of a run in series
	line  string         // what its strings are parts of, if it is whole
}

// sift checks each line of a chunk, and keeps the records that gojq has to see.
func (p *printing) sift(c *store.Chunk) *batch {
	b := p.newBatch()
	clear(b.entries)
	b.chunk, b.entries, b.records, b.members = c, b.entries[:0], 0, b.members[:0]
	if b.sieve != nil {
		b.sieve.reset(c.Data)
	}
	for at := 0; at < len(c.Data); at++ {
		if b.sieve == nil || !b.verdicts.pay() {
			at = p.siftScanned(b, at)
		} else if o, sure := b.sieve.line(at); sure && p.siftSieved(b, at, o) {
			at += len(o.Text)
		} else {
			at = p.siftScanned(b, at)
		}
	}
	return b
}

// siftSieved reports whether the guard's fields alone have settled a line.
func (p *printing) siftSieved(b *batch, at int, o Object) bool {
	v := b.verdicts.of(p.ctx, o)
	if !v.drop && (v.err == nil || p.serial) {
		return false
	}
	if b.chunk.Admit(at, at+len(o.Text)) != nil {
		if b.records++; !v.drop {
			b.entries = append(b.entries, entry{at: at, number: b.records, err: v.err})
		}
	}
	return true
}

// siftScanned takes the line at an offset, and returns its end.
func (p *printing) siftScanned(b *batch, at int) (end int) {
	c := b.chunk
	if end = at + bytes.IndexByte(c.Data[at:], '\n'); end < at {
		end = len(c.Data)
	}
	line := c.Admit(at, end)
	if line == nil {
		return end
	}
	o, err := Scan(line, b.members)
	if err != nil {
		c.Damaged(at, explain(line, err))
		return end
	}
	b.records++
	all := o.Members
	o.Members = all[len(b.members):]
	if v := b.verdicts.of(p.ctx, o); v.drop {
		b.members = all[:len(b.members)]
	} else {
		b.members, b.entries = all, append(b.entries, entry{Object: o, at: at, number: b.records, err: v.err})
	}
	return end
}

// explain names the cause when a line looks like JSON that was saved in another form.
func explain(line []byte, err error) error {
	switch {
	case string(line) == "{":
		return fmt.Errorf("%w: indented JSON must first go through `jq -c .`", err)
	case line[0] == '[':
		return fmt.Errorf("%w: an array of records must first go through `jq -c '.[]'`", err)
	case bytes.Contains(line, []byte("}\r{")):
		return fmt.Errorf("%w: its records end in carriage returns, not line feeds", err)
	}
	return err
}

// newBatch reuses one if it can. A sync.Pool would forget the guard's verdicts at each collection.
func (p *printing) newBatch() (b *batch) {
	p.spare.Lock()
	defer p.spare.Unlock()
	if n := len(p.spare.batches); n > 0 {
		b, p.spare.batches = p.spare.batches[n-1], p.spare.batches[:n-1]
		return b
	}
	if b = (&batch{verdicts: verdicts{guard: p.guard}}); p.guard != nil {
		b.sieve = newSieve(p.guard.needs)
	}
	return b
}

func (p *printing) release(b *batch) {
	p.spare.Lock()
	defer p.spare.Unlock()
	p.spare.batches = append(p.spare.batches, b)
}
