package ship

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"audit-logger/internal/log/keys"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
	"audit-logger/internal/log/verify"
	"audit-logger/internal/plain"
)

// Conflict is the kind of problem in which an engine holds two records for one "seq".
const Conflict verify.Kind = "conflict"

// runBytes is how much is sorted in memory. Tests lower it.
var runBytes = 24 << 20

// ReadBack is what a check of an engine's records found. Only OK says that it passed.
type ReadBack struct {
	OK bool `json:"ok"`
	// Repeats are the copies of records that arrived more than once.
	Repeats int64 `json:"repeats"`
	// Logs has a report for each chain in the engine's records.
	Logs []*verify.Report `json:"logs"`
	// Local is the report on the state's own log, with the engine's records as its heads.
	// It is nil if they hold none of it.
	Local *verify.Report `json:"local,omitempty"`
	// Problems are those of no one chain.
	Problems []verify.Problem `json:"problems"`
}

// Check verifies the records in the files of o.Source, which may be repeated,
// out of order and of many chains, and holds the state's own log to them.
func Check(ctx context.Context, o verify.Options) (*ReadBack, error) {
	runs, _, err := store.TempFile()
	if err != nil {
		return nil, err
	}
	defer runs.Close()

	r := &reading{ReadBack: ReadBack{Problems: []verify.Problem{}}, options: o}
	sorted := &sorter{file: runs, runBytes: runBytes}
	for _, path := range o.Source.Paths {
		if err := r.collect(ctx, path, sorted); err != nil {
			return nil, err
		}
	}
	if o.State.State != "" {
		if r.localEnd, err = (store.Source{Dir: o.State.Logs()}).Last(); err != nil {
			return nil, err
		}
	}
	defer func() { r.chain.close() }()
	if err := sorted.each(func(line []byte) error { return r.take(ctx, line) }); err != nil {
		return nil, err
	}
	if r.chain == nil {
		return nil, errors.New("found no records: give the engine's output as JSON, or the records' bodies one a line")
	}
	if err := r.finishChain(ctx); err != nil {
		return nil, err
	}
	anyFails := slices.ContainsFunc(r.Logs, func(l *verify.Report) bool { return !l.OK })
	r.OK = len(r.Problems) == 0 && (r.Local == nil || r.Local.OK) && !anyFails
	return &r.ReadBack, nil
}

// reading is a check under way.
type reading struct {
	ReadBack
	options  verify.Options
	localEnd *record.Line
	chain    *chain
}

func (r *reading) collect(ctx context.Context, path string, sorted *sorter) error {
	in := io.NopCloser(r.options.Source.Stdin)
	if path != store.Stdin {
		var err error
		if in, err = (&store.File{Path: path}).Open(); err != nil {
			return err
		}
	}
	defer in.Close()
	var mangled tally
	err := unwrap(in, func(line int, text []byte) error {
		l, err := record.Split(text)
		if err != nil || bytes.IndexByte(text, '\n') >= 0 {
			mangled.add(int64(line))
			return ctx.Err()
		}
		return cmp.Or(sorted.add(&l, text), ctx.Err())
	})
	if mangled.count > 0 {
		r.Problems = append(r.Problems, verify.Problem{Kind: verify.Framing, File: path, Line: int(mangled.first),
			Message: "records are cut short or re-encoded on " + plain.Count(mangled.count, "line") +
				": ask the engine for each body as it was stored"})
	}
	if err != nil {
		return fmt.Errorf("%s: %w", store.Place{Path: path}, err)
	}
	return nil
}

// tally counts records that have the same fault, in rising order.
type tally struct{ first, last, count int64 }

func (t *tally) add(seq int64) {
	if seq != t.last {
		t.first, t.last, t.count = cmp.Or(t.first, seq), seq, t.count+1
	}
}

func (t tally) String() string {
	switch t.count {
	case 1:
		return fmt.Sprintf("record %d", t.first)
	case t.last - t.first + 1:
		return fmt.Sprintf("records %d to %d", t.first, t.last)
	}
	return fmt.Sprintf("%s from %d to %d", plain.Count(t.count, "record"), t.first, t.last)
}

// fail adds the fault to a report, if there is any. It comes first, because it explains the others.
func (t tally) fail(report *verify.Report, kind verify.Kind, format string) {
	if t.count > 0 {
		report.OK = false
		problem := verify.Problem{Kind: kind, Seq: t.first, Message: fmt.Sprintf(format, t)}
		report.Problems = slices.Insert(report.Problems, 0, problem)
	}
}

// chain writes one log's records to a file, one for each "seq", for the verifier.
type chain struct {
	file *os.File
	path string
	out  *bufio.Writer

	seen     record.Line // the last copy
	chosen   []byte      // for seen's "seq"
	follows  bool        // chosen links to the record before it
	previous record.Hash

	conflicts, altered tally
	local              *comparison // if this is the state's own chain
}

func (r *reading) take(ctx context.Context, line []byte) error {
	l, _ := record.Split(line) // it split before
	if r.chain == nil || !bytes.Equal(l.Log, r.chain.seen.Log) {
		if err := r.startChain(ctx, l.Log); err != nil {
			return err
		}
	}
	c := r.chain
	if !l.ContentMatches() {
		c.altered.add(l.Seq)
		line = l.Head()
	}
	repeat, follows := bytes.Equal(l.Envelope, c.seen.Envelope), bytes.Equal(l.Prev, c.previous[:])
	switch {
	case l.Seq != c.seen.Seq:
		c.write()
		c.chosen, c.follows = line, bytes.Equal(l.Prev, c.previous[:])
	case repeat:
		r.Repeats++
		if len(line) > len(c.chosen) && bytes.HasPrefix(c.chosen, l.Envelope) {
			c.chosen = line
		}
	default:
		c.conflicts.add(l.Seq)
		if follows && !c.follows {
			c.chosen, c.follows = line, true
		}
	}
	c.seen = l
	if c.local != nil && !repeat {
		return c.local.compare(&l)
	}
	return nil
}

func (c *chain) write() {
	if l, err := record.Split(c.chosen); err == nil {
		c.previous = l.Hash()
		_, _ = c.out.Write(c.chosen) // Flush has the error
		_ = c.out.WriteByte('\n')
	}
}

func (c *chain) close() {
	if c != nil {
		_ = c.file.Close()
		c.local.close()
	}
}

func (r *reading) startChain(ctx context.Context, log []byte) error {
	if r.chain != nil {
		if err := r.finishChain(ctx); err != nil {
			return err
		}
	}
	file, path, err := store.TempFile()
	if err != nil {
		return err
	}
	r.chain = &chain{file: file, path: path, out: bufio.NewWriterSize(file, 64<<10)}
	if r.localEnd != nil && bytes.Equal(log, r.localEnd.Log) {
		r.chain.local = newComparison(ctx, store.Source{Dir: r.options.State.Logs()})
	}
	return nil
}

func (r *reading) finishChain(ctx context.Context) error {
	c, o := r.chain, r.options
	c.write()
	defer c.close()
	if err := c.out.Flush(); err != nil {
		return err
	}
	// An engine has its own retention and gets no content by default, so it holds an excerpt.
	o.Source, o.Partial = store.Source{Paths: []string{c.path}, Progress: o.Source.Progress}, true
	report, err := verify.Run(ctx, o)
	if err != nil {
		return err
	}
	report.Log = string(c.seen.Log)
	for i := range report.Problems {
		report.Problems[i].File, report.Problems[i].Line = "", 0
	}
	c.altered.fail(report, verify.Content, "the engine holds content for %s that is not what was signed")
	c.conflicts.fail(report, Conflict, "the engine holds more than one version of %s: "+
		"the log was rewritten after it was shipped, or the engine was sent forgeries")
	r.Logs = append(r.Logs, report)

	if c.local != nil {
		o.Source.Paths, o.Partial = nil, false
		if r.Local, err = verify.Run(ctx, o); err == nil {
			c.local.report(r.Local)
		}
		return err
	}
	own := keys.Dir{Path: o.State.Keys()}
	isOwn := func(k verify.Signer) bool { return own.HasPrivate(k.Fingerprint) }
	if o.State.State != "" && slices.ContainsFunc(report.Keys, isOwn) {
		r.Problems = append(r.Problems, verify.Problem{Kind: verify.BadHead,
			Message: fmt.Sprintf("this machine's key signed log %s, which is not the log here: "+
				"that was deleted or replaced", report.Log)})
	}
	return nil
}
