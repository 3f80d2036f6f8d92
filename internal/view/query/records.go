package query

import (
	"bytes"
	"fmt"

	"audit-logger/internal/jq"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

// batchOf checks each line of a chunk, and keeps the records that gojq has to see.
func (p *printing) batchOf(c *store.Chunk) *batch {
	b := p.newBatch()
	b.chunk = c
	b.guard.Search(c.Data)
	for at := 0; at < len(c.Data); {
		end, settled := p.settleBySearch(b, at)
		if !settled {
			end = p.addLine(b, at)
		}
		at = end + 1
	}
	return b
}

// settleBySearch takes the line at an offset, if the guard's fields alone decide what becomes of it.
func (p *printing) settleBySearch(b *batch, at int) (end int, settled bool) {
	if p.picks {
		return 0, false
	}
	end, verdict := b.guard.OfLine(p.ctx, at)
	if !verdict.Drop && (verdict.Err == nil || p.serial) {
		return 0, false
	}
	if b.chunk.Admit(at, end) == nil {
		return end, true
	}
	b.inputs++
	if !verdict.Drop {
		b.entries = append(b.entries, entry{at: at, number: b.inputs, err: verdict.Err})
	}
	return end, true
}

// addLine takes the line at an offset, and returns its end.
func (p *printing) addLine(b *batch, at int) (end int) {
	c := b.chunk
	end = at + bytes.IndexByte(c.Data[at:], '\n')
	if end < at {
		end = len(c.Data)
	}
	line := c.Admit(at, end)
	if line == nil || p.picks && p.leavesOut(line) {
		return end
	}
	o, err := jq.Scan(line, b.members)
	if err != nil {
		c.Damaged(at, explain(line, err))
		return end
	}
	b.inputs++
	all := o.Members
	o.Members = all[len(b.members):]
	verdict := b.guard.Of(p.ctx, o)
	if verdict.Drop {
		b.members = all[:len(b.members)]
		return end
	}
	b.members = all
	b.entries = append(b.entries, entry{Object: o, at: at, number: b.inputs, err: verdict.Err})
	return end
}

// leavesOut reports whether a line is a record that the one filter does not pass.
func (p *printing) leavesOut(line []byte) bool {
	if p.Only.Grep != "" && !p.Only.MayHoldText(line) {
		if _, err := record.Split(line); err == nil {
			return true
		}
	}
	var r record.Record
	return r.Decode(line) == nil && !p.Only.Record(p.Model, &r)
}

// explain names the cause when a line looks like JSON that was saved in another form.
func explain(line []byte, err error) error {
	switch {
	case string(line) == "{":
		return fmt.Errorf("%w: indented JSON must first go through `jq -c .`", err)
	case line[0] == '[':
		return fmt.Errorf("%w: an array of records must first go through `jq -c '.[]'`", err)
	}
	return err
}
