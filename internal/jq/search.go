package jq

import (
	"bytes"
	"strings"

	"audit-logger/internal/log/record"
	"audit-logger/internal/log/search"
)

// fieldSearch finds a guard's fields by searching a whole chunk for their names,
// which is several times faster than scanning each line.
//
// In valid JSON without a \u escape, a name of letters and digits has one
// spelling. So a line without it lacks the field, and where it stands once,
// between "," and ":" and outside any nested object, it is the field. Every other
// line is left to Scan. What the search cannot see is damage elsewhere in a line.
type fieldSearch struct {
	names   []needle
	texts   [][]needle // a line that passes holds one of each group
	data    []byte
	whole   bool // the last line is, though no newline ends it
	members []record.Member
}

// needle is a name in quotes or a text, and where it next occurs.
type needle struct {
	need *need
	text []byte
	next int
}

// newFieldSearch returns nil if the search would not be sound, or would take too many passes.
func newFieldSearch(n *need, texts [][]string) *fieldSearch {
	s := &fieldSearch{texts: make([][]needle, len(texts))}
	for i, group := range texts {
		for _, text := range group {
			s.texts[i] = append(s.texts[i], needle{text: []byte(text)})
		}
	}
	for _, field := range n.fields {
		if field.name == "" || strings.Trim(field.name, "abcdefghijklmnopqrstuvwxyz0123456789_") != "" {
			return nil
		}
		s.names = append(s.names, needle{need: field, text: []byte(`"` + field.name + `"`)})
	}
	if len(s.names) > 6 {
		return nil
	}
	return s
}

func (s *fieldSearch) reset(data []byte, whole bool) {
	s.data, s.whole = data, whole
	for i := range s.names {
		s.names[i].next = -1
	}
	for _, group := range s.texts {
		for i := range group {
			group[i].next = -1
		}
	}
}

// lineEnd returns the end of the line that starts at an offset, if it looks whole and sealed, and has no \u.
func (s *fieldSearch) lineEnd(start int) (end int, sure bool) {
	end = start + search.Odd(s.data[start:])
	ended := end < len(s.data) && s.data[end] == '\n' || end == len(s.data) && s.whole
	return end, ended && bytes.HasPrefix(s.data[start:end], []byte(record.Opening)) && s.data[end-1] == '}'
}

// lacksText reports whether a line has none of some group of texts.
func (s *fieldSearch) lacksText(start, end int) bool {
	for _, group := range s.texts {
		found := false
		for i := range group {
			found = found || group[i].startsIn(s.data, start, end)
		}
		if !found {
			return true
		}
	}
	return false
}

// fields returns a line with only the guard's members, if it is sure of them.
// They serve only to make a key: a long string that fails every probe is cut short after its opening quote.
func (s *fieldSearch) fields(start, end int) (o Object, sure bool) {
	line := s.data[start:end]
	s.members = s.members[:0]
	for i := range s.names {
		n := &s.names[i]
		if !n.startsIn(s.data, start, end) {
			continue
		}
		at := n.next - start
		colon := at + len(n.text)
		n.seek(s.data, n.next+1)
		repeated := n.next < end
		if repeated || line[at-1] != ',' || line[colon] != ':' || mayBeNested(line[:at]) {
			return o, false
		}
		after := n.valueEnd(line, colon+1)
		if after < 0 {
			return o, false
		}
		s.members = append(s.members, record.Member{
			Name: int32(at + 1), NameEnd: int32(colon - 1), Value: int32(colon + 1), End: int32(after),
		})
	}
	return Object{line, s.members}, true
}

// mayBeNested reports whether the start of a line may end inside another object. It sees past "params".
func mayBeNested(front []byte) bool {
	brace := 1 + bytes.IndexByte(front[1:], '{')
	if brace == 0 {
		return false
	}
	if !bytes.HasSuffix(front[:brace], []byte(`,"params":`)) {
		return true
	}
	end := record.ValueEnd(front, brace)
	return end < 0 || bytes.IndexByte(front[end:], '{') >= 0
}

// valueEnd returns the end of the member's value that starts at line[at], or -1 to leave the line to Scan.
func (n *needle) valueEnd(line []byte, at int) int {
	const short = 64
	isLongString := line[at] == '"' && len(line) > at+short && line[record.NextSpecial(line[:at+short], at+1)] != '"'
	if isLongString && n.need.lacksEveryText(line[at:]) {
		return at + 1
	}
	if isLongString {
		return -1 // Scan would read it again
	}
	end := record.CheckedEnd(line, at)
	if end < 0 || end == len(line) || line[end] != ',' && end != len(line)-1 {
		return -1
	}
	return end
}

// startsIn moves to the first occurrence in or after a line, and reports whether it is in it.
func (n *needle) startsIn(data []byte, start, end int) bool {
	if n.next < start {
		n.seek(data, start)
	}
	return n.next < end
}

// seek moves to the first occurrence from an offset on, or to the end of data.
func (n *needle) seek(data []byte, from int) {
	n.next = len(data)
	if i := search.Index(data[from:], n.text); i >= 0 {
		n.next = from + i
	}
}
