// Package verify checks that a log is whole and as it was signed, by the rules
// in docs/reference/format.md. It needs public keys only, takes no lock and writes nothing.
//
// Lines are hashed in parallel (line.go) and then judged in order (chain.go).
package verify

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"audit-logger/internal/log/disk"
	"audit-logger/internal/log/keys"
	"audit-logger/internal/log/store"
	"audit-logger/internal/plain"
)

// Options says what to check, and whom to trust. With State alone, it is that state folder's whole log.
type Options struct {
	State store.Home
	// Source gives Dir, Paths, Stdin, Since and Progress. Since asks for at least
	// those days. Until is no bound: a late record can be in any later file.
	Source store.Source
	// Keys are the keys that the verifier trusts by name. Without any, the
	// state's own folder gives the first key, and cannot excuse a change of key.
	Keys []keys.Public
	// Heads are records that the log must hold, besides its own head.json.
	Heads []Head
	// Partial accepts an unbroken excerpt from which content may be withheld.
	Partial bool
	// AllSignatures checks each signature, not only enough to cover them all.
	AllSignatures bool
	// Bundle, if set, lists the keys to trust. Keys are then only those that may have signed it.
	Bundle   keys.SignedBundle
	Stamping Stamping
}

// Run checks a log. Damage is in the report: an error means that the check could not be made.
func Run(ctx context.Context, o Options) (*Report, error) {
	for try := 1; ; try++ {
		c, err := newChain(o)
		if err != nil {
			return nil, err
		}
		if o.Bundle != nil && c.Bundle == nil { // it was refused, so nobody is trusted
			return c.Report, nil
		}
		before := c.stamps()
		err = c.run(ctx, o)
		switch {
		case errors.Is(err, errOlderInRange):
			o.Source.Since = time.Time{}
			continue
		case err != nil && !errors.Is(err, fs.ErrNotExist):
			return nil, err
		case err == nil && c.OK:
			return c.Report, nil
		// An erase, a prune or a recovery may have changed files under the reader.
		case try < 4 && !slices.Contains(o.Source.Paths, store.Stdin) && c.changedSince(before):
			continue
		case err != nil:
			return nil, err
		}
		return c.Report, nil
	}
}

// errOlderInRange ends a check of a range that needs the pins, which are at the log's start.
var errOlderInRange = errors.New("an adopted file has lines in the range")

func newChain(o Options) (*chain, error) {
	in, err := newInput(o)
	if err != nil {
		return nil, err
	}
	c := &chain{input: in, Report: &Report{}}
	c.Keys, c.Problems, c.Notes, c.Accepted = []Signer{}, []Problem{}, []string{}, []Acceptance{}
	c.Pins, c.excusing = map[string]*Pinned{}, map[Break]int{}
	c.Trusted, c.retired = map[string]Signer{}, map[string]int64{}
	why := trustNamed
	if len(o.Keys) == 0 && o.State.State != "" {
		why = trustLocal
		if c.publics, err = (keys.Dir{Path: o.State.Keys()}).Publics(); err != nil {
			c.note("%v", err)
		}
	}
	if o.Bundle != nil {
		c.joinFleet(o.Bundle, o.Keys)
	}
	c.stampCheck.Stamping = o.Stamping
	for _, public := range c.publics {
		c.believe(public, why)
	}
	for _, l := range c.handovers {
		c.ring.add(Announced(l))
	}
	c.readOwnHead()
	c.narrow(o.Source.Since)
	return c, nil
}

// batch is what a worker makes of a chunk.
type batch struct {
	entries    []entry
	vouched    bool
	olderLines int64
}

func (c *chain) run(ctx context.Context, o Options) error {
	spare := sync.Pool{New: func() any { return &batch{} }}
	work := func(chunk *store.Chunk) *batch {
		b := spare.Get().(*batch)
		*b = batch{entries: b.entries[:0]}
		switch {
		case !chunk.File.Legacy():
			b.entries = examine(b.entries, chunk.Data)
			c.ring.learn(b.entries)
			b.vouched = c.ring.vouch(b.entries, o.AllSignatures)
		case c.ranged:
			for range chunk.Lines() {
				b.olderLines++
			}
		default:
			b.olderLines = countLines(chunk.Data)
		}
		return b
	}
	if c.source.Dir == "" && len(c.source.Paths) == 0 { // only empty folders were given
		return c.finish(ctx, o)
	}
	err := store.Scan(ctx, c.source, work, func(chunk *store.Chunk, b *batch) error {
		defer spare.Put(b)
		c.OlderLines += b.olderLines
		if c.ranged && c.OlderLines > 0 {
			return errOlderInRange
		}
		if chunk.File.Legacy() {
			return nil
		}
		if !b.vouched { // the key may have been announced in a chunk that was not yet read
			c.ring.vouch(b.entries, o.AllSignatures)
		}
		c.take(chunk, b.entries)
		return nil
	})
	if err != nil {
		return err
	}
	return c.finish(ctx, o)
}

// finish makes the checks that need the whole log.
func (c *chain) finish(ctx context.Context, o Options) error {
	c.settleBreaks()
	if c.first != nil {
		// Without a trusted key no erase, prune or pin counts, and each would look like more damage.
		if c.Keys[0].Trust != trustNone {
			if err := c.checkWhole(ctx, len(o.Keys) == 0); err != nil {
				return err
			}
		}
		if !c.ranged {
			c.OlderFiles = len(c.older)
		}
		c.Shown = c.Intact.Len()
		c.LastSeq, c.From, c.To = c.seq, string(c.from[:]), string(c.to[:])
	} else if len(c.Problems) == 0 {
		c.failAt(store.Place{Path: c.source.Dir}, Empty, 0, "there are no signed records")
		for _, dir := range c.folders {
			if logs := (store.Home{State: dir}).Logs(); !store.IsEmpty(logs) {
				c.note("there is a log in %s: name that folder", logs)
			}
		}
	}
	c.checkHeads()
	c.finishStamps(time.Now())
	c.nameGateway()
	if c.torn > 0 {
		c.note("the writer recovered from %s, left by a crash and never acknowledged", plain.Count(c.torn, "unfinished line"))
	}
	if n := len(c.recovered); n > 0 {
		c.note("the writer found the end of the log cut or damaged %s, last on %s", plain.Count(n, "time"), c.recovered[n-1])
	}
	for _, f := range slices.Concat(c.older, c.files) {
		if f.Twin != "" {
			c.note("%s was not read, because its unzipped twin was", f.Twin)
		}
	}
	c.Strays = c.strays
	for _, path := range c.strays {
		c.note("%s is not one of the log's files, and was not checked", path)
	}
	if len(c.Problems) > 0 && c.first != nil && len(c.heads) == 0 && c.Problems[0].Kind != Key && c.isOwnLog() {
		c.note("if you know the cause, `audit-logger repair` mends what it can, and signs for the rest")
	}
	c.OK, c.Files, c.Scope = len(c.Problems) == 0, len(c.Spans), Whole
	if c.Partial {
		c.Scope = Partial
	} else if c.ranged {
		c.Scope = Range
	}
	return nil
}

// checkWhole requires that whatever is missing is accounted for.
func (c *chain) checkWhole(ctx context.Context, ownKeys bool) error {
	sound := len(c.Problems) == 0
	c.checkStart()
	c.checkAbsent()
	if !c.ranged {
		if err := c.checkPins(ctx); err != nil {
			return err
		}
	}
	switch own := c.isOwnLog(); {
	case own && ownKeys:
		c.checkFolder()
	case !own && sound && !c.Partial && len(c.Problems) > 0:
		c.note("if this is meant to be an excerpt, such as an export, a receipt or one day's file, " +
			"check it with `verify --partial`")
	}
	return nil
}

// stamps returns how the folders' files stand now.
func (in *input) stamps() map[string]fs.FileInfo {
	stamps := map[string]fs.FileInfo{}
	for _, dir := range in.folders {
		files, _ := store.List(dir) // the check itself reports an error
		for _, f := range files {
			if info, err := disk.Identify(f.Path); err == nil {
				stamps[f.Path] = info
			}
		}
	}
	return stamps
}

// changedSince reports whether the files changed in a way that could explain a failure.
func (c *chain) changedSince(before map[string]fs.FileInfo) bool {
	for _, f := range slices.Concat(c.older, c.files) {
		if before[f.Path] == nil {
			return true
		}
	}
	return !maps.EqualFunc(before, c.stamps(), func(a, b fs.FileInfo) bool {
		// Growth explains only damage in the file that grew, or a key that was made meanwhile.
		suspect := len(c.Problems) == 0 || len(c.Spans) == 0 || c.Problems[0].File == c.Spans[len(c.Spans)-1].Path
		return os.SameFile(a, b) && (a.Size() == b.Size() || !suspect)
	})
}
