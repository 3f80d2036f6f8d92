package search

import (
	"encoding/binary"
	"math/bits"
)

// ones and highs have the lowest and the highest bit of each byte set.
const ones, highs = 0x0101010101010101, 0x8080808080808080

// block is how many bytes the skips pass over between two tests.
const block = 32

func word(b []byte) uint64 { return binary.LittleEndian.Uint64(b) }

// zeros sets the high bit of the first zero byte of w. The other bits of that byte and above mean nothing.
func zeros(w uint64) uint64 { return (w - ones) &^ w }

// oddIn is zeros for a control character or \u in the word at b[0].
func oddIn(b []byte) uint64 {
	w := word(b)
	return (w-' '*ones)&^w | zeros((w^'\\'*ones)|(word(b[1:])^'u'*ones))
}

// skipWordsToOdd is Odd on any processor, but may stop early within a word of the end.
func skipWordsToOdd(b []byte) int {
	rest := b
	for len(rest) > block && (oddIn(rest)|oddIn(rest[8:])|oddIn(rest[16:])|oddIn(rest[24:]))&highs == 0 {
		rest = rest[block:]
	}
	for ; len(rest) > 8; rest = rest[8:] {
		if found := oddIn(rest) & highs; found != 0 {
			return len(b) - len(rest) + bits.TrailingZeros64(found)>>3
		}
	}
	return len(b) - len(rest)
}

// skipWordsToMarks returns the first index at which a text with these marks
// may start, on any processor. It may stop early within a word of the last such index.
func skipWordsToMarks(b []byte, m *marks) int {
	starts := len(b) - m.offsets[2]
	if starts < 8 {
		return 0
	}
	x, y, z := b[m.offsets[0]:][:starts], b[m.offsets[1]:][:starts], b[m.offsets[2]:][:starts]
	wantX, wantY, wantZ := uint64(m.bytes[0])*ones, uint64(m.bytes[1])*ones, uint64(m.bytes[2])*ones
	fit := func(x, y, z []byte) uint64 {
		return zeros(((word(x) ^ wantX) | (word(y) ^ wantY) | (word(z) ^ wantZ)) &^ (caseBit * ones))
	}
	i := 0
	for ; i+block <= starts; i += block {
		x, y, z := (*[block]byte)(x[i:i+block]), (*[block]byte)(y[i:i+block]), (*[block]byte)(z[i:i+block])
		if (fit(x[:], y[:], z[:])|fit(x[8:], y[8:], z[8:])|fit(x[16:], y[16:], z[16:])|fit(x[24:], y[24:], z[24:]))&highs != 0 {
			break
		}
	}
	for ; i+8 <= starts; i += 8 {
		if found := fit(x[i:], y[i:], z[i:]) & highs; found != 0 {
			return i + bits.TrailingZeros64(found)>>3
		}
	}
	return i
}
