package verify

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

// HeadName is the head's file in an export.
const HeadName = "head.json"

// Head is a record that was kept elsewhere, which the log must still hold.
type Head struct {
	Seq  int64
	Hash record.Hash
	// Fresh says that it has just been read from this log, and so stands for nothing but itself.
	Fresh bool
}

// HeadOf returns the head that a line stands for.
func HeadOf(l *record.Line) Head { return Head{Seq: l.Seq, Hash: l.Hash()} }

// maxPasted bounds the text around short heads.
const maxPasted = 16 << 20

// ReadHeads reads sealed lines, with or without their content, and messages that hold a short head.
// Heads are mailed and pasted, so what surrounds each is forgiven.
func ReadHeads(r io.Reader) (heads []Head, err error) {
	lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, 2*record.MaxLine)
	var pasted []byte
	firstPasted := 0
	for n := 1; lines.Scan(); n++ {
		line := bytes.TrimSpace(lines.Bytes())
		l, err := record.Split(line)
		switch {
		case err == nil:
			heads = append(heads, HeadOf(&l))
		case bytes.HasPrefix(line, []byte(`{"seq":`)), len(pasted) > maxPasted:
			return nil, notAHead(n)
		case len(line) > 0:
			pasted, firstPasted = append(pasted, line...), cmp.Or(firstPasted, n)
		}
	}
	short, err := shortHeads(string(pasted))
	switch {
	case err != nil || lines.Err() != nil:
		return nil, cmp.Or(lines.Err(), err)
	case len(short) == 0 && firstPasted > 0:
		return nil, notAHead(firstPasted)
	case len(short)+len(heads) == 0:
		return nil, errors.New("there is no head in it")
	}
	return append(heads, short...), nil
}

func notAHead(line int) error {
	const hint = "keep the line that `audit-logger head` prints as it is, on one line, or paste a whole digest"
	return fmt.Errorf("line %d is not a head: %s", line, hint)
}

// readOwnHead reads head.json. That comes before the log is listed, so the
// head cannot be ahead of it. A writer overwrites the file in place, so a bad one is read again.
func (c *chain) readOwnHead() {
	if c.headPath == "" {
		return
	}
	for try := range 3 {
		time.Sleep(time.Duration(try) * 10 * time.Millisecond)
		c.ownHead, c.ownHeadErr = store.ReadHead(c.headPath)
		if errors.Is(c.ownHeadErr, fs.ErrNotExist) || c.ownHeadErr == nil && c.ring.check(c.ownHead) != forged {
			return
		}
	}
}

func (c *chain) matchHeads(e *entry) {
	if c.ownHead != nil && c.ownHead.Seq == e.Seq && bytes.Equal(c.ownHead.Envelope, e.Envelope) {
		c.OwnHead = e.Seq
	}
	for ; c.nextHead < len(c.heads) && c.heads[c.nextHead].Seq <= e.Seq; c.nextHead++ {
		switch h := c.heads[c.nextHead]; {
		case h.Seq < c.first.Seq:
			c.earlyHeads++
		case h.Seq < e.Seq:
			c.fail(BadHead, h.Seq, "the given head, record %d, is not in the log", h.Seq)
		case h.Hash != e.hash:
			c.fail(BadHead, h.Seq, "record %d is not the given head: "+
				"the log was rewritten, unless that head was altered or is another log's", h.Seq)
		default:
			c.Heads++
		}
	}
}

// checkHeads judges the heads that the records did not settle.
func (c *chain) checkHeads() {
	c.checkHeadsAcrossBreaks()
	if c.earlyHeads > 0 {
		seq := c.heads[c.earlyHeads-1].Seq
		c.failAt(store.Place{}, Unprovable, seq, "the given head, record %d, is not provable: "+
			"it lies before record %d, in what was pruned or left out; give only later heads", seq, c.FirstSeq)
	}
	if c.nextHead < len(c.heads) {
		seq := c.heads[len(c.heads)-1].Seq
		c.fail(BadHead, seq, "the log ends at record %d, before the given head, record %d: it was cut", c.seq, seq)
	}
	const blind = ", so a cut end would not be noticed"
	switch h := c.ownHead; {
	case c.OwnHead > 0:
	case c.headPath == "" || errors.Is(c.ownHeadErr, fs.ErrNotExist):
		if len(c.heads) == 0 && !c.Partial && c.first != nil {
			c.note("no head.json was read and no --head was given" + blind)
		}
	case h == nil || c.ring.check(h) == forged:
		c.note("%s is not a signed head, as after a crash"+blind, c.headPath)
	case c.first != nil && string(h.Log) != c.Log:
		c.failAt(store.Place{Path: c.headPath}, BadHead, h.Seq, "this head is of another log: the log was replaced")
	case h.Seq > c.seq && c.shaken: // the last line was reported
	case h.Seq > c.seq:
		c.fail(BadHead, h.Seq, "the log ends at record %d, but %s names record %d: it was cut", c.seq, c.headPath, h.Seq)
	case h.Seq < c.FirstSeq:
		c.note("%s names record %d, from before these records"+blind, c.headPath, h.Seq)
	default:
		c.failAt(store.Place{Path: c.headPath}, BadHead, h.Seq, "the log's record %d is not this head", h.Seq)
	}
}
