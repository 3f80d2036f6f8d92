// Package search finds text in the log's lines as they are stored.
//
// bytes.Index stops at each occurrence of a text's first byte, and no byte is rare in
// lines that are hex, quotes and prose. These functions look for three bytes at once.
package search

import "bytes"

// Index returns the index of the first occurrence of text in b, or -1.
func Index(b, text []byte) int { return index(b, text, false) }

// IndexFold is Index for a text of ASCII in any letter case.
func IndexFold(b, text []byte) int { return index(b, text, true) }

// Unescaped reports whether an index that was found in a JSON string is sure to lie inside it, and in no escape.
func Unescaped(raw []byte, at int) bool {
	return at > 0 && bytes.IndexByte(raw[max(0, at-len(`\u000`)):at], '\\') < 0
}

func index(b, text []byte, fold bool) int {
	n := len(text)
	if n == 0 {
		return 0
	}
	m := marksOf(text)
	for at := 0; ; at++ {
		at += skipToMarks(b[at:], &m)
		if at+n > len(b) {
			return -1
		}
		if found := b[at : at+n]; bytes.Equal(found, text) || fold && m.fit(found) && bytes.EqualFold(found, text) {
			return at
		}
	}
}

// marks are three bytes of a text, and where they are in it. The last is its last.
type marks struct {
	offsets [3]int
	bytes   [3]byte
}

// marksOf passes over the first byte, which for a name is a quote like the last.
func marksOf(text []byte) marks {
	x, y, z := min(1, len(text)-1), max(0, len(text)-2), len(text)-1
	return marks{[3]int{x, y, z}, [3]byte{text[x], text[y], text[z]}}
}

// caseBit is what tells the two cases of an ASCII letter apart. Marks match with it or without.
const caseBit = 0x20

func (m *marks) fit(b []byte) bool {
	return ((b[m.offsets[0]]^m.bytes[0])|(b[m.offsets[1]]^m.bytes[1])|(b[m.offsets[2]]^m.bytes[2]))&^caseBit == 0
}

// Odd returns the index of the first control character or \u, or len(b).
// Up to there, JSON has only one spelling for letters, digits and most marks.
func Odd(b []byte) int {
	i := skipToOdd(b)
	for i < len(b) && b[i] >= ' ' && (b[i] != '\\' || i+1 == len(b) || b[i+1] != 'u') {
		i++
	}
	return i
}
