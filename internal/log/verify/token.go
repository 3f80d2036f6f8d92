package verify

import (
	"encoding/base64"
	"strconv"
	"strings"
	"time"

	"audit-logger/internal/log/record"
)

// TokenReach is how many records before its own a token's head may lie. It bounds a verifier's memory.
const TokenReach = 50_000

// TokenRecord returns the record that keeps an authority's token for a head.
// The token is cut into envelope strings, because content can be erased, encrypted or withheld.
func TokenRecord(head Head, at time.Time, token []byte) *record.Envelope {
	e := &record.Envelope{Event: record.Stamp}
	e.Add("head_seq", head.Seq)
	e.Add("head_hash", head.Hash.String())
	e.Add("time", record.Timestamp(at))
	text := base64.StdEncoding.EncodeToString(token)
	for n := 1; text != ""; n++ {
		size := min(len(text), record.MaxString)
		e.Add(tokenField(n), text[:size])
		text = text[size:]
	}
	return e
}

// TokenIn returns the token that a record keeps. It checks nothing.
func TokenIn(e *record.Envelope) ([]byte, error) {
	var text strings.Builder
	n := 1
	for _, fact := range e.Facts {
		if piece, ok := fact.Value.(string); ok && fact.Name == tokenField(n) {
			text.WriteString(piece)
			n++
		}
	}
	return base64.StdEncoding.DecodeString(text.String())
}

func tokenField(n int) string { return "token_" + strconv.Itoa(n) }
