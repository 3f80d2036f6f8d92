//go:build !amd64

package jq

func skipToOdd(b []byte) int        { return skipWordsToOdd(b) }
func skipToName(b, name []byte) int { return skipWordsToName(b, name) }
