package chat

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf16"

	"audit-logger/internal/plain"
)

// maxBody, in UTF-16 units, leaves room for our own lines within Discord's 2,000. The host does not split a message.
const maxBody = 1500

// message puts logged text in a code block between our own words, so that no message starts or ends with it.
func message(heading, logged, footer string) string {
	return heading + "\n```\n" + clip(inert(strings.TrimSpace(logged))) + "\n```\n" + footer
}

func clip(text string) string {
	units := 0
	for at, r := range text {
		units += utf16.RuneLen(r)
		if units > maxBody {
			return text[:at] + "…"
		}
	}
	return text
}

// forgedHead matches what `verify --head` would take for a head in a pasted message.
var forgedHead = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(\d[-_\s\pZ]*)=`) })

// inert replaces each character that could make a link, a mention, markup, a command or one of the host's
// directives. A code block is not enough: some channels have none, and others find links inside it.
func inert(text string) string {
	runes := []rune(" " + plain.Block(text) + " ")
	var b strings.Builder
	for i := 1; i < len(runes)-1; i++ {
		b.WriteString(standIn(runes[i-1], runes[i], runes[i+1]))
	}
	return forgedHead().ReplaceAllString(b.String(), "$1꞊")
}

// The marks that are always replaced, and their look-alikes.
const (
	marks    = "`*~|[]<>#$/\\:"
	standIns = "ˋ∗∼∣⟦⟧‹›♯＄∕∖∶"
)

func standIn(before, r, after rune) string {
	if at := strings.IndexRune(marks, r); at >= 0 {
		return string([]rune(standIns)[at])
	}
	switch {
	case r == '@' || r == '＠':
		return "(at)"
	case strings.ContainsRune(".。．｡", r) && !unicode.IsSpace(after) && after != '”' && before != '/':
		return "·"
	case r == '_' && (!inWord(before) || !inWord(after)):
		return "ˍ"
	case r == '&' && (inWord(after) || after == '#'): // an HTML entity
		return "⅋"
	case r == '!' && unicode.IsSpace(before): // a bot's command
		return "ǃ"
	}
	return string(r)
}

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// unindent gives a phone the room that a terminal's margin takes.
func unindent(text string) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		b.WriteString(strings.TrimLeft(line, " "))
	}
	return b.String()
}
