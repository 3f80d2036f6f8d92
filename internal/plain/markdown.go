package plain

import (
	"strings"
	"unicode"
)

// Wording returns text without what a chat channel may change on delivery: white space and Markdown's marks.
func Wording(text string) string {
	return strings.Map(func(r rune) rune {
		switch r {
		case '*', '_', '`', '~', '#', '>', '|', '-':
			return -1
		}
		if unicode.IsSpace(r) {
			return -1
		}
		return r
	}, text)
}
