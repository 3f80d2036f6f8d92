package transcript

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"

	"audit-logger/internal/log/disk"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

// Live appends what newly committed records add to the transcripts. The
// caller holds the writers' lock, which keeps entries in the log's order. Log
// is the chain's id. It reads nothing unless transcripts are on and one of
// the records is a reply or a run's end.
func Live(s Settings, log string, written []*record.Envelope) error {
	first := slices.IndexFunc(written, func(e *record.Envelope) bool { return isAnswer(e.Event) })
	if s.Config.Transcript.Dir == "" || first < 0 {
		return nil
	}
	var readErr error
	next, stop := iter.Pull(func(yield func(*record.Record) bool) {
		floor := written[first].Seq - reach
		readErr = store.Source{Dir: s.Paths.Logs()}.Backward(func(line []byte) bool {
			seq, _ := record.Peek(line)
			return seq < floor || mayBeTalk(line)
		}, func(r *record.Record) error {
			if r.Seq < max(floor, 1) || isTalk(r.Event) && !yield(r.Clone()) {
				return store.ErrStop
			}
			return nil
		})
	})
	defer stop()
	var read []*record.Record // newest first
	before := func(seq int64) iter.Seq[*record.Record] {
		return func(yield func(*record.Record) bool) {
			i, _ := slices.BinarySearchFunc(read, seq, func(r *record.Record, seq int64) int { return int(seq - r.Seq) })
			for ; ; i++ {
				if i == len(read) {
					r, more := next()
					if !more {
						return
					}
					read = append(read, r)
				}
				if read[i].Seq < seq && !yield(read[i]) {
					return
				}
			}
		}
	}

	c := newComposer(s)
	var additions []*addition
	for _, e := range written {
		if !isAnswer(e.Event) {
			continue
		}
		for answer := range before(e.Seq + 1) {
			if answer.Seq == e.Seq {
				h := c.history(before, answer)
				additions = merge(additions, c.compose(h, h.turn()))
			}
			break
		}
	}
	f := folder{dir: s.Paths.Resolve(s.Config.Transcript.Dir), ledger: ledgerOf(s.Paths), log: log}
	errs := []error{readErr}
	for _, a := range additions {
		errs = append(errs, f.append(a))
	}
	return errors.Join(errs...)
}

// merge keeps one addition for each file.
func merge(additions []*addition, a *addition) []*addition {
	if a == nil {
		return additions
	}
	if i := slices.IndexFunc(additions, func(b *addition) bool { return b.file == a.file }); i >= 0 {
		additions[i].passages = append(additions[i].passages, a.passages...)
		additions[i].echoes = append(additions[i].echoes, a.echoes...)
		return additions
	}
	return append(additions, a)
}

// folder is where transcripts go.
type folder struct {
	dir    string // absolute
	ledger ledger
	log    string
}

// append adds to a file, after the ledger knows of it.
func (f folder) append(a *addition) error {
	unlock, err := f.ledger.lock()
	if err != nil {
		return err
	}
	defer unlock()
	if len(a.passages) == 0 {
		return f.ledger.add(a.date, f.entries(a))
	}
	file, size, err := f.open(a.file)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := f.ledger.add(a.date, f.entries(a)); err != nil {
		return err
	}
	return errors.Join(disk.Write(file, join(a.date, a.passages, size == 0)), file.Close())
}

// open opens a file to append to. The folder is often one that the agent can write to, so no link may lead out of it.
func (f folder) open(name string) (file *os.File, size int64, err error) {
	if err := disk.MkdirAll(f.dir); err != nil {
		return nil, 0, err
	}
	root, err := os.OpenRoot(f.dir)
	if err != nil {
		return nil, 0, err
	}
	defer func() { _ = root.Close() }()
	if err := root.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return nil, 0, err
	}
	if info, err := root.Lstat(name); err == nil && !info.Mode().IsRegular() {
		return nil, 0, fmt.Errorf("%s is not a regular file", filepath.Join(f.dir, name))
	}
	if file, err = root.OpenFile(name, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err != nil {
		return nil, 0, fmt.Errorf("in %s: %w", f.dir, err)
	}
	info, err := file.Stat()
	if err == nil && info.Mode().Perm() != 0o600 {
		err = file.Chmod(0o600)
	}
	if err != nil {
		return nil, 0, errors.Join(err, file.Close())
	}
	return file, info.Size(), nil
}

// fill writes into an empty file. As in append, it does not wait for the disk: there is nothing to lose.
func fill(file *os.File, text []byte) error {
	if err := disk.Write(file, text); err != nil {
		return errors.Join(err, file.Truncate(0)) // the ledger would not know a part of a passage
	}
	return file.Close()
}

// replace gives an existing transcript new text, wholly or not at all.
func replace(path string, text []byte) error {
	if err := removeDraft(path); err != nil {
		return err
	}
	return disk.WriteFile(path, text)
}

// removeDraft removes what a crash left, or a link that was put in its place.
func removeDraft(path string) error {
	if err := os.Remove(filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".new")); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
