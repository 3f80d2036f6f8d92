// Package prune deletes the oldest days, after a signed record that says where the log goes on.
package prune

import (
	"cmp"
	"context"
	"errors"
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
	// Damaged counts the files that go, or are gone, though they do not verify.
	Damaged int64 `json:"damaged_files"`
	// Held says why older days stay: "unshipped" or "damaged".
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

// Why old days are held back.
const (
	HeldUnshipped = "unshipped"
	HeldDamaged   = "damaged"
)

// Empty reports whether the log would stay as it is.
func (p *Plan) Empty() bool { return len(p.Files) == 0 }

// NewPlan finds the oldest whole days that ended by before, and whatever an earlier prune did not get to.
func NewPlan(ctx context.Context, editor *amend.Editor, before time.Time, reason string) (*Plan, error) {
	reason, err := editor.Reason(reason)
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
	keepFrom := before.UTC().Format(time.DateOnly)
	p.keepFrom = keepFrom
	days := p.planDays(keepFrom, shipped)
	if err := p.planOlder(ctx, keepFrom, shipped); err != nil {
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

// planDays ends on a sound day, since only that can say where the log goes on, and how old the damage before it is.
func (p *Plan) planDays(keepFrom string, shipped int64) (paths []string) {
	var damaged []verify.Span
	for _, span := range redate(p.report.Spans, p.editor.Writer.Now()) {
		givenUp := span.LastSeq <= p.report.Pruned
		switch {
		case span.Day >= keepFrom && !givenUp || span.FirstSeq == 0 && !span.Damaged:
			return paths
		case span.Damaged && p.editor.AdmitDamage:
			p.Held, damaged = HeldDamaged, append(damaged, span)
			continue
		case span.Damaged || p.pinsDamage(span) && !p.editor.AdmitDamage:
			p.Held = HeldDamaged
			return paths
		case span.LastSeq > shipped && !givenUp:
			p.Held = HeldUnshipped
			return paths
		}
		for _, s := range append(damaged, span) {
			paths, p.From = append(paths, s.Path), min(cmp.Or(p.From, span.Day), cmp.Or(s.Day, span.Day))
		}
		p.Held, p.Damaged, damaged = "", p.Damaged+int64(len(damaged)), nil
		p.last, p.LastSeq, p.To = span, span.LastSeq, max(p.To, span.Day)
		p.Records = max(span.LastSeq-p.report.FirstSeq+1, 0)
	}
	return paths
}

// pinsDamage reports whether the span holds the pin that shows an adopted file to be changed or gone.
func (p *Plan) pinsDamage(span verify.Span) bool {
	for _, pin := range p.report.Pins {
		if pin.Damaged && pin.Seq <= span.LastSeq {
			return true
		}
	}
	return false
}

// planOlder gives up an adopted file when all its lines are old enough, and at the latest with its pin.
func (p *Plan) planOlder(ctx context.Context, keepFrom string, shipped int64) error {
	files, err := p.editor.AdoptedFiles()
	if err != nil {
		return err
	}
	for _, pin := range p.report.Pins {
		if pin.Damaged && pin.Seq <= p.LastSeq {
			p.Damaged++
		}
	}
	for _, f := range files {
		pin := p.report.Pins[f.Name()]
		if pin == nil {
			continue
		}
		goes := pin.Released && !pin.Damaged || pin.Seq <= p.LastSeq
		if !goes && !pin.Damaged && pin.Seq <= shipped {
			if goes, err = endsBefore(ctx, f, keepFrom); err != nil {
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
		// Whoever holds only the first key must still be led to the one in force.
		if err := verify.WriteHandovers(editor.Paths.Logs(), p.report.Handovers); err != nil {
			return err
		}
		if err := editor.Announce(p.report, p.records()); err != nil {
			return err
		}
		if err := p.remove(ctx); err != nil {
			return err
		}
	}
	// An earlier run may have died just before this step.
	removal, err := transcript.Prune(editor.Paths, p.report.Log, max(p.LastSeq, p.report.Pruned))
	p.Transcripts = amend.Transcripts(removal)
	return err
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

// remove deletes the plan's files. The one that was current has been rotated since, and is found by its records.
func (p *Plan) remove(ctx context.Context) error {
	days, err := p.editor.ChainFiles()
	if err != nil {
		return err
	}
	doomed := slices.DeleteFunc(slices.Clone(p.Files), func(path string) bool { return filepath.Base(path) == store.CurrentName })
	for _, f := range days {
		if f.First == p.last.FirstSeq && f.Last == p.LastSeq {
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
