package jq

import (
	"encoding/binary"
	"math/bits"

	"audit-logger/internal/log/record"
)

// maxDepth is how deep encoding/json, and so gojq, will read.
const maxDepth = 10000

// object is a JSON object that is known to be valid, and where its members are.
type object struct {
	text    []byte
	members []member
}

// member holds offsets: text[name:nameEnd] has no quotes, and text[value:end] is raw JSON.
type member struct {
	name, nameEnd, value, end int32
	escaped                   bool // the name
}

// scan checks every byte of a line against JSON's grammar, and appends its
// members to room. A library would build values, or pass over damage, to do that.
func scan(line []byte, room []member) (object, error) {
	o := object{line, room}
	i := space(line, 0)
	if i == len(line) || line[i] != '{' {
		return o, record.ErrObject
	}
	if i = objectEnd(line, i, 1, &o.members); i < 0 || space(line, i) != len(line) {
		return o, record.ErrObject
	}
	return o, nil
}

// find returns the raw value of a member, or nil. The last of several wins, as in jq.
func (o object) find(name string) []byte {
	for i := len(o.members) - 1; i >= 0; i-- {
		m := &o.members[i]
		if key := o.text[m.name:m.nameEnd]; !m.escaped && string(key) == name || m.escaped && unescape(string(key)) == name {
			return o.text[m.value:m.end]
		}
	}
	return nil
}

const ones, highs = 0x0101010101010101, 0x8080808080808080

// special sets the high bit of the first byte of w that is a quote, a backslash
// or a control character. Bits above that one mean nothing.
func special(w uint64) uint64 {
	// Flipping bit 1 makes the quote the neighbour of the control characters.
	return ((w ^ 2*ones - 0x21*ones) | (w ^ '\\'*ones - ones)) &^ w & highs
}

// nextSpecial returns the index of the first special byte from b[i] on, or len(b).
func nextSpecial(b []byte, i int) int {
	for ; i+8 <= len(b); i += 8 {
		if m := special(binary.LittleEndian.Uint64(b[i:])); m != 0 {
			return i + bits.TrailingZeros64(m)>>3
		}
	}
	for i < len(b) && b[i] >= ' ' && b[i] != '"' && b[i] != '\\' {
		i++
	}
	return i
}

// The functions below take the index at which something starts, and return the index after it, or -1.

func space(b []byte, i int) int {
	for i < len(b) && b[i] <= ' ' && (b[i] == ' ' || b[i] == '\t' || b[i] == '\r' || b[i] == '\n') {
		i++
	}
	return i
}

func objectEnd(b []byte, i, depth int, members *[]member) int {
	if i = space(b, i+1); i < len(b) && b[i] == '}' {
		return i + 1
	}
	for i < len(b) && b[i] == '"' {
		m := member{name: int32(i + 1)}
		if i = nextSpecial(b, i+1); i < len(b) && b[i] == '"' {
			i++
		} else if i, m.escaped = stringEnd(b, i), true; i < 0 {
			return -1
		}
		m.nameEnd = int32(i - 1)
		if i = space(b, i); i == len(b) || b[i] != ':' {
			return -1
		}
		i = space(b, i+1)
		m.value = int32(i)
		if i = valueEnd(b, i, depth); i < 0 {
			return -1
		}
		if m.end = int32(i); members != nil {
			*members = append(*members, m)
		}
		if i = space(b, i); i < len(b) && b[i] == '}' {
			return i + 1
		} else if i == len(b) || b[i] != ',' {
			return -1
		}
		i = space(b, i+1)
	}
	return -1
}

func arrayEnd(b []byte, i, depth int) int {
	if i = space(b, i+1); i < len(b) && b[i] == ']' {
		return i + 1
	}
	for {
		if i = valueEnd(b, i, depth); i < 0 {
			return -1
		}
		if i = space(b, i); i < len(b) && b[i] == ']' {
			return i + 1
		} else if i == len(b) || b[i] != ',' {
			return -1
		}
		i = space(b, i+1)
	}
}

func valueEnd(b []byte, i, depth int) int {
	switch {
	case i == len(b):
		return -1
	case b[i] == '"':
		return stringEnd(b, i+1)
	case b[i] <= '9':
		return numberEnd(b, i)
	case b[i] == '{' && depth < maxDepth:
		return objectEnd(b, i, depth+1, nil)
	case b[i] == '[' && depth < maxDepth:
		return arrayEnd(b, i, depth+1)
	}
	for _, word := range [...]string{"true", "false", "null"} {
		if end := i + len(word); end <= len(b) && string(b[i:end]) == word {
			return end
		}
	}
	return -1
}

// stringEnd starts inside a string.
func stringEnd(b []byte, i int) int {
	for {
		if i = nextSpecial(b, i); i < len(b) && b[i] == '"' {
			return i + 1
		} else if i+1 >= len(b) || b[i] != '\\' {
			return -1
		}
		switch b[i+1] {
		case 'n', '"', '\\', 't', 'r', '/', 'b', 'f':
			i += 2
		case 'u':
			if i+6 > len(b) || hexRune(b[i+2:i+6]) < 0 {
				return -1
			}
			i += 6
		default:
			return -1
		}
	}
}

func numberEnd(b []byte, i int) int {
	if b[i] == '-' {
		i++
	}
	if i < len(b) && b[i] == '0' {
		i++
	} else if i = digitsEnd(b, i); i < 0 {
		return -1
	}
	if i < len(b) && b[i] == '.' {
		if i = digitsEnd(b, i+1); i < 0 {
			return -1
		}
	}
	if i < len(b) && b[i]|0x20 == 'e' {
		if i++; i < len(b) && (b[i] == '+' || b[i] == '-') {
			i++
		}
		return digitsEnd(b, i)
	}
	return i
}

func digitsEnd(b []byte, i int) int {
	start := i
	for i < len(b) && b[i]-'0' < 10 {
		i++
	}
	if i == start {
		return -1
	}
	return i
}

// hexRune reads hex digits, and returns -1 for anything else.
func hexRune[T string | []byte](digits T) (r rune) {
	for i := range len(digits) {
		switch c := digits[i]; {
		case c-'0' < 10:
			r = r<<4 | rune(c-'0')
		case c|0x20-'a' < 6:
			r = r<<4 | rune(c|0x20-'a'+10)
		default:
			return -1
		}
	}
	return r
}
