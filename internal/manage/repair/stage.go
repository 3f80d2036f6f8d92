package repair

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"audit-logger/internal/log/disk"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

// staging is the files of a repair, made in a hidden folder beside the log's.
type staging struct {
	*survey
	logs, dir string

	days     []stagedDay
	evidence []string          // paths in dir
	restored map[string]string // pinned files, from their names to paths in dir
	pinned   []*store.File     // adopted files and evidence, as they are now

	spool   *draft
	spooled map[int64]extent // by "seq"
}

type stagedDay struct{ path, day string }

type extent struct {
	at   int64
	size int
}

// stage chooses the records up to last, and writes the files that must change. The caller discards it.
func (p *Plan) stage(ctx context.Context, s *survey, last link) (_ *staging, err error) {
	s.choose(p.log, last)
	st := &staging{survey: s, logs: p.editor.Paths.Logs(), spooled: map[int64]extent{}, restored: map[string]string{}}
	st.dir = filepath.Join(st.logs, ".audit.repair"+disk.DraftSuffix)
	defer func() {
		if err != nil {
			st.discard()
		}
	}()
	if err := errors.Join(disk.RemoveAll(st.dir), disk.MkdirAll(st.dir)); err != nil {
		return nil, err
	}
	if st.spool, err = newDraft(filepath.Join(st.dir, "spool")); err != nil {
		return nil, err
	}
	defer st.spool.file.Close()
	for i, source := range s.sources {
		if source.stays && (source.role == listed || source.chosen == 0) {
			continue
		}
		if err := st.sortOut(ctx, i); err != nil {
			return nil, fmt.Errorf("%s: %w", source.Path, err)
		}
	}
	if err := st.writeDays(); err != nil {
		return nil, err
	}
	return st, st.restorePinned(p.report)
}

// discard may fail unnoticed: the next change to the log removes drafts.
func (st *staging) discard() { _ = os.RemoveAll(st.dir) }

// sortOut spools the records that the log takes from a source. If the source is to go, its other lines become evidence.
func (st *staging) sortOut(ctx context.Context, index int) error {
	source := st.sources[index]
	aside, err := newDraft(filepath.Join(st.dir, "aside"))
	if err != nil {
		return err
	}
	defer aside.file.Close()
	_, err = source.eachLine(ctx, source.lines, func(line []byte) error {
		if source.torn(line) {
			return nil
		}
		found, whole := recordsIn(line)
		for i := range found {
			st.take(&found[i], index)
		}
		if !source.stays && !st.accountFor(source, line, found, whole) {
			aside.writeLine(bytes.TrimSuffix(line, []byte{'\n'}))
		}
		return nil
	})
	if err != nil || source.stays {
		return err
	}
	if aside.size > 0 {
		if err := st.keepAsEvidence(aside); err != nil {
			return err
		}
	}
	if source.broken { // a better tool may get more out of it
		return st.copyAsEvidence(source.Path)
	}
	return nil
}

// take spools a record if this is the copy that was chosen.
func (st *staging) take(l *record.Line, source int) {
	i, found := st.find(l.Seq)
	if !found || st.chosen[i].source != int32(source) || st.chosen[i].link != linkTo(l) {
		return
	}
	if _, done := st.spooled[l.Seq]; done || st.chosen[i].content != (l.Content != nil) {
		return
	}
	line := l.Head()
	if l.Content != nil && !st.struck.Has(l.Seq) {
		line = slices.Concat(l.Envelope, []byte{','}, l.Content, []byte{'}'})
	}
	st.spooled[l.Seq] = extent{st.spool.size, len(line)}
	st.spool.writeLine(line)
}

// accountFor notes what is wrong with a line, and reports whether the mended log has all that the line says.
func (st *staging) accountFor(source *source, line []byte, found []record.Line, whole bool) bool {
	t := &source.tally
	switch {
	case len(store.Unpad(line)) == 0:
		t.padded++
		return true
	case whole && st.holds(&found[0]):
		if padded(line) {
			t.padded++
		}
		t.records++
		return true
	case len(found) == 0:
		t.unsigned++
	case !whole && st.holds(&found[0]):
		t.altered++
	case whole && st.authentic(&found[0]):
		t.branch++
	default:
		t.forged++
	}
	return false
}

// writeDays writes the spooled records in order, in files that overlap none that stays.
func (st *staging) writeDays() error {
	if err := st.spool.Flush(); err != nil {
		return err
	}
	for rest := st.chosen; len(rest) > 0; {
		if st.inPlace(rest[0]) {
			rest = rest[1:]
			continue
		}
		n, err := st.writeDay(rest)
		if err != nil {
			return err
		}
		rest = rest[n:]
	}
	return nil
}

func (st *staging) inPlace(e entry) bool {
	source := st.sources[e.source]
	return source.role == listed && source.stays
}

// writeDay writes one file from the start of entries, and returns how many it holds.
func (st *staging) writeDay(entries []entry) (n int, err error) {
	staged := stagedDay{path: filepath.Join(st.dir, fmt.Sprintf("from-%d.jsonl", entries[0].seq))}
	out, err := newDraft(staged.path)
	if err != nil {
		return 0, err
	}
	defer out.file.Close()
	var line []byte
	for ; n < len(entries) && !st.inPlace(entries[n]); n++ {
		place, found := st.spooled[entries[n].seq]
		if !found {
			return 0, errChanged
		}
		line = slices.Grow(line[:0], place.size)[:place.size]
		if _, err := st.spool.file.ReadAt(line, place.at); err != nil {
			return 0, err
		}
		l, err := record.Split(line)
		if err != nil {
			return 0, err
		}
		day := string(l.TS[:len(time.DateOnly)])
		if n > 0 && day > staged.day {
			break
		}
		staged.day = cmp.Or(staged.day, day)
		out.writeLine(line)
	}
	st.days = append(st.days, staged)
	return n, out.finish()
}

// paths returns the files of the log as it is going to be, without the new evidence.
func (st *staging) paths() (paths []string) {
	for _, source := range st.sources {
		handovers := source.Path == filepath.Join(st.logs, store.HandoverName)
		if handovers || source.role == listed && source.stays && source.found > 0 {
			paths = append(paths, source.Path)
		}
	}
	for _, staged := range st.days {
		paths = append(paths, staged.path)
	}
	for _, f := range st.pinned {
		if st.restored[f.Name()] == "" {
			paths = append(paths, f.Path)
		}
	}
	return slices.AppendSeq(paths, maps.Values(st.restored))
}

// install moves the staged files into the log's folder, and only then
// removes those that they replace. It returns the paths of the new evidence.
func (st *staging) install() (evidence []string, err error) {
	for _, path := range st.evidence {
		evidence = append(evidence, filepath.Join(st.logs, filepath.Base(path)))
		if err := disk.Rename(path, evidence[len(evidence)-1]); err != nil {
			return nil, err
		}
	}
	if err := st.installPinned(); err != nil {
		return nil, err
	}
	for i := range st.days {
		if err := st.days[i].moveTo(store.DayPath(st.logs, st.days[i].day)); err != nil {
			return nil, err
		}
	}
	for _, source := range slices.Backward(st.sources) { // twins first
		if source.stays {
			continue
		}
		if err := disk.Remove(source.Path); err != nil {
			return nil, err
		}
	}
	// A day's plain name may have come free.
	for i, staged := range st.days {
		if free := store.DayPath(st.logs, staged.day); len(free) < len(staged.path) {
			if err := st.days[i].moveTo(free); err != nil {
				return nil, err
			}
		}
	}
	return evidence, nil
}

func (d *stagedDay) moveTo(path string) error {
	from := d.path
	d.path = path
	return disk.Rename(from, path)
}
