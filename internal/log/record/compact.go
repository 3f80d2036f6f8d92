package record

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
)

// setCompact is a shortcut for DecodeFields. From fields[at] on it takes members for as long as they are written as we
// write nearly all, without escapes or spaces, and returns where it stopped. Text is a copy of fields.
//
// It finds all quotes first. A Cursor, which must end one string before it can look at the next, takes half as long again.
func (e *Envelope) setCompact(fields []byte, text string, at int) int {
	if len(fields) > math.MaxUint16 || bytes.IndexByte(fields, '\\') >= 0 {
		return at
	}
	var room [128]uint16
	quotes := appendQuotes(room[:0], fields, at)
	for len(quotes) >= 2 && int(quotes[0]) == at+1 && text[at] == ',' {
		name, value := text[at+2:quotes[1]], int(quotes[1])+len(`":`)
		if value >= len(text) || text[value-1] != ':' {
			break
		}
		switch c := text[value]; {
		case len(quotes) >= 4 && int(quotes[2]) == value:
			at, quotes = int(quotes[3])+1, quotes[4:]
			if field, isString := e.field(name).(*string); isString {
				*field = text[value+1 : at-1]
				continue
			}
		case c-'0' < 10 || c == 't' || c == 'f':
			at, quotes = ValueEnd(fields, value), quotes[2:]
		default:
			return at
		}
		e.set(name, text[value:at])
	}
	return at
}

// appendQuotes appends the index of each quote from b[at] on.
func appendQuotes(quotes []uint16, b []byte, at int) []uint16 {
	for ; at < len(b); at += 64 {
		var last [64]byte
		block := &last
		if len(b)-at >= len(block) {
			block = (*[64]byte)(b[at:])
		} else {
			copy(last[:], b[at:])
		}
		found := quoteBits(block, 0) | quoteBits(block, 8) | quoteBits(block, 16) | quoteBits(block, 24) |
			quoteBits(block, 32) | quoteBits(block, 40) | quoteBits(block, 48) | quoteBits(block, 56)
		for ; found != 0; found &= found - 1 {
			quotes = append(quotes, uint16(at+bits.TrailingZeros64(found)))
		}
	}
	return quotes
}

// quoteBits sets bit i for each quote block[i] in the word that starts at an index.
func quoteBits(block *[64]byte, at int) uint64 {
	const lows = 0x7f * ones
	const gather = 0x0002040810204081 // multiplies the high bit of each byte into the top byte
	w := binary.LittleEndian.Uint64(block[at:]) ^ '"'*ones
	return (^(w&lows + lows | w | lows) * gather) >> 56 << at
}
