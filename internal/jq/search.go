package jq

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"strings"

	"audit-logger/internal/log/record"
)

// fieldSearch finds a guard's fields by searching a whole chunk for their names,
// which is several times faster than scanning each line.
//
// In valid JSON without a \u escape, a name of letters and digits has one
// spelling. So a line without it lacks the field, and where it stands once,
// between "," and ":" and before any nested object, it is the field. Every other
// line is left to Scan. What the search cannot see is damage elsewhere in a line.
type fieldSearch struct {
	names   []needle
	data    []byte
	members []record.Member
}

// needle is a name in quotes, and where it next occurs.
type needle struct {
	text []byte
	next int
}

// newFieldSearch returns nil if the search would not be sound, or would take too many passes.
func newFieldSearch(n *need) *fieldSearch {
	s := &fieldSearch{}
	for _, field := range n.fields {
		if field.name == "" || strings.Trim(field.name, "abcdefghijklmnopqrstuvwxyz0123456789_") != "" {
			return nil
		}
		s.names = append(s.names, needle{text: []byte(`"` + field.name + `"`)})
	}
	if len(s.names) > 6 {
		return nil
	}
	return s
}

func (s *fieldSearch) reset(data []byte) {
	s.data = data
	for i := range s.names {
		s.names[i].next = -1
	}
}

// line returns the line that starts at an offset, with only the guard's members, if it is sure of them.
func (s *fieldSearch) line(start int) (o Object, sure bool) {
	end := start + indexOdd(s.data[start:])
	line := s.data[start:end]
	ended := end < len(s.data) && s.data[end] == '\n'
	if !ended || !bytes.HasPrefix(line, []byte(record.Opening)) || line[len(line)-1] != '}' {
		return o, false
	}
	s.members = s.members[:0]
	for i := range s.names {
		n := &s.names[i]
		if n.next < start {
			n.seek(s.data, start)
		}
		if n.next >= end {
			continue
		}
		at := n.next - start
		colon := at + len(n.text)
		n.seek(s.data, n.next+1)
		repeated := n.next < end
		if repeated || line[at-1] != ',' || line[colon] != ':' || bytes.IndexByte(line[1:at], '{') >= 0 {
			return o, false
		}
		after := record.CheckedEnd(line, colon+1)
		if after < 0 || after == len(line) || line[after] != ',' && after != len(line)-1 {
			return o, false
		}
		s.members = append(s.members, record.Member{
			Name: int32(at + 1), NameEnd: int32(colon - 1), Value: int32(colon + 1), End: int32(after),
		})
	}
	return Object{line, s.members}, true
}

// seek moves to the first occurrence from an offset on, or to the end of data.
func (n *needle) seek(data []byte, from int) {
	for n.next = from; ; n.next++ {
		n.next += indexName(data[n.next:], n.text)
		if n.next == len(data) || bytes.HasPrefix(data[n.next:], n.text) {
			return
		}
	}
}

// indexOdd returns the index of the first control character or \u, or len(b).
func indexOdd(b []byte) int {
	i := skipToOdd(b)
	for i < len(b) && b[i] >= ' ' && (b[i] != '\\' || i+1 == len(b) || b[i+1] != 'u') {
		i++
	}
	return i
}

// indexName returns the first index where a quoted name may start, or len(b).
// It compares three bytes: no single one is rare, since our lines are half hex and full of quotes.
func indexName(b, name []byte) int {
	last := len(name) - 2
	for i := skipToName(b, name); i+len(name) <= len(b); i++ {
		if b[i+1] == name[1] && b[i+last] == name[last] && b[i+last+1] == '"' {
			return i
		}
	}
	return len(b)
}

// ones and highs have the lowest and the highest bit of each byte set.
const ones, highs = 0x0101010101010101, 0x8080808080808080

// The skip functions pass over bytes at which the index functions would not
// stop. These two take eight at a time, on any processor.

func skipWordsToOdd(b []byte) (i int) {
	for ; i+9 <= len(b); i += 8 {
		w := binary.LittleEndian.Uint64(b[i:])
		escape := (w ^ '\\'*ones) | (binary.LittleEndian.Uint64(b[i+1:]) ^ 'u'*ones)
		if m := ((w-' '*ones)&^w | (escape-ones)&^escape) & highs; m != 0 {
			return i + bits.TrailingZeros64(m)>>3
		}
	}
	return i
}

func skipWordsToName(b, name []byte) (i int) {
	last := len(name) - 2
	first, final := uint64(name[1])*ones, uint64(name[last])*ones
	for ; i+last+9 <= len(b); i += 8 {
		end := b[i+last : i+last+9]
		differs := (binary.LittleEndian.Uint64(b[i+1:]) ^ first) |
			(binary.LittleEndian.Uint64(end) ^ final) | (binary.LittleEndian.Uint64(end[1:]) ^ '"'*ones)
		if m := (differs - ones) &^ differs & highs; m != 0 {
			return i + bits.TrailingZeros64(m)>>3
		}
	}
	return i
}
