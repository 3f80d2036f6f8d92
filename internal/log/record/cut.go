package record

import (
	"bytes"
	"strconv"
	"strings"
)

// The most bytes of one string that the log keeps. Of a longer one it keeps both ends, with a CutNote between them.
const (
	MaxArgument = 1 << 20
	MaxText     = 256 << 10 // of output, an error or a message
)

const cutOpening, cutClosing = "…[cut: ", " characters]"

// CutNote stands where a string of so many characters was cut.
func CutNote(characters int) string { return cutOpening + strconv.Itoa(characters) + cutClosing }

// BeforeCut returns text up to its CutNote, and the length that the note gives. That is 0 if there is none.
func BeforeCut(text string) (head string, characters int) {
	for at := 0; ; {
		found := strings.Index(text[at:], cutOpening)
		if found < 0 {
			return text, 0
		}
		at += found + len(cutOpening)
		digits, _, closed := strings.Cut(text[at:min(len(text), at+32)], cutClosing)
		if characters, _ = strconv.Atoi(digits); closed && characters > 0 {
			return text[:at-len(cutOpening)], characters
		}
	}
}

// IsCut reports whether any string in one of the record's content fields was cut.
func (r *Record) IsCut(field string) bool {
	raw := r.Raw(field)
	at := bytes.Index(raw, []byte(cutOpening))
	if at < 0 {
		return false
	}
	_, characters := BeforeCut(string(raw[at:]))
	return characters > 0
}
