package verify

import (
	"iter"
	"math/bits"
	"sort"
	"strconv"
	"strings"

	"audit-logger/internal/log/record"
)

// SeqSet is a set of "seq" values, at two bits a record or less.
type SeqSet struct{ words []word }

type word struct {
	base int64 // a multiple of 64
	bits uint64
}

// find returns the index of the first word that could hold seq or a later value.
func (s *SeqSet) find(seq int64) int {
	if n := len(s.words); n == 0 || s.words[n-1].base < seq&^63 {
		return n
	} else if s.words[n-1].base == seq&^63 {
		return n - 1
	}
	return sort.Search(len(s.words), func(i int) bool { return s.words[i].base >= seq&^63 })
}

// Add adds one value. It is quick when values rise.
func (s *SeqSet) Add(seq int64) {
	i := s.find(seq)
	if i == len(s.words) || s.words[i].base != seq&^63 {
		s.words = append(s.words, word{})
		copy(s.words[i+1:], s.words[i:])
		s.words[i] = word{base: seq &^ 63}
	}
	s.words[i].bits |= 1 << (seq & 63)
}

// Has reports whether seq is in the set.
func (s *SeqSet) Has(seq int64) bool { return s.Any(seq, seq) }

// Any reports whether the set has a value from first to last.
func (s *SeqSet) Any(first, last int64) bool {
	for range s.between(first, last) {
		return true
	}
	return false
}

// Len returns the number of values.
func (s *SeqSet) Len() (n int64) {
	for _, w := range s.words {
		n += int64(bits.OnesCount64(w.bits))
	}
	return n
}

// All yields the values in rising order.
func (s *SeqSet) All() iter.Seq[int64] { return s.between(0, 1<<62) }

func (s *SeqSet) between(first, last int64) iter.Seq[int64] {
	return func(yield func(int64) bool) {
		for _, w := range s.words[s.find(first):] {
			for rest := w.bits; rest != 0; rest &= rest - 1 {
				seq := w.base + int64(bits.TrailingZeros64(rest))
				if seq > last || seq >= first && !yield(seq) {
					return
				}
			}
		}
	}
}

// runs yields the first and last of each stretch of consecutive values.
func (s *SeqSet) runs() iter.Seq2[int64, int64] {
	return func(yield func(int64, int64) bool) {
		var first, last int64
		for seq := range s.All() {
			if first > 0 && seq != last+1 {
				if !yield(first, last) {
					return
				}
				first = 0
			}
			if last = seq; first == 0 {
				first = seq
			}
		}
		if first > 0 {
			yield(first, last)
		}
	}
}

// Lists yields the set as the "records" of erase records, such as "5,7-9",
// each short enough for an envelope, with the number of values in it.
func (s *SeqSet) Lists() iter.Seq2[string, int64] {
	return func(yield func(string, int64) bool) {
		list, count := "", int64(0)
		for first, last := range s.runs() {
			item := "," + strconv.FormatInt(first, 10)
			if last > first {
				item += "-" + strconv.FormatInt(last, 10)
			}
			if len(list)+len(item)-1 > record.MaxString {
				if !yield(list[1:], count) {
					return
				}
				list, count = "", 0
			}
			list, count = list+item, count+last-first+1
		}
		if count > 0 {
			yield(list[1:], count)
		}
	}
}

// ParseList yields the ranges in an erase record's "records". An item of another form names nothing.
func ParseList(list string) iter.Seq2[int64, int64] {
	return func(yield func(int64, int64) bool) {
		for item := range strings.SplitSeq(list, ",") {
			from, to, isRange := strings.Cut(item, "-")
			if !isRange {
				to = from
			}
			first, firstErr := strconv.ParseUint(from, 10, 62)
			last, lastErr := strconv.ParseUint(to, 10, 62)
			if firstErr == nil && lastErr == nil && !yield(int64(first), int64(last)) {
				return
			}
		}
	}
}
