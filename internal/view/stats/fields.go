package stats

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"

	"audit-logger/internal/log/record"
)

// fields are a record's values, as raw JSON.
type fields struct {
	seq                                         int64
	ts                                          []byte
	tool, result, decision, call, parent, spent []byte
	sender, agent, channel, session, run, model []byte
	input, output, cacheRead, cacheWrite, cost  []byte
}

// readSealed reads a line as our writer lays it out, and stops before the seal. It is the hot loop.
// With onlyCalls, it reads no more of a message or a run's start than is needed to count it.
func (f *fields) readSealed(line []byte, onlyCalls bool) (k kind, ok bool) {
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
	if k = kindOf(rest[:i]); k == other || onlyCalls && (k == message || k == runStart) {
		f.seq, f.ts = seq, ts
		return k, true
	}
	*f = fields{seq: seq, ts: ts}
	for i++; i+8 < len(rest) && rest[i] == ',' && rest[i+1] == '"'; {
		if onlyCalls {
			if i += whoLength(rest[i:]); i+8 >= len(rest) || rest[i] != ',' || rest[i+1] != '"' {
				break
			}
		}
		start := i + 2
		i = nextQuote(rest, start)
		name := rest[start:i]
		if string(name) == "id" || string(name) == "log" {
			return k, true
		}
		if start = i + 2; start >= len(rest) || rest[start-1] != ':' {
			break
		}
		if i = nextQuote(rest, start+1) + 1; rest[start] != '"' {
			i -= len(`,"`) // a number or a boolean ends where the next name begins
		} else if rest[i-2] == '\\' {
			i = record.ValueEnd(rest, start)
		}
		if i <= start || i > len(rest) {
			break
		}
		f.set(name, rest[start:i])
	}
	return other, false
}

// whoLength returns the length of the members from "sender" to "run", if b starts with them.
// They are half of an envelope, and a count by tool needs none. Their order is the writer's, so nothing is searched for.
func whoLength(b []byte) int {
	rest := b
	if rest[2] != 's' && rest[2] != 'o' {
		return 0
	}
	if after, ok := bytes.CutPrefix(rest, []byte(`,"sender":"`)); ok {
		rest = pastString(after, rest)
	}
	if after, ok := bytes.CutPrefix(rest, []byte(`,"owner":true`)); ok {
		rest = after
	} else if after, ok := bytes.CutPrefix(rest, []byte(`,"owner":false`)); ok {
		rest = after
	}
	if after, ok := bytes.CutPrefix(rest, []byte(`,"session":"`)); ok {
		rest = pastString(after, rest)
	}
	if after, ok := bytes.CutPrefix(rest, []byte(`,"agent":"`)); ok {
		rest = pastString(after, rest)
	}
	if after, ok := bytes.CutPrefix(rest, []byte(`,"channel":"`)); ok {
		rest = pastString(after, rest)
	}
	if after, ok := bytes.CutPrefix(rest, []byte(`,"run":"`)); ok {
		rest = pastString(after, rest)
	}
	return len(b) - len(rest)
}

// pastString returns what follows the string that inside is in, or else unsure, if its first quote may be escaped.
func pastString(inside, unsure []byte) []byte {
	if i := bytes.IndexByte(inside, '"'); i > 0 && inside[i-1] != '\\' {
		return inside[i+1:]
	}
	return unsure
}

// nextQuote returns the index of the first quote from i on, or len(b) if there is none before the last 8 bytes.
// Names and values are so short that testing a word at a time beats a call to bytes.IndexByte.
func nextQuote(b []byte, i int) int {
	const ones = 0x0101010101010101
	for ; i+8 <= len(b); i += 8 {
		word := binary.LittleEndian.Uint64(b[i:]) ^ '"'*ones
		if zeros := (word - ones) &^ word & (0x80 * ones); zeros != 0 {
			return i + bits.TrailingZeros64(zeros)/8
		}
	}
	return len(b)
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
			// An older logger may have written 12.5 or "12".
			if f, err := strconv.ParseFloat(string(text(raw)), 64); err == nil && f >= 0 && f < 1e15 {
				return int64(math.Round(f))
			}
			return absent
		}
		n = n*10 + int64(c-'0')
	}
	return n
}
