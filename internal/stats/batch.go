package stats

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"strconv"
	"sync"
	"time"

	"audit-logger/internal/record"
	"audit-logger/internal/store"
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
	id          uint64 // a hash of the call's id and tool; 0 without an id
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
	by  []Dimension
	loc *time.Location

	items       []item
	endings     []ending
	records     int64
	first, last []byte

	// A tuple is the keys of all dimensions, each after its length. A batch keeps them from chunk to chunk.
	tuples []string
	index  map[string]int32
	key    []byte

	minute, local []byte // the last minute seen, in UTC and in loc
}

// fields are a record's values, as raw JSON.
type fields struct {
	seq                                         int64
	ts                                          []byte
	tool, result, decision, call, parent, spent []byte
	sender, agent, channel, session, run, model []byte
	input, output, cacheRead, cacheWrite, cost  []byte
}

func (b *batch) read(c *store.Chunk) {
	b.items, b.endings, b.records, b.first, b.last = b.items[:0], b.endings[:0], 0, nil, nil
	if len(b.tuples) > 512 {
		b.tuples = b.tuples[:0]
		clear(b.index)
	}
	var f fields
	for at, line := range c.Lines() {
		k, ok := f.readSealed(line)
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

// readSealed reads a line as our writer lays it out, and stops before the seal. It is the hot loop.
func (f *fields) readSealed(line []byte) (k kind, ok bool) {
	const eventMark = `","event":"`
	seq, ts := record.Peek(line)
	if seq == 0 || line[len(line)-1] != '}' {
		return other, false
	}
	afterTS := cap(line) - cap(ts) + len(ts) // ts is a part of line
	rest, ok := bytes.CutPrefix(line[afterTS:], []byte(eventMark))
	if !ok {
		return other, false
	}
	i := bytes.IndexByte(rest, '"')
	if i < 0 {
		return other, false
	}
	if k = kindOf(rest[:i]); k == other {
		f.ts = ts
		return other, true
	}
	*f = fields{seq: seq, ts: ts}
	for i++; i+2 < len(rest) && rest[i] == ',' && rest[i+1] == '"'; {
		start := i + 2
		for i = start; i < len(rest) && rest[i] != '"'; i++ {
		}
		name := rest[start:i]
		if string(name) == "id" || string(name) == "log" {
			return k, true
		}
		start = i + 2
		if i = record.ValueEnd(rest, start); i < 0 || rest[start-1] != ':' {
			break
		}
		f.set(name, rest[start:i])
	}
	return other, false
}

// readAny reads an older logger's line, or one that another program has written again.
func (f *fields) readAny(line []byte) (kind, error) {
	var r record.Record
	if err := r.Decode(line); err != nil {
		return other, err
	}
	*f = fields{seq: max(0, r.Seq)}
	if t := r.Time(); !t.IsZero() {
		f.ts = []byte(record.Timestamp(t))
	}
	record.Walk(line, func(name, value []byte) bool {
		f.set(name, value)
		return true
	})
	return kindOf([]byte(r.Event)), nil
}

func (f *fields) set(name, value []byte) {
	switch string(name) {
	case "tool":
		f.tool = value
	case "result":
		f.result = value
	case "decision":
		f.decision = value
	case "call":
		f.call = value
	case "parent":
		f.parent = value
	case "duration_ms":
		f.spent = value
	case "sender":
		f.sender = value
	case "agent":
		f.agent = value
	case "channel":
		f.channel = value
	case "session":
		f.session = value
	case "run":
		f.run = value
	case "model":
		f.model = value
	case "input_tokens":
		f.input = value
	case "output_tokens":
		f.output = value
	case "cache_read_tokens":
		f.cacheRead = value
	case "cache_write_tokens":
		f.cacheWrite = value
	case "cost":
		f.cost = value
	}
}

var seed = sync.OnceValue(maphash.MakeSeed)

func (b *batch) add(k kind, f *fields) {
	it := item{seq: f.seq, kind: k, tuple: b.tuple(f)}
	switch k {
	case call, result:
		outcome := text(f.result)
		it.parent, it.duration = number(f.parent, 0), number(f.spent, -1)
		it.wrapper = string(text(f.tool)) == record.WrapperTool
		it.failed = string(outcome) == record.Error
		it.blocked = string(outcome) == record.Blocked || string(text(f.decision)) == "deny"
		if f.call != nil {
			it.id = maphash.Bytes(seed(), text(f.call)) ^ maphash.Bytes(seed(), text(f.tool))<<1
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
	n, known := b.index[string(b.key)]
	if !known {
		n = int32(len(b.tuples))
		b.tuples = append(b.tuples, string(b.key))
		b.index[b.tuples[n]] = n
	}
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

// text returns a JSON string's text, or a number as written: older loggers wrote ids so.
func text(raw []byte) []byte {
	switch {
	case len(raw) == 0 || raw[0] > '9':
		return nil
	case raw[0] != '"':
		return raw
	case bytes.IndexByte(raw, '\\') >= 0:
		return []byte(record.String(raw))
	}
	return raw[1 : len(raw)-1]
}

// number returns a count, or absent for any other value.
func number(raw []byte, absent int64) (n int64) {
	if len(raw) == 0 || len(raw) > 15 {
		return absent
	}
	for _, c := range raw {
		if c < '0' || c > '9' {
			return absent
		}
		n = n*10 + int64(c-'0')
	}
	return n
}
