package transcript

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"time"

	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

// Print calls show with each file's name and text, in the order of their
// dates. A turn that was recorded days late gives a second call for its file.
func Print(ctx context.Context, s Settings, source store.Source, show func(name string, text []byte) error) error {
	return render(ctx, s, source, func(a *addition, _ position) error {
		if len(a.passages) == 0 {
			return nil
		}
		return show(a.file, join(a.date, a.passages, true))
	})
}

// ErrForeign says that a file in the way holds text that we did not write.
var ErrForeign = errors.New("holds text that audit-logger did not write")

// ErrPartial says that a filter's turns would take the place of a file's.
var ErrPartial = errors.New("is there already, and a filter gives only a part of its day")

// Render writes the files of the source's days into dir, whole, and returns
// their paths. It replaces a file with others' text in it only if forced.
// With a filter it writes only new files.
func Render(ctx context.Context, s Settings, source store.Source, dir string, force bool) (paths []string, err error) {
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	midnight := func(t time.Time, days int) time.Time {
		year, month, day := t.In(cmp.Or(s.Location, time.Local)).Date()
		return time.Date(year, month, day+days, 0, 0, 0, 0, cmp.Or(s.Location, time.Local))
	}
	if !source.Since.IsZero() {
		source.Since = midnight(source.Since, 0)
	}
	if !source.Until.IsZero() {
		source.Until = midnight(source.Until.Add(-1), 1)
	}
	// A passage's hash would confirm a guess at encrypted text. And without a log of its own, this machine erases nothing.
	var noted ledger
	if len(source.Identities) == 0 && !store.IsEmpty(s.Paths.Logs()) {
		noted = ledgerOf(s.Paths)
	}
	err = render(ctx, s, source, func(a *addition, read position) error {
		f, path := folder{dir: dir, ledger: noted, log: read.log}, filepath.Join(dir, a.file)
		if len(a.passages) == 0 || slices.Contains(paths, path) {
			return f.append(a)
		}
		if err := f.replace(a, read.seq, force, !s.Filter.IsZero()); err != nil {
			return err
		}
		paths = append(paths, path)
		return nil
	})
	return paths, err
}

// position is how far the log has been read.
type position struct {
	log string
	seq int64
}

// render reads the log, and hands over each file's passages once its day is well past.
func render(ctx context.Context, s Settings, source store.Source, emit func(*addition, position) error) error {
	since, until := source.Since, source.Until
	// A turn may have begun before the bounds, and records are not quite in the order of their times.
	if !since.IsZero() {
		source.Since = since.AddDate(0, 0, -1)
	}
	if !until.IsZero() {
		source.Until = until.Add(time.Hour)
	}
	var (
		talk    []*record.Record // oldest first
		pending []*addition
		read    position
		c       = newComposer(s)
		pick    = &picker{model: s.Model, filter: s.Filter, picked: map[turnID]time.Time{}}
	)
	before := func(seq int64) iter.Seq[*record.Record] {
		return func(yield func(*record.Record) bool) {
			end, _ := slices.BinarySearchFunc(talk, seq, func(r *record.Record, seq int64) int { return cmp.Compare(r.Seq, seq) })
			for i := end - 1; i >= 0 && yield(talk[i]); i-- {
			}
		}
	}
	flush := func(beforeDate string) (err error) {
		slices.SortFunc(pending, func(a, b *addition) int { return cmp.Or(cmp.Compare(a.date, b.date), cmp.Compare(a.file, b.file)) })
		for ; err == nil && len(pending) > 0 && pending[0].date < beforeDate; pending = slices.Delete(pending, 0, 1) {
			pick.narrow(pending[0])
			err = emit(pending[0], read)
		}
		return err
	}
	see := func(r *record.Record) error {
		if !isTalk(r.Event) || r.Seq == 0 {
			return nil
		}
		if r.Seq <= read.seq { // another chain
			if err := flush("9999"); err != nil {
				return err
			}
			talk, read = nil, position{}
			clear(pick.picked)
		}
		if read.seq = r.Seq; read.log == "" {
			l, _ := record.Split(r.Line)
			read.log = string(l.Log)
		}
		for len(talk) > 0 && talk[0].Seq < r.Seq-reach {
			talk[0], talk = nil, talk[1:]
		}
		talk = append(talk, r.Clone())
		if !isAnswer(r.Event) {
			return nil
		}
		at, files := r.Time(), len(pending)
		if !at.Before(since) && (until.IsZero() || at.Before(until)) {
			h := c.history(before, talk[len(talk)-1])
			t := h.turn()
			if t != nil {
				pick.seeTurn(t, at)
			}
			a := c.compose(h, t)
			pending = merge(pending, a)
			eraseEchoed(pending, a)
		}
		if len(pending) == files {
			return nil
		}
		err := flush(at.Add(-time.Hour).In(c.Location).Format(time.DateOnly))
		pick.forgetOld(at)
		return err
	}
	err := pick.read(ctx, source, see)
	if err != nil {
		return err
	}
	return flush("9999")
}

// eraseEchoed does for an erased record what Erase did to the live files.
func eraseEchoed(pending []*addition, a *addition) {
	if a == nil || len(a.echoes) == 0 || !a.echoes[0].erased {
		return
	}
	for _, file := range pending {
		for i, p := range file.passages {
			if p.speaker != "" && slices.Contains(a.echoes[0].of, p.seqs[0]) {
				file.passages[i].text = speech(p.speaker, erasedMark).text
			}
		}
	}
}

// replace makes an addition the whole of its file. It has been composed from the records up to a "seq".
func (f folder) replace(a *addition, seq int64, force, partial bool) error {
	unlock, err := f.ledger.lock()
	if err != nil {
		return err
	}
	defer unlock()
	file, _, err := f.open(a.file)
	if err != nil {
		return err
	}
	defer file.Close()
	path, fresh := filepath.Join(f.dir, a.file), f.entries(a)
	old, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if partial && len(old) > 0 && !bytes.Equal(old, join(a.date, a.passages, true)) {
		return fmt.Errorf("%s %w: choose another folder", path, ErrPartial)
	}
	all, err := f.ledger.read(a.date)
	if err != nil {
		return err
	}
	ours := slices.DeleteFunc(slices.Clone(all), func(e entry) bool { return e.Path != path })
	if !force && len(old) > 0 {
		if slices.ContainsFunc(ours, func(e entry) bool { return e.Log != f.log || slices.Max(e.Seqs) > seq }) {
			return fmt.Errorf("%s has turns that were not among the records read: try again, or give --force", path)
		}
		if rest, _ := without(old, append(ours, fresh...), func(*entry) (string, bool) { return "", true }); !isBlank(rest, a.date) {
			return fmt.Errorf("%s %w: choose another folder, or give --force", path, ErrForeign)
		}
	}
	// Until the file has changed, the ledger must know both its old and its new passages.
	if err := f.ledger.add(a.date, fresh); err != nil {
		return err
	}
	if text := join(a.date, a.passages, true); len(old) == 0 {
		err = fill(file, text)
	} else {
		_ = file.Close() // Windows does not replace an open file
		err = replace(path, text)
	}
	if err != nil || len(ours) == 0 {
		return err
	}
	return f.ledger.write(a.date, append(slices.DeleteFunc(all, func(e entry) bool { return e.Path == path }), fresh...))
}
