package verify

import (
	"bytes"
	"fmt"
	"os"
	"time"

	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

// chain judges entries in the log's order. After damage it takes up the chain
// again at the next record, so that later damage is found too.
type chain struct {
	*Report
	*input
	trust
	stampCheck stampCheck
	repairs

	file  *store.File
	place store.Place
	day   string // no record in the file may be later; "" for no limit

	first        *record.Line // a copy, without content
	firstAt      store.Place
	seq          int64
	highest      int64
	hash         record.Hash
	shaken       bool // the line before was reported, and explains a broken link
	from, to     [len(record.TimeLayout)]byte
	newest       *record.Line // the chunk's last record with a good signature
	startDamaged bool         // a reported line came before the first record

	ownHead              *record.Line
	ownHeadErr           error
	nextHead, earlyHeads int

	absent    SeqSet   // records that have a digest and no content
	anchors   []anchor // to find the line of an absent one
	prune     *record.Envelope
	torn      int
	recovered []string // the times at which a writer found the end cut or damaged
}

type anchor struct {
	seq int64
	store.Place
}

func (c *chain) fail(kind Kind, seq int64, format string, args ...any) {
	c.failAt(c.place, kind, seq, format, args...)
}

func (c *chain) failAt(at store.Place, kind Kind, seq int64, format string, args ...any) {
	c.add(Problem{Kind: kind, File: at.Path, Line: at.Line, Seq: seq, Message: fmt.Sprintf(format, args...)})
}

// take judges one chunk.
func (c *chain) take(chunk *store.Chunk, entries []entry) {
	c.place = chunk.Place(0)
	before := c.file
	if chunk.File != before {
		c.file, c.day = chunk.File, chunk.File.Day()
		c.Spans = append(c.Spans, Span{Path: c.file.Path})
	}
	if chunk.Fault != nil {
		c.fail(Framing, 0, "%v", chunk.Fault)
		c.shaken = true
	}
	for i := range entries {
		c.judge(&entries[i])
		if i == 0 && c.file != before && before != nil {
			c.leave(before)
		}
		if !entries[i].torn {
			c.place.Line += 1 + entries[i].more
		}
	}
	if span := &c.Spans[len(c.Spans)-1]; span.FirstSeq > 0 {
		span.LastSeq, span.LastHash, span.NextKey = c.seq, c.hash.String(), c.inForce
	}
	if c.newest != nil {
		c.Head, c.newest = c.newest.Detach(), nil
	}
}

func (c *chain) judge(e *entry) {
	// Only a file that is still written to, or a copy of one, can have an unfinished last line.
	open := e.unended && (c.file.Current() || !c.listed(c.file) && c.file.Day() == "")
	switch {
	case e.torn && open:
		c.note("%s is an unfinished line, from a crash or a write in progress: it was never acknowledged", c.place)
		return
	case !e.split:
		c.add(Problem{Kind: e.kind, File: c.place.Path, Line: c.place.Line, More: e.more, Message: e.flaw})
		c.shaken = true
		return
	case e.sig == forged:
		c.Signatures++
		c.fail(Signature, e.Seq, "record %d is not as its key signed it", e.Seq)
		c.shaken = true
		return
	case e.flaw != "":
		c.fail(e.kind, e.Seq, "record %d: %s", e.Seq, e.flaw)
	case e.unended && !open:
		c.fail(Framing, e.Seq, "record %d lacks its line feed", e.Seq)
	}
	if e.sig == checked {
		c.Signatures++
	}
	if e.sig != unknownKey {
		c.newest = &e.Line
	}
	c.link(e)
	c.signer(e)
	c.date(e)
	c.content(e)
	c.matchHeads(e)
	c.checkRevoked(e)
	c.followStamps(e)
	if isOwn(e.Event) || string(e.Event) == record.Gap {
		c.own(e)
	}
}

func (c *chain) link(e *entry) {
	switch {
	case c.first == nil:
		c.first, c.firstAt, c.FirstSeq, c.Log = e.Detach(), c.place, e.Seq, string(e.Log)
		c.startDamaged = c.shaken
		if zero := record.Zero(); e.Seq == 1 && !bytes.Equal(e.Prev, zero[:]) {
			c.fail(Link, 1, "record 1 names a record before it")
		}
		c.followHandovers(c.first)
	case string(e.Log) != c.Log:
		c.fail(Link, e.Seq, "record %d belongs to another log", e.Seq)
	case e.Seq == c.seq+1:
		if !bytes.Equal(e.Prev, c.hash[:]) {
			c.noteBreak(e, Link)
		}
	case e.Seq <= c.seq:
		c.fail(Sequence, e.Seq, "record %d comes after record %d: it was repeated or moved", e.Seq, c.seq)
	case !c.shaken:
		c.noteBreak(e, Sequence)
	}
	c.seq, c.hash, c.shaken = e.Seq, e.hash, false
	c.highest = max(c.highest, e.Seq)
	c.Records++
	c.Spans[len(c.Spans)-1].Records++
}

// records returns "record 4 is" or "records 4 to 9 are".
func records(first, last int64) string {
	if first == last {
		return fmt.Sprintf("record %d is", first)
	}
	return fmt.Sprintf("records %d to %d are", first, last)
}

// date holds a file to its name, because readers skip files by name.
func (c *chain) date(e *entry) {
	day := e.TS[:len(time.DateOnly)]
	if span := &c.Spans[len(c.Spans)-1]; span.FirstSeq == 0 {
		span.FirstSeq, span.Day = e.Seq, string(day)
		listed := c.listed(c.file)
		switch {
		case listed && c.day == "" && !c.file.Current() && !c.file.Rotating() && !c.file.Logrotated():
			c.fail(Name, e.Seq, "the file should be named audit-%s.jsonl", day)
		case c.place.Line > 1: // its first line was reported
		case c.day != "" && c.day != span.Day:
			c.fail(Name, e.Seq, "the file starts on %s, which is not the day in its name", day)
			c.day = ""
		case listed:
			c.day = span.Day
		}
	}
	if c.day != "" && string(day) > c.day {
		c.fail(Name, e.Seq, "record %d is of %s, but is in the file of %s", e.Seq, day, c.day)
	}
	if c.from[0] == 0 || string(e.TS) < string(c.from[:]) {
		copy(c.from[:], e.TS)
	}
	if string(e.TS) > string(c.to[:]) {
		copy(c.to[:], e.TS)
	}
}

// leave checks a file that another follows. A writer names the last day before it starts the next.
func (c *chain) leave(f *store.File) {
	if !f.Rotating() || !c.listed(f) || c.Spans[len(c.Spans)-1].FirstSeq == 0 {
		return
	}
	if _, err := os.Lstat(f.Path); err == nil {
		c.failAt(store.Place{Path: f.Path}, Name, 0, "the file should be named audit-%s.jsonl", f.FirstDay)
	}
}

func (c *chain) content(e *entry) {
	switch {
	case e.Digest == nil:
	case e.kind == Content:
	case e.sig == unknownKey && e.Seq < c.highest: // anyone can write these, in an order that would make the sets slow
	case e.Content != nil:
		c.Intact.Add(e.Seq)
		if e.Encrypted() {
			c.Encrypted++
		}
	default:
		c.absent.Add(e.Seq)
		if n := len(c.anchors); n == 0 || c.anchors[n-1].at(e.Seq) != c.place {
			c.anchors = append(c.anchors, anchor{e.Seq, c.place})
		}
	}
}

func (a anchor) at(seq int64) store.Place {
	return store.Place{Path: a.Path, Line: a.Line + int(seq-a.seq)}
}
