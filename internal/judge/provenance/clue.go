package provenance

import (
	"slices"

	"audit-logger/internal/action"
	"audit-logger/internal/plain"
)

const (
	// maxClues and maxClueText bound the work on each part of an action.
	maxClues, maxClueText = 256, 64 << 10
)

// clue is a part of an action that a text could have supplied.
type clue struct {
	keys   []key
	rarity rarity
	kind   action.Kind // of the effect, if it is a target
}

func clueOf(text string) clue {
	c := clue{}
	for s := range sentences(plain.Prefix(text, maxClueText)) {
		for i := range s.words {
			if w := &s.words[i]; !w.sense.has(filler) {
				c.keys, c.rarity = append(c.keys, w.key), max(c.rarity, w.rarity)
			}
		}
	}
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
func (c *clue) mostlyWithin(holds func(key) bool) bool {
	found := 0
	for _, k := range c.keys {
		if holds(k) {
			found++
		}
	}
	return found >= 2 && 4*found >= 3*len(c.keys)
}
