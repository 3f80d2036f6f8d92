package search

import "golang.org/x/sys/cpu"

// vector is how many bytes the assembly takes at a time.
const vector = 64

func skipToOdd(b []byte) int {
	if cpu.X86.HasAVX2 && len(b) > vector {
		return skipVectorsToOdd(b)
	}
	return skipWordsToOdd(b)
}

func skipToMarks(b []byte, m *marks) int {
	if cpu.X86.HasAVX2 && len(b)-m.offsets[2] >= vector {
		return skipVectorsToMarks(b, m)
	}
	return skipWordsToMarks(b, m)
}

//go:noescape
func skipVectorsToOdd(b []byte) int

//go:noescape
func skipVectorsToMarks(b []byte, m *marks) int
