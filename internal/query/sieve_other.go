//go:build !amd64

package query

func skipToOdd(b []byte) int        { return skipWordsToOdd(b) }
func skipToName(b, name []byte) int { return skipWordsToName(b, name) }
