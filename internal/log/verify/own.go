package verify

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"slices"
	"sort"

	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
	"audit-logger/internal/plain"
)

// The values of "action" in erase, prune and repair records.
const (
	OfContent = "content" // erase or repair: the content of the listed records
	OfDays    = "days"    // prune: the chain up to a record
	OfFile    = "file"    // an adopted file, or evidence
	OfBreak   = "break"   // repair: a place where the chain does not link
	Mended    = "mended"  // repair: the start of one
)

// Pinned is what the chain says about an adopted file, or about evidence.
type Pinned struct {
	Hashes   []string // each that it has had; the last is what it should have now
	Seq      int64    // of the first record that names it
	TS       string
	Released bool // by a prune

	gone bool // by the account of a repair
	at   store.Place
}

// own applies one of the logger's own records.
func (c *chain) own(l *entry) {
	e := envelope(&l.Line)
	if e.Event != record.Gap {
		c.LastOwn = e.Seq
	}
	switch {
	case e.Event == record.Gap:
		c.Gaps++
		c.LostEvents += max(e.Int("count"), 1)
	case e.Event == record.Recovery && e.Action == store.Torn:
		c.torn++
	case e.Event == record.Recovery: // what it found breaks another rule for as long as it lasts
		c.recovered = append(c.recovered, e.TS)
	case l.sig != checked || !c.believes(string(l.Key)):
		// Its key was reported, and it excuses nothing. The key that it hands over to is no second problem.
		c.inForce = store.KeyAfter(&l.Line)
	case isRotation(e) && Announced(&l.Line) == nil:
		c.fail(Key, e.Seq, "record %d hands the chain to a malformed key", e.Seq)
	case isRotation(e):
		c.rotate(&l.Line)
		c.inForce = e.Str("new_key")
	case e.Event == record.Erase && e.Action == OfContent:
		c.strike(e)
	case e.Event == record.Prune && e.Action == OfDays:
		if last := e.Int("last_seq"); last < e.Seq && last >= c.Pruned {
			c.prune, c.Pruned, c.PrunedDamaged = e, last, e.Int("damaged_files")
		}
	case e.Event == record.Repair:
		c.accept(e, l.hash)
	case e.Event == record.Adopt || e.Event != record.KeyChange && e.Action == OfFile:
		c.pin(e)
	}
}

// pin notes what a record says of an adopted file, or of evidence.
func (c *chain) pin(e *record.Envelope) {
	pin := c.Pins[e.Str("file")]
	if pin == nil {
		pin = &Pinned{Seq: e.Seq, TS: e.TS}
		c.Pins[e.Str("file")] = pin
	}
	pin.Hashes, pin.at = append(pin.Hashes, e.Str("hash")), c.place
	pin.Released, pin.gone = e.Event == record.Prune, e.Event == record.Repair && e.Str("found") == WasGone
}

// strike notes the records that an erase names. It can excuse only those before it, which are all that have been seen.
func (c *chain) strike(e *record.Envelope) {
	for first, last := range ParseList(e.Str("records")) {
		last = min(last, e.Seq-1)
		for seq := range c.absent.between(first, last) {
			c.Struck.Add(seq)
		}
		for seq := range c.Intact.between(first, last) {
			c.Struck.Add(seq)
			c.Lingering.Add(seq)
		}
	}
}

// checkStart requires that the log starts at record 1, or no later than a prune or a repair allows.
func (c *chain) checkStart() {
	first := c.first
	start := Break{AfterSeq: c.Pruned, NextSeq: first.Seq, NextHash: first.Hash().String()}
	follows := first.Seq == c.Pruned+1 && c.prune != nil
	switch {
	case first.Seq <= c.Pruned:
		if !c.ranged && !c.Partial {
			c.note("a prune gave up the records to %d, but some are still here: run prune again", c.Pruned)
		}
	case follows && string(first.Prev) == c.prune.Str("last_hash"):
		if old := c.prune.Str("next_key"); old != string(first.Key) {
			c.changeKey(c.firstAt, first, old)
		}
	case c.acceptsStart(start):
	case follows:
		c.Unaccounted.Breaks = slices.Insert(c.Unaccounted.Breaks, 0, start)
		c.failAt(c.firstAt, Start, first.Seq,
			"record %d does not follow from where the prune in record %d ended", first.Seq, c.prune.Seq)
	case first.Seq > 1 && !c.ranged && !c.Partial && !c.startDamaged:
		c.Unaccounted.Breaks = slices.Insert(c.Unaccounted.Breaks, 0, start)
		c.failAt(c.firstAt, Start, first.Seq, "%s, and no prune accounts for that", start)
	}
}

// checkAbsent requires an erase or a repair for all content that is not there.
func (c *chain) checkAbsent() {
	for seq := range c.absent.All() {
		switch {
		case c.Struck.Has(seq):
			c.Erased++
		case c.givenUp.Has(seq):
		case c.Partial:
			c.Withheld++
		default:
			c.Unaccounted.Content.Add(seq)
			i := sort.Search(len(c.anchors), func(i int) bool { return c.anchors[i].seq > seq })
			c.failAt(c.anchors[max(i-1, 0)].at(seq), Content, seq,
				"the content of record %d is gone, and no erase accounts for that", seq)
		}
	}
	if n := c.Lingering.Len(); n > 0 {
		c.note("%s named by an erase still had content: run erase again", plain.Count(n, "record"))
	}
}

// checkPins compares the adopted files and the evidence with what the chain says of them.
func (c *chain) checkPins(ctx context.Context) error {
	found := map[string]bool{}
	for _, f := range slices.Concat(c.older, c.evidence) {
		hash, _, err := f.Hash()
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		at, pin := store.Place{Path: f.Path}, c.Pins[f.Name()]
		found[f.Name()] = true
		switch {
		case pin == nil:
			c.Unaccounted.Files = append(c.Unaccounted.Files, Pinning{f.Name(), hash, WasUnpinned})
			c.failAt(at, Pin, 0, "no record pins this unsigned file")
		case !slices.Contains(pin.Hashes, hash):
			c.Unaccounted.Files = append(c.Unaccounted.Files, Pinning{f.Name(), hash, WasChanged})
			c.failAt(at, Pin, pin.Seq, "the file has changed since record %d pinned it", pin.Seq)
		case pin.Released:
			c.note("a prune gave up %s, but it is still here: run prune again", f.Name())
		case hash != pin.Hashes[len(pin.Hashes)-1]:
			c.note("%s is as it was before its last pin: if an erase did not finish, run it again", f.Name())
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Pins)) {
		switch pin := c.Pins[name]; {
		case found[name] || pin.Released || pin.gone:
		case c.Partial:
			c.note("the pinned file %s is withheld", name)
		default:
			c.Unaccounted.Files = append(c.Unaccounted.Files, Pinning{name, pin.Hashes[len(pin.Hashes)-1], WasGone})
			c.failAt(pin.at, Pin, pin.Seq, "the pinned file %s is gone, and no prune accounts for that", name)
		}
	}
	return nil
}

// countLines counts an adopted file's lines.
func countLines(data []byte) (n int64) {
	for line := range bytes.Lines(data) {
		if len(bytes.TrimSpace(line)) > 0 {
			n++
		}
	}
	return n
}
