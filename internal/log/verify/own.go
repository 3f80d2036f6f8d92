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

// The values of "action" in erase and prune records.
const (
	OfContent = "content" // erase: the content of the listed records
	OfDays    = "days"    // prune: the chain up to a record
	OfFile    = "file"    // erase or prune: an adopted file
)

// Pinned is what the chain says about an adopted file.
type Pinned struct {
	Hashes   []string // each that it has had; the last is what it should have now
	Seq      int64    // of the first record that names it
	TS       string
	Released bool // by a prune
	Damaged  bool

	at store.Place
}

// own applies one of the logger's own records.
func (c *chain) own(l *entry) {
	e := envelope(&l.Line)
	switch {
	case e.Event == record.Gap:
		c.Gaps++
		c.LostEvents += max(e.Int("count"), 1)
	case e.Event == record.Recovery && e.Action == store.Torn:
		c.torn++
	case e.Event == record.Recovery && e.Action == store.Cut:
		c.fail(Recovery, e.Seq, "on %s the writer found the log cut: it ended at record %d, and head.json named record %d", e.TS, e.Int("found_seq"), e.Int("expected_seq"))
	case e.Event == record.Recovery && e.Action == store.Damaged:
		c.fail(Recovery, e.Seq, "on %s the writer found the end of the log damaged, and went on from record %d", e.TS, e.Int("expected_seq"))
	case l.sig != checked || !c.believes(string(l.Key)):
		// Its key was reported, and it excuses nothing. The key that it hands over to is no second problem.
		c.inForce = store.KeyAfter(&l.Line)
	case isRotation(e) && announced(&l.Line) == nil:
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
	case e.Event == record.Adopt || e.Event != record.KeyChange && e.Action == OfFile:
		pin := c.Pins[e.Str("file")]
		if pin == nil {
			pin = &Pinned{Seq: e.Seq, TS: e.TS}
			c.Pins[e.Str("file")] = pin
		}
		pin.Hashes, pin.Released, pin.at = append(pin.Hashes, e.Str("hash")), e.Event == record.Prune, c.place
	}
}

// strike notes the records that an erase names. It can excuse only those before it, which are all that have been seen.
func (c *chain) strike(e *record.Envelope) {
	for first, last := range parseList(e.Str("records")) {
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

// checkStart requires that the log starts at record 1, or no later than a prune allows.
func (c *chain) checkStart() {
	first := c.first
	switch {
	case first.Seq <= c.Pruned:
		if !c.ranged && !c.Partial {
			c.note("a prune gave up the records to %d, but some are still here: run prune again", c.Pruned)
		}
	case first.Seq == c.Pruned+1 && c.prune != nil:
		if string(first.Prev) != c.prune.Str("last_hash") {
			c.failAt(c.firstAt, Start, first.Seq, "record %d does not follow from where the prune in record %d ended", first.Seq, c.prune.Seq)
		} else if old := c.prune.Str("next_key"); old != string(first.Key) {
			c.changeKey(c.firstAt, first, old)
		}
	case first.Seq > 1 && !c.ranged && !c.Partial && !c.startDamaged:
		c.failAt(c.firstAt, Start, first.Seq, "%s missing, and no prune accounts for that", records(c.Pruned+1, first.Seq-1))
	}
}

// checkAbsent requires an erase for all content that is not there.
func (c *chain) checkAbsent() {
	for seq := range c.absent.All() {
		switch {
		case c.Struck.Has(seq):
			c.Erased++
		case c.Partial:
			c.Withheld++
		default:
			i := sort.Search(len(c.anchors), func(i int) bool { return c.anchors[i].seq > seq })
			c.failAt(c.anchors[max(i-1, 0)].at(seq), Content, seq, "the content of record %d is gone, and no erase accounts for that", seq)
		}
	}
	if n := c.Lingering.Len(); n > 0 {
		c.note("%s named by an erase still had content: run erase again", plain.Count(n, "record"))
	}
}

// checkPins compares the adopted files with what the chain says of them.
func (c *chain) checkPins(ctx context.Context) error {
	found := map[string]bool{}
	for _, f := range c.older {
		hash, _, err := f.Hash()
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		at, pin := store.Place{Path: f.Path}, c.Pins[f.Name()]
		found[f.Name()] = true
		switch {
		case pin == nil:
			c.failAt(at, Pin, 0, "no adopt record pins this unsigned file")
		case !slices.Contains(pin.Hashes, hash):
			pin.Damaged = true
			c.failAt(at, Pin, pin.Seq, "the file has changed since record %d pinned it", pin.Seq)
		case pin.Released:
			c.note("a prune gave up %s, but it is still here: run prune again", f.Name())
		case hash != pin.Hashes[len(pin.Hashes)-1]:
			c.note("an erase of lines in %s did not finish: run it again", f.Name())
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Pins)) {
		switch pin := c.Pins[name]; {
		case found[name] || pin.Released:
		case c.Partial:
			c.note("the adopted file %s is withheld", name)
		default:
			pin.Damaged = true
			c.failAt(pin.at, Pin, pin.Seq, "the adopted file %s is gone, and no prune accounts for that", name)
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
