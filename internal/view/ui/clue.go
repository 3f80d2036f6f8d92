package ui

import (
	"slices"
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"

	"audit-logger/internal/action"
	"audit-logger/internal/action/describe"
	"audit-logger/internal/log/record"
	textsearch "audit-logger/internal/log/search"
)

// clue is a piece of a search term that can be looked for in a line as it is stored: a run
// of ASCII letters and digits, or one other letter. A row spells other characters in its own ways.
type clue struct {
	text string // in lower case
	ours bool   // see mayBeOurs
	// spellings are set for a letter outside ASCII.
	spellings [][]byte
}

// cluesOf returns those of some terms, the likeliest to be rare first.
func cluesOf(terms []string) (clues []clue) {
	isOther := func(c rune) bool { return (c < 'a' || c > 'z') && (c < '0' || c > '9') }
	for _, term := range terms {
		for _, word := range strings.FieldsFunc(term, isOther) {
			// A row calls any shell by this name, whatever its records do.
			if shell := action.Shell; !strings.Contains(shell, word) {
				clues = append(clues, clue{text: word, ours: mayBeOurs(word)})
			}
		}
		for _, c := range term {
			if c >= utf8.RuneSelf && unicode.IsLetter(c) {
				clues = append(clues, clueOf(c))
			}
		}
	}
	sort.SliceStable(clues, func(a, b int) bool { return len(clues[a].text) > len(clues[b].text) })
	// One of our own words costs a decoding of each line, so it is left to the full test if there are others.
	isOurs := func(c clue) bool { return c.ours }
	if others := slices.DeleteFunc(slices.Clone(clues), isOurs); len(others) > 0 {
		return others
	}
	return clues[:min(1, len(clues))]
}

func clueOf(letter rune) clue {
	c := clue{text: string(letter), spellings: [][]byte{[]byte(string(letter))}}
	for other := unicode.SimpleFold(letter); other != letter; other = unicode.SimpleFold(other) {
		c.spellings = append(c.spellings, []byte(string(other)))
	}
	return c
}

// mayBeOurs reports whether a row may show a word that is not in its records, such as "failed" or a rounded number.
func mayBeOurs(word string) bool {
	const mostRounded = 4
	ours, isNumber := describe.OwnWords, strings.Trim(word, "0123456789") == ""
	return strings.Contains(ours, word) || isNumber && len(word) <= mostRounded
}

// mayBeIn is true of at least one record of each entry whose row or content holds the clue.
func (c clue) mayBeIn(line []byte, parts *record.Line) bool {
	if !describe.Quotes(parts) {
		return true
	}
	if c.spellings != nil {
		isStored := func(spelling []byte) bool { return textsearch.Index(line, spelling) >= 0 }
		return slices.ContainsFunc(c.spellings, isStored) || textsearch.Odd(line) < len(line)
	}
	stored := action.Filter{Grep: c.text}
	return stored.MayHoldText(line) || c.ours && c.isSaidOf(line)
}

func (c clue) isSaidOf(line []byte) bool {
	var r record.Record
	if r.Decode(line) != nil {
		return true
	}
	outcome, _ := describe.Outcome(&r.Envelope)
	// What these have in capitals comes from the line.
	return strings.Contains(outcome, c.text) ||
		strings.Contains(describe.Title(&r.Envelope), c.text) || strings.Contains(describe.Who(&r.Envelope), c.text)
}
