package jq

import "golang.org/x/sys/cpu"

func skipToOdd(b []byte) int {
	if cpu.X86.HasAVX2 {
		return skipVectorsToOdd(b)
	}
	return skipWordsToOdd(b)
}

func skipToName(b, name []byte) int {
	if last := len(name) - 2; cpu.X86.HasAVX2 {
		return skipVectorsToName(b, last, name[1], name[last])
	}
	return skipWordsToName(b, name)
}

//go:noescape
func skipVectorsToOdd(b []byte) int

//go:noescape
func skipVectorsToName(b []byte, last int, first, final byte) int
