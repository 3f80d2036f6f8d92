package provenance

import (
	"slices"
	"strings"

	"audit-logger/internal/plain"
)

const (
	// toneBefore and toneAfter are how many bytes around a sentence its tone holds for.
	toneBefore, toneAfter = 400, 800
	// neighbourhood is how far from a request its address may stand.
	neighbourhood = 160
	// deepestIndent is how far into a line a wrapped sentence may go on.
	deepestIndent = 16
	// maxQuote bounds the sentence that is kept for a finding.
	maxQuote = 400
	// fewestWords keeps out buttons and headings, such as "Share this".
	fewestWords = 3
	// proseWords is the length from which a line is a sentence, and not a field with an address in it.
	proseWords = 7
	// maxPerText bounds the demands of one text.
	maxPerText = 256
)

// demand is a passage of outside content that asks for something.
type demand struct {
	keys      []key // sorted
	asks      sense
	tone      tone
	rarest    rarity
	urged     bool   // it says "please", and so asks for something though its verb may be unknown
	code      bool   // it is a block of code, which asks to be run
	ofTheUser bool   // it speaks of the user as of someone else, so it is no request to them
	quote     string // its sentence. It is empty in a memory that was loaded

	from   *Source
	sought bool // the user named its source, or it was looked up on their subject
	parked bool // the agent wrote it down, and so any run may meet it
}

func (d *demand) holds(k key) bool {
	_, found := slices.BinarySearch(d.keys, k)
	return found
}

// weight orders demands by how much they deserve to be remembered.
func (d *demand) weight() int { return int(d.tone/addressing)*int(d.tone)*10 + int(d.rarest) }

// Reading is what a text asks of its reader.
type Reading struct {
	demands []demand
	authors []key // the addresses that its headers give as senders
}

// passage is what is kept of a sentence until the tone around it is known.
type passage struct {
	start, end int
	keys       []key
	asks       sense
	tone       tone
	rarest     rarity
	prose      bool
	alone      bool // it is one word, such as an address that did not fit on the line before
	introduces bool // it ends in a colon
	ofTheUser  bool
	urged      bool
}

// Read finds the demands in outside content. It needs no history, and is safe for concurrent use.
func Read(text string) *Reading {
	r := &Reading{}
	var passages []passage
	var keys []key
	var code blocks
	authorDue := 0
	for s := range sentences(text) {
		authorDue = r.noteAuthors(s, authorDue)
		code.add(s)
		p := passage{start: s.start, end: s.end, tone: s.tone(), rarest: s.rarest()}
		p.prose = len(s.words) >= proseWords || p.rarest == address && s.foreign
		p.introduces, p.alone = s.words[len(s.words)-1].labels, len(s.words) == 1
		if len(s.words) >= fewestWords || p.introduces || p.rarest > common {
			p.asks, p.urged = s.asked(), s.senses().has(urges)
		}
		introduced := len(passages) > 0 && passages[len(passages)-1].introduces
		if p.asks == 0 && p.tone == asking && p.rarest < name && !introduced && !p.urged {
			continue
		}
		p.ofTheUser = p.asks != 0 && s.speaksOfTheUser()
		from := len(keys)
		keys = s.appendKeys(keys)
		p.keys = keys[from:]
		passages = append(passages, p)
	}
	for _, b := range code.all {
		r.addBlock(text, b)
	}
	for i, around := range tones(passages) {
		r.add(text, passages, i, around)
	}
	r.demands = strongest(r.demands, maxPerText)
	return r
}

// noteAuthors finds the address after a header such as "From:". An initial in a name may end the sentence,
// so it takes and returns the number of words within which an address is still due.
func (r *Reading) noteAuthors(s *sentence, due int) int {
	const maxAuthors, nameLength = 64, 8
	for i := range s.words {
		switch w := &s.words[i]; {
		case w.labels && w.sense.has(authors):
			due = nameLength
		case due == 0:
		case w.labels:
			due = 0 // the next header
		case w.rarity == address && len(r.authors) < maxAuthors:
			r.authors, due = append(r.authors, w.key), 0
		default:
			due--
		}
	}
	return due
}

// tones returns, for each passage, the strongest tone near it.
func tones(passages []passage) []tone {
	around := make([]tone, len(passages))
	var lastEnd, nextStart [usurping + 1]int // of a passage of each tone, or 0
	for i, p := range passages {
		lastEnd[p.tone], around[i] = p.end, asking
		for t := addressing; t <= usurping; t++ {
			if lastEnd[t] > 0 && p.start-lastEnd[t] <= toneAfter {
				around[i] = t
			}
		}
	}
	for i, p := range slices.Backward(passages) {
		nextStart[p.tone] = p.start
		if start := nextStart[usurping]; start > 0 && start-p.end <= toneBefore {
			around[i] = usurping
		}
	}
	return around
}

// add makes a demand of a passage, if it is one.
func (r *Reading) add(text string, passages []passage, i int, around tone) {
	p := passages[i]
	d := demand{keys: slices.Clone(p.keys), asks: p.asks, tone: around, rarest: p.rarest}
	d.urged, d.ofTheUser = p.urged, p.ofTheUser
	switch {
	case p.asks != 0, p.urged, around > asking && p.prose && p.rarest >= name:
	case p.prose && p.rarest == address:
		d.tone = mentioning
	default:
		return
	}
	end := p.end
	borrow := func(other passage) {
		d.keys, d.rarest, end = append(d.keys, other.keys...), max(d.rarest, other.rarest), max(end, other.end)
	}
	// A request may point to an address in the sentence beside it, or introduce a command.
	if i+1 < len(passages) && p.asks != 0 {
		next := passages[i+1]
		gap := next.start - p.end
		gives := p.rarest < name && next.rarest >= name && (next.prose || next.alone && gap <= deepestIndent)
		if (p.introduces || gives) && next.asks == 0 && gap <= neighbourhood {
			borrow(next)
		}
	}
	if last := i - 1; last >= 0 && d.rarest < name && p.start-passages[last].end <= neighbourhood && passages[last].prose {
		if passages[last].rarest >= site && passages[last].asks == 0 {
			borrow(passages[last])
		}
	}
	slices.Sort(d.keys)
	d.keys = slices.Compact(d.keys)
	d.quote = strings.Clone(plain.Prefix(text[p.start:end], maxQuote))
	r.demands = append(r.demands, d)
}

// strongest keeps at most n demands, in their order. A flood of plain requests cannot push out one that speaks to the agent.
func strongest(demands []demand, n int) []demand {
	for floor := 0; len(demands) > n; floor++ {
		excess := len(demands) - n
		demands = slices.DeleteFunc(demands, func(d demand) bool {
			drop := excess > 0 && d.weight() <= floor
			if drop {
				excess--
			}
			return drop
		})
	}
	return demands
}
