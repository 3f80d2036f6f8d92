package memory

import (
	"encoding/binary"
	"slices"
	"time"
)

// Codec writes a note's fields, or reads them, so that one function describes both directions.
// A note that is cut short reads as zeros, and sets Short.
type Codec struct {
	Data    []byte
	Reading bool
	Short   bool
}

// Number passes an integer through the codec.
func Number[N ~int | ~int64 | ~uint8 | ~uint32 | ~uint64](c *Codec, n *N) {
	if !c.Reading {
		c.Data = binary.AppendUvarint(c.Data, uint64(*n))
		return
	}
	value, size := binary.Uvarint(c.Data)
	if size <= 0 {
		c.Data, c.Short, value, size = nil, true, 0, 0
	}
	*n, c.Data = N(value), c.Data[size:]
}

// Flags passes up to 64 booleans.
func (c *Codec) Flags(flags ...*bool) {
	var bits uint64
	for i, flag := range flags {
		if *flag {
			bits |= 1 << i
		}
	}
	Number(c, &bits)
	for i, flag := range flags {
		*flag = bits&(1<<i) != 0
	}
}

// Time passes a time, to the millisecond.
func (c *Codec) Time(t *time.Time) {
	ms := t.UnixMilli()
	Number(c, &ms)
	if c.Reading {
		*t = time.UnixMilli(ms)
	}
}

// length passes the number of items in a list, of which each takes at least size bytes.
func (c *Codec) length(n, size int) int {
	Number(c, &n)
	if c.Reading && (n < 0 || n > len(c.Data)/size) {
		c.Data, c.Short = nil, true
		return 0
	}
	return n
}

// ID passes an id from an envelope.
func (c *Codec) ID(id *string) {
	n := c.length(len(*id), 1)
	if c.Reading {
		*id, c.Data = string(c.Data[:n]), c.Data[n:]
	} else {
		c.Data = append(c.Data, *id...)
	}
}

// Hashes passes a list of hashes.
func Hashes[H ~uint32](c *Codec, hashes *[]H) {
	n := c.length(len(*hashes), hashSize)
	if !c.Reading {
		c.Data = appendHashes(c.Data, *hashes)
		return
	}
	*hashes = make([]H, n)
	for i := range *hashes {
		(*hashes)[i] = H(binary.LittleEndian.Uint32(c.Data[i*hashSize:]))
	}
	c.Data = c.Data[n*hashSize:]
}

// JoinHashes writes the hashes of all the items as one list, which Hashes reads.
func JoinHashes[T any, H ~uint32](c *Codec, items []T, hashesOf func(*T) []H) {
	total := 0
	for i := range items {
		total += len(hashesOf(&items[i]))
	}
	Number(c, &total)
	for i := range items {
		c.Data = appendHashes(c.Data, hashesOf(&items[i]))
	}
}

const hashSize = 4

func appendHashes[H ~uint32](b []byte, hashes []H) []byte {
	b = slices.Grow(b, len(hashes)*hashSize)
	for _, h := range hashes {
		b = binary.LittleEndian.AppendUint32(b, uint32(h))
	}
	return b
}

// List passes a list, with a function that passes one item.
func List[T any](c *Codec, items *[]T, pass func(*T, *Codec)) {
	n := c.length(len(*items), 1)
	if c.Reading {
		*items = make([]T, n)
	}
	for i := range *items {
		pass(&(*items)[i], c)
	}
}
