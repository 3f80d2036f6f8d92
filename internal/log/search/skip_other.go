//go:build !amd64

package search

func skipToOdd(b []byte) int             { return skipWordsToOdd(b) }
func skipToMarks(b []byte, m *marks) int { return skipWordsToMarks(b, m) }
