package record

import (
	"encoding/binary"
	"math/bits"
)

// MaxDepth is how deep JSON may nest: as deep as encoding/json, and so gojq, will read.
const MaxDepth = 10000

const ones, highs = 0x0101010101010101, 0x8080808080808080

// special sets the high bit of the first byte of w that is a quote, a backslash
// or a control character. Bits above that one mean nothing.
func special(w uint64) uint64 {
	// Flipping bit 1 makes the quote the neighbour of the control characters.
	return ((w ^ 2*ones - 0x21*ones) | (w ^ '\\'*ones - ones)) &^ w & highs
}

// NextSpecial returns the index of the first quote, backslash or control character from b[i] on, or len(b).
func NextSpecial(b []byte, i int) int {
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

// CheckedEnd is ValueEnd for a value that must keep to JSON's grammar in every byte.
// A library would build values, or pass over damage, to check that.
func CheckedEnd(b []byte, i int) int { return checkedEnd(b, i, 0) }

// The functions below take the index at which something starts, and return the index after it, or -1.

func checkedEnd(b []byte, i, depth int) int {
	switch {
	case i == len(b):
		return -1
	case b[i] == '"':
		return checkedStringEnd(b, i+1)
	case b[i] <= '9':
		return numberEnd(b, i)
	case (b[i] == '{' || b[i] == '[') && depth < MaxDepth:
		c := Open(b, i)
		c.depth = depth + 1
		for c.Next() {
			continue
		}
		return c.at
	}
	for _, word := range [...]string{"true", "false", "null"} {
		if end := i + len(word); end <= len(b) && string(b[i:end]) == word {
			return end
		}
	}
	return -1
}

// checkedStringEnd starts inside a string.
func checkedStringEnd(b []byte, i int) int {
	for {
		i = NextSpecial(b, i)
		if i < len(b) && b[i] == '"' {
			return i + 1
		}
		if i+1 >= len(b) || b[i] != '\\' {
			return -1
		}
		switch b[i+1] {
		case 'n', '"', '\\', 't', 'r', '/', 'b', 'f':
			i += 2
		case 'u':
			if i+6 > len(b) || HexRune(b[i+2:i+6]) < 0 {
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
	} else {
		i = digitsEnd(b, i)
	}
	if i > 0 && i < len(b) && b[i] == '.' {
		i = digitsEnd(b, i+1)
	}
	if i > 0 && i < len(b) && (b[i] == 'e' || b[i] == 'E') {
		i++
		if i < len(b) && (b[i] == '+' || b[i] == '-') {
			i++
		}
		i = digitsEnd(b, i)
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

// HexRune reads hex digits, and returns -1 for anything else.
func HexRune[T string | []byte](digits T) (r rune) {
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
