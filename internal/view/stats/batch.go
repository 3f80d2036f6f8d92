package stats

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"strconv"
	"time"

	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

type kind uint8

const (
	other kind = iota
	call
	result
	message
	runStart
	runEnd
)

func kindOf(event []byte) kind {
	switch string(event) {
	case record.ToolCall:
		return call
	case record.ToolResult:
		return result
	case record.UserMessage, record.Command:
		return message
	case record.RunStart:
		return runStart
	case record.LLMEnd:
		return runEnd
	}
	return other
}

// item is what the tally needs of a record.
type item struct {
	seq, parent int64
	id          uint64 // a hash of the call's id; 0 without an id
	duration    int64  // negative if unknown
	tuple       int32  // its keys, in batch.tuples
	kind        kind
	wrapper     bool
	failed      bool
	blocked     bool
}

// ending is what a runEnd adds to its item.
type ending struct {
	usage Row
	model string
}

// batch is one chunk's records, boiled down. Workers make batches side by side.
type batch struct {
	by   []Dimension
	loc  *time.Location
	seed maphash.Seed

	items       []item
	endings     []ending
	records     int64
	first, last []byte

	// A tuple is the keys of all dimensions, each after its length. A batch keeps them from chunk to chunk.
	tuples []string
	index  map[string]int32
	key    []byte
	latest int32 // a result mostly has its call's

	minute, local []byte // the last minute seen, in UTC and in loc
}

func (b *batch) read(c *store.Chunk) {
	b.items, b.endings, b.records, b.first, b.last = b.items[:0], b.endings[:0], 0, nil, nil
	if len(b.tuples) > 512 {
		b.tuples = b.tuples[:0]
		clear(b.index)
	}
	var f fields
	unended := !bytes.HasSuffix(c.Data, []byte{'\n'})
	onlyCalls := len(b.by) == 1 && b.by[0] == Tool // no other record has a key
	for at, line := range c.Lines() {
		// The fast path stops at the first seal, and would take a file whose lines end in CR alone for one record.
		if unended && bytes.IndexByte(line, '\r') >= 0 {
			c.Damaged(at, record.ErrObject)
			continue
		}
		k, ok := f.readSealed(line, onlyCalls)
		if !ok {
			var err error
			if k, err = f.readAny(line); err != nil {
				c.Damaged(at, err)
				continue
			}
		}
		if b.records++; f.ts != nil {
			if string(f.ts) >= string(b.last) {
				b.last = f.ts
			}
			if b.first == nil || string(f.ts) < string(b.first) {
				b.first = f.ts
			}
		}
		if k != other {
			b.add(k, &f)
		}
	}
}

func (b *batch) add(k kind, f *fields) {
	if k != call && k != result {
		f.tool = nil
	}
	it := item{seq: f.seq, kind: k, tuple: b.tuple(f)}
	switch k {
	case call, result:
		outcome := text(f.result)
		it.parent, it.duration = number(f.parent, 0), number(f.spent, -1)
		it.wrapper = string(text(f.tool)) == record.WrapperTool
		it.failed = string(outcome) == record.Error
		it.blocked = string(outcome) == record.Blocked || string(text(f.decision)) == "deny"
		if f.call != nil {
			it.id = maphash.Bytes(b.seed, text(f.call)) | 1
		}
	case runEnd:
		cost, _ := strconv.ParseFloat(string(f.cost), 64)
		b.endings = append(b.endings, ending{model: string(text(f.model)), usage: Row{
			InputTokens: number(f.input, 0), OutputTokens: number(f.output, 0),
			CacheReadTokens: number(f.cacheRead, 0), CacheWriteTokens: number(f.cacheWrite, 0), Cost: cost,
		}})
	}
	b.items = append(b.items, it)
}

func (b *batch) tuple(f *fields) int32 {
	b.key = b.key[:0]
	for _, d := range b.by {
		var key []byte
		switch d {
		case Tool:
			key = text(f.tool)
		case Sender:
			key = text(f.sender)
		case Agent:
			key = text(f.agent)
		case Channel:
			key = text(f.channel)
		case Session:
			key = text(f.session)
		case Model:
			key = text(f.run) // the model is known only when the run ends
		case Day:
			key = b.hour(f.ts)
			key = key[:min(len(key), len(time.DateOnly))]
		case Hour:
			key = b.hour(f.ts)
		}
		b.key = append(binary.LittleEndian.AppendUint32(b.key, uint32(len(key))), key...)
	}
	if int(b.latest) < len(b.tuples) && b.tuples[b.latest] == string(b.key) {
		return b.latest
	}
	n, known := b.index[string(b.key)]
	if !known {
		n = int32(len(b.tuples))
		b.tuples = append(b.tuples, string(b.key))
		b.index[b.tuples[n]] = n
	}
	b.latest = n
	return n
}

// hour returns a "ts" as the local hour. Zones differ by parts of an hour, so it goes by the minute.
func (b *batch) hour(ts []byte) []byte {
	const layout = "2006-01-02T15:04"
	if len(ts) < len(layout) {
		return nil
	}
	if minute := ts[:len(layout)]; !bytes.Equal(minute, b.minute) {
		b.minute, b.local = append(b.minute[:0], minute...), b.local[:0]
		if t, err := time.Parse(time.RFC3339, string(ts)); err == nil {
			b.local = append(t.In(b.loc).AppendFormat(b.local, "2006-01-02T15"), ":00"...)
		}
	}
	return b.local
}
