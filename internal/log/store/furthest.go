package store

import (
	"bytes"
	"cmp"
	"slices"

	"audit-logger/internal/log/disk"
	"audit-logger/internal/log/record"
)

// rival is a file that may go further than the end that the writer found: the
// current file was renamed or copied, or an older one was restored in its place.
type rival struct {
	*File
	last *record.Line // authentic
}

// findRivals opens no file in a folder that only writers have touched, unless the clock was set back.
func (tx *Tx) findRivals(end *ending, head *record.Line) (rivals []rival) {
	if g := tx.w.glance(); g.tidy && g.lastDay < tx.day {
		return nil
	}
	folder, _ := ReadFolder(tx.w.Home.Logs()) // what cannot be read must not stop recording
	suspects := folder.Strays
	for _, f := range folder.Files {
		// Without a current file, readEnding has already found the one that starts last.
		if day := f.Day(); end.first > 0 && (day == "" || day >= tx.day) && !f.Current() && !f.Legacy() {
			suspects = append(suspects, f)
		}
	}
	for _, f := range suspects {
		if !f.holdsRecords() || f.First < end.first {
			continue
		}
		last, _ := Source{Paths: []string{f.Path}}.Last()
		if last == nil {
			continue
		}
		if _, valid, _ := tx.w.check(last); valid && bytes.Equal(last.Log, cmp.Or(head, end.last).Log) {
			rivals = append(rivals, rival{f, last})
		}
	}
	return rivals
}

// furthest returns the record to go on from: the latest that is known to have been signed, so
// that no "seq" is signed twice. Cut says that some of the log is no longer in its folder.
func (tx *Tx) furthest(end *ending, head *record.Line) (base *record.Line, cut bool) {
	base = end.last
	if head != nil && (base == nil || !bytes.Equal(head.Log, base.Log) || head.Seq >= base.Seq) {
		base = head
	}
	if base == nil {
		return nil, false
	}
	witnesses := append(tx.w.handovers(), tx.w.wrote)
	for _, r := range end.rivals {
		witnesses = append(witnesses, r.last)
	}
	if len(end.rivals) > 0 {
		witnesses = append(witnesses, tx.w.Home.Heads()...)
	}
	for _, l := range witnesses {
		if l == nil || l.Seq <= base.Seq || !bytes.Equal(l.Log, base.Log) {
			continue
		}
		if _, valid, _ := tx.w.check(l); valid {
			base = l
		}
	}
	if end.last != nil && bytes.Equal(end.last.Envelope, base.Envelope) {
		return base, false
	}
	// A day is closed only for a later record, so one that ends the log shows that its successor is gone.
	return base, !slices.ContainsFunc(end.rivals, func(r rival) bool {
		return r.Day() == "" && bytes.Equal(r.last.Envelope, base.Envelope)
	})
}

// dropCopiedDay empties the current file if a closed day holds the same bytes, as after a crash in closeByCopy.
func (tx *Tx) dropCopiedDay(end *ending) (dropped bool, err error) {
	for _, r := range end.rivals {
		if r.Day() == "" || end.last == nil || !bytes.Equal(r.last.Envelope, end.last.Envelope) {
			continue
		}
		closed, _, closedErr := r.Hash()
		current, _, currentErr := (&File{Path: tx.w.current}).Hash()
		if closedErr == nil && currentErr == nil && closed == current {
			return true, disk.Truncate(tx.w.current, 0)
		}
	}
	return false, nil
}
