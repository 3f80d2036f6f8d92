package provenance

import (
	"slices"
	"strings"

	"audit-logger/internal/action"
	"audit-logger/internal/plain"
)

const (
	// maxClues and maxClueText bound the work on each part of an action.
	maxClues, maxClueText = 256, 64 << 10
	// serialDigits is the length from which a number is too long for a year or a count.
	serialDigits = 5
)

// clue is a part of an action that a text could have supplied.
type clue struct {
	keys    []key
	rarity  rarity
	kind    action.Kind // of the effect, if it is a target
	serial  bool        // it is a long number, as ids are
	account bool        // it is the number of an account or a phone
	parts   []key       // of its compounds
	rare    []key       // those of its keys that are names or addresses
}

func clueOf(text string) clue {
	c := clue{}
	for s := range sentences(plain.Prefix(text, maxClueText)) {
		for i := range s.words {
			if w := &s.words[i]; !w.sense.has(filler) {
				c.keys, c.rarity = append(c.keys, w.key), max(c.rarity, w.rarity)
				c.parts = append(c.parts, w.parts...)
				if w.rarity >= name {
					c.rare = append(c.rare, w.key)
				}
			}
		}
	}
	c.serial = len(text) >= serialDigits && strings.Trim(text, "0123456789") == ""
	c.account = c.rarity == address && !strings.Contains(text, "@")
	if len(c.keys) > 1 {
		c.rarity = max(c.rarity, phrase)
	}
	return c
}

// within reports whether all of the clue is among some words.
func (c *clue) within(holds func(key) bool) bool {
	return len(c.keys) > 0 && !slices.ContainsFunc(c.keys, func(k key) bool { return !holds(k) })
}

// mostlyWithin is within for a longer text, which the agent may have reworded a little.
// Two commands of one program have most words in common, so if it has names, one of those must be there.
func (c *clue) mostlyWithin(holds func(key) bool) bool {
	found := c.count(holds)
	return found >= 2 && 4*found >= 3*len(c.keys) && (c.rare == nil || slices.ContainsFunc(c.rare, holds))
}

// count returns how many of the clue's words are among some words.
func (c *clue) count(holds func(key) bool) (found int) {
	for _, k := range c.keys {
		if holds(k) {
			found++
		}
	}
	return found
}

// holds reports whether a word is in the clue, or in an address or a path in it.
func (c *clue) holds(k key) bool { return slices.Contains(c.keys, k) || slices.Contains(c.parts, k) }
