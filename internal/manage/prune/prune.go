// Package prune deletes the oldest days, after a signed record that says where the log goes on.
package prune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"audit-logger/internal/log/disk"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
	"audit-logger/internal/log/verify"
	"audit-logger/internal/manage/amend"
	"audit-logger/internal/manage/ship"
	"audit-logger/internal/view/transcript"
)

// Plan is what a prune would do.
type Plan struct {
	// Files are the paths to delete, adopted ones first.
	Files []string `json:"files"`
	Bytes int64    `json:"bytes"`
	// Records counts the chain's, from the day From to the day To. LastSeq is the last of them.
	Records int64  `json:"records"`
	From    string `json:"from,omitempty"`
	To      string `json:"to,omitempty"`
	LastSeq int64  `json:"last_seq,omitempty"`
	// Damaged counts the files that go though a key in them took over without a hand-over.
	Damaged int64 `json:"damaged_files"`
	// Held says why older days stay.
	Held        string            `json:"held,omitempty"`
	Transcripts amend.Transcripts `json:"transcripts"`

	editor   *amend.Editor
	report   *verify.Report
	reason   string
	keepFrom string // the first day that stays
	last     verify.Span
	older    []*store.File
	pins     int // that remain
}

// HeldUnshipped says that old days stay because the endpoint does not have them.
const HeldUnshipped = "unshipped"

// Empty reports whether the log would stay as it is.
func (p *Plan) Empty() bool { return len(p.Files) == 0 }

// NewPlan finds the oldest whole days that ended by before, and whatever an earlier prune did not get to.
func NewPlan(ctx context.Context, editor *amend.Editor, before time.Time, reason string) (*Plan, error) {
	reason, err := amend.Reason(editor.Config, reason)
	if err != nil {
		return nil, err
	}
	report, err := editor.Check(ctx)
	if err != nil {
		return nil, err
	}
	shipped, shipping, err := ship.Shipped(editor.Paths, editor.Config)
	if err != nil {
		return nil, err
	}
	if !shipping {
		shipped = math.MaxInt64
	}
	p := &Plan{Files: []string{}, editor: editor, report: report, reason: reason}
	p.keepFrom = before.UTC().Format(time.DateOnly)
	days := p.planDays(shipped)
	if err := p.planPinned(ctx, shipped); err != nil {
		return nil, err
	}
	p.Files = append(p.Files, days...)
	for _, path := range p.Files {
		if info, err := os.Stat(path); err == nil {
			p.Bytes += info.Size()
		}
	}
	return p, nil
}

func (p *Plan) planDays(shipped int64) (paths []string) {
	for _, span := range redate(p.report.Spans, p.editor.Writer.Now()) {
		givenUp := span.LastSeq <= p.report.Pruned
		if span.FirstSeq == 0 || span.Day >= p.keepFrom && !givenUp {
			break
		}
		if span.LastSeq > shipped && !givenUp {
			p.Held = HeldUnshipped
			break
		}
		paths = append(paths, span.Path)
		p.From, p.To = min(cmp.Or(p.From, span.Day), span.Day), max(p.To, span.Day)
		p.last, p.LastSeq = span, span.LastSeq
		p.Records += span.Records
	}
	return paths
}

// planPinned gives up an adopted file when all its lines are old enough, and at the latest with
// its pin. Evidence goes with its pin, so it stays for as long as the repair that made it.
func (p *Plan) planPinned(ctx context.Context, shipped int64) error {
	folder, err := store.ReadFolder(p.editor.Paths.Logs())
	if err != nil {
		return err
	}
	for _, f := range slices.Concat(folder.Files, folder.Evidence) {
		pin := p.report.Pins[f.Name()]
		if pin == nil {
			continue
		}
		goes := pin.Released || pin.Seq <= p.LastSeq
		if !goes && f.Legacy() && pin.Seq <= shipped {
			if goes, err = endsBefore(ctx, f, p.keepFrom); err != nil {
				return err
			}
		}
		if goes {
			p.older, p.Files = append(p.older, f), append(p.Files, f.Path)
		} else {
			p.pins++
		}
	}
	return nil
}

// endsBefore reports whether every line of a file is known to be from before a day.
func endsBefore(ctx context.Context, f *store.File, day string) (bool, error) {
	old := true
	source := store.Source{Paths: []string{f.Path}, Damaged: func(store.Place, error) { old = false }}
	err := source.Records(ctx, func(r *record.Record) error {
		if t := r.Time(); t.IsZero() || t.UTC().Format(time.DateOnly) >= day {
			old = false
			return store.ErrStop
		}
		return nil
	})
	return old, err
}

// Apply states the prune in the log, and then deletes the files, oldest first.
func (p *Plan) Apply(ctx context.Context) (err error) {
	editor := p.editor
	if err := editor.RemoveDrafts(); err != nil {
		return err
	}
	if !p.Empty() {
		err := p.stateAndRemove(ctx)
		if disk.IsFull(err) {
			err = p.removeAndState(ctx)
		}
		if err != nil {
			return err
		}
	}
	// An earlier run may have died just before this step.
	removal, err := transcript.Prune(editor.Paths, p.report.Log, max(p.LastSeq, p.report.Pruned))
	p.Transcripts = amend.Transcripts(removal)
	return err
}

func (p *Plan) stateAndRemove(ctx context.Context) error {
	if err := p.keepHandovers(); err != nil {
		return err
	}
	if err := p.editor.Announce(p.report, p.records()); err != nil {
		return err
	}
	return p.remove(ctx)
}

// removeAndState is for a disk with no room for the record. It holds the writers' lock throughout,
// so that they cannot take the space. A crash in between leaves a log that needs a repair.
func (p *Plan) removeAndState(ctx context.Context) error {
	removed := false
	err := p.editor.Update(p.report, func(tx *store.Tx) error {
		if filepath.Base(p.last.Path) == store.CurrentName {
			if err := tx.Rotate(); err != nil {
				return err
			}
		}
		removed = true
		removeErr := p.remove(context.WithoutCancel(ctx))
		if err := amend.AppendAll(tx, p.records()); err != nil {
			return err
		}
		return errors.Join(tx.Commit(), p.keepHandovers(), removeErr)
	})
	if err != nil && removed {
		return fmt.Errorf("the disk is full, so the days were deleted first, and then: %w: "+
			"free some space, and run `audit-logger repair`", err)
	}
	return err
}

// keepHandovers sees that whoever holds only the first key is still led to the one in force.
func (p *Plan) keepHandovers() error {
	return verify.WriteHandovers(p.editor.Paths.Logs(), p.report.Handovers)
}

func (p *Plan) records() (records []*record.Envelope) {
	for _, f := range p.older {
		if pin := p.report.Pins[f.Name()]; !pin.Released {
			r := &record.Envelope{Event: record.Prune, Action: verify.OfFile, Reason: p.reason}
			r.Add("file", f.Name())
			r.Add("hash", pin.Hashes[len(pin.Hashes)-1])
			records = append(records, r)
		}
	}
	if p.LastSeq > p.report.Pruned {
		r := &record.Envelope{Event: record.Prune, Action: verify.OfDays, Reason: p.reason}
		r.Add("last_seq", p.LastSeq)
		r.Add("last_hash", p.last.LastHash)
		r.Add("last_day", p.To)
		r.Add("next_key", p.last.NextKey)
		r.Add("pins", p.pins)
		if n := p.Damaged + p.report.PrunedDamaged; n > 0 {
			r.Add("damaged_files", n)
		}
		records = append(records, r)
	}
	return records
}

// remove deletes the plan's files. Days are found by their records, because a rotation may have renamed them.
func (p *Plan) remove(ctx context.Context) error {
	days, err := p.editor.ChainFiles()
	if err != nil {
		return err
	}
	var doomed []string
	for _, f := range p.older {
		doomed = append(doomed, f.Path)
	}
	for _, f := range days {
		if f.First <= p.LastSeq && !f.Current() {
			doomed = append(doomed, f.Path)
		}
	}
	for _, file := range doomed {
		// A twin may be half written, and must not be left to stand for the file.
		for _, path := range []string{file + ".gz", file} {
			if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
				continue
			}
			if err := errors.Join(disk.Remove(path), ctx.Err()); err != nil {
				return err
			}
		}
	}
	return nil
}
