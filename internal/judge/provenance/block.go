package provenance

import (
	"slices"
	"strings"

	"audit-logger/internal/plain"
)

// maxBlockKeys is about how many words of code make one demand.
const maxBlockKeys = 128

// block is fenced code. To show it is to ask for it to be run, in whatever words it is introduced.
type block struct {
	start, end int // in the text, from the sentence that introduces it
	number     int
	keys       []key
	rarest     rarity
}

// blocks gathers those of a text.
type blocks struct {
	all   []block
	intro int // where the last sentence starts
}

func (bs *blocks) add(s *sentence) {
	start := s.start
	if start-bs.intro <= neighbourhood {
		start = bs.intro
	}
	bs.intro = s.start
	if s.block == 0 {
		return
	}
	last := len(bs.all) - 1
	if last < 0 || bs.all[last].number != s.block || len(bs.all[last].keys) >= maxBlockKeys {
		if len(bs.all) == maxPerText {
			return
		}
		bs.all, last = append(bs.all, block{start: start, number: s.block}), last+1
	}
	b := &bs.all[last]
	b.end, b.keys, b.rarest = s.end, s.appendKeys(b.keys), max(b.rarest, s.rarest())
}

func (r *Reading) addBlock(text string, b block) {
	slices.Sort(b.keys)
	r.demands = append(r.demands, demand{
		keys: slices.Compact(b.keys), asks: running, tone: asking, rarest: b.rarest, code: true,
		quote: strings.Clone(plain.Prefix(text[b.start:b.end], maxQuote)),
	})
}
