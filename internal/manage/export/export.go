// Package export writes a folder for an auditor: one unbroken range of
// envelopes, the content that a filter picks, the public keys, the head, and a report on them.
package export

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"audit-logger/internal/action"
	"audit-logger/internal/jq"
	"audit-logger/internal/log/disk"
	"audit-logger/internal/log/keys"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
	"audit-logger/internal/log/verify"
)

const keysName = "keys"

// Options say what an export holds besides its envelopes.
type Options struct {
	// Content picks the records that keep their content. It may be nil.
	Content *jq.Filter
	// Model reads the exported records for the report.
	Model *action.Model
	// Authorities, if set, are those against which the report checks time-stamps.
	Authorities *keys.Authorities
}

// Result is what an export holds.
type Result struct {
	// Report is the export's own check, as the auditor will make it.
	Report *verify.Report `json:"report"`
	// Trust lists the keys that the auditor must trust by name. The others follow from them.
	Trust []string `json:"trust"`
	// RangeEnd, if set, is the last record in the range. The export goes on to the repair that accepts a break in it.
	RangeEnd int64 `json:"range_end,omitempty"`
	// LaterDamage says what is wrong with the log after the range, if anything.
	LaterDamage string `json:"later_damage,omitempty"`
	// Failed counts the records on which the filter failed, whose content is withheld. Failure is the first error.
	Failed  int64  `json:"filter_failed"`
	Failure string `json:"filter_failure,omitempty"`

	check   verify.Options // what gave Report
	earlier *statement
}

// DamageError is the refusal to export what does not verify: withholding content could hide the damage.
type DamageError struct{ Report *verify.Report }

func (e *DamageError) Error() string {
	return "nothing was exported, because these days do not verify: " + e.Report.Summary()
}

// selection is the range of an export, and the records that keep their content.
type selection struct {
	first   int64
	last    verify.Head
	asked   int64 // the last record in the range, where the export goes on to a repair
	picked  verify.SeqSet
	failed  int64
	failure error
}

// Write exports the records within the bounds of check.Source to dir, which must be new or empty.
func Write(ctx context.Context, dir string, check verify.Options, o Options) (*Result, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if _, err := checkVacant(dir); err != nil {
		return nil, err
	}
	s, err := choose(ctx, check.Source, o.Content)
	if err != nil {
		return nil, err
	}
	s.last.Fresh = true
	check.Heads = []verify.Head{s.last}
	report, err := verify.Run(ctx, check)
	if err != nil {
		return nil, err
	}
	s.includeRepairs(report)
	if !report.SoundThrough(s.last.Seq) {
		return nil, &DamageError{report}
	}

	draft, err := newDraft(dir)
	if err != nil {
		return nil, err
	}
	result, err := fill(ctx, draft.files(), check.Source, s, report)
	if err == nil {
		err = result.writeGuides(ctx, draft.files(), o)
	}
	err = cmp.Or(err, ctx.Err())
	if err == nil {
		err = draft.publish()
	}
	return result, errors.Join(err, draft.close())
}

// includeRepairs lengthens the range until it holds the repair of each break in it, without which it would not verify.
func (s *selection) includeRepairs(report *verify.Report) {
	for again := true; again; {
		again = false
		for _, a := range report.Accepted {
			if a.Needed && a.Break.AfterSeq >= s.first && a.Break.NextSeq <= s.last.Seq && a.Seq > s.last.Seq {
				s.asked = cmp.Or(s.asked, s.last.Seq)
				s.last, again = verify.Head{Seq: a.Seq, Hash: a.Hash, Fresh: true}, true
			}
		}
	}
}

func choose(ctx context.Context, source store.Source, filter *jq.Filter) (*selection, error) {
	work := func(chunk *store.Chunk) *selection {
		s := &selection{}
		if chunk.File.Legacy() {
			return s
		}
		var last record.Line
		for _, line := range chunk.Lines() {
			l, err := record.Split(line)
			if err != nil {
				continue // the verifier reports it
			}
			s.first, last = cmp.Or(s.first, l.Seq), l
			if filter == nil || l.Content == nil {
				continue
			}
			if matched, err := filter.Match(ctx, line); matched {
				s.picked.Add(l.Seq)
			} else if err != nil {
				s.failed, s.failure = s.failed+1, cmp.Or(s.failure, err)
			}
		}
		s.last = verify.HeadOf(&last)
		return s
	}
	all := &selection{}
	err := store.Scan(ctx, source, work, func(_ *store.Chunk, s *selection) error {
		if s.first > 0 && (all.first == 0 || s.first < all.first) {
			all.first = s.first
		}
		if s.last.Seq > all.last.Seq {
			all.last = s.last
		}
		for seq := range s.picked.All() {
			all.picked.Add(seq)
		}
		all.failed, all.failure = all.failed+s.failed, cmp.Or(all.failure, s.failure)
		return nil
	})
	if err == nil && all.first == 0 {
		err = errors.New("there are no signed records to export in that range")
	}
	return all, err
}

func fill(ctx context.Context, dir string, source store.Source, s *selection, report *verify.Report) (*Result, error) {
	stored := store.Source{Dir: source.Dir, After: s.first - 1, Progress: source.Progress}
	if len(source.Paths) > 0 {
		for _, span := range report.Spans {
			stored.Paths = append(stored.Paths, span.Path)
		}
	}
	if err := copyRange(ctx, dir, stored, s, report); err != nil {
		return nil, err
	}
	result := &Result{Failed: s.failed, RangeEnd: s.asked}
	if !report.OK {
		result.LaterDamage = report.Summary()
	}
	if s.failure != nil {
		result.Failure = s.failure.Error()
	}
	roots, err := writeKeys(dir, s, report)
	if err != nil {
		return nil, err
	}
	for _, root := range roots {
		result.Trust = append(result.Trust, root.Fingerprint())
	}
	result.check = verify.Options{Keys: roots, Heads: []verify.Head{s.last}, Partial: true}
	result.check.Source.Paths = []string{dir}
	if result.Report, err = verify.Run(ctx, result.check); err != nil {
		return nil, err
	}
	if !result.Report.OK || result.Report.FirstSeq != s.first {
		return nil, errors.New("the log changed during the export: run it again")
	}
	result.earlier, err = findEarlier(ctx, source, result.Report, report)
	if err != nil || result.earlier == nil {
		return result, err
	}
	return result, result.earlier.write(dir)
}

// copyRange writes the range as daily files, and its last envelope as the head.
func copyRange(ctx context.Context, dir string, source store.Source, s *selection, report *verify.Report) error {
	var (
		file *os.File
		day  string
		out  = bufio.NewWriterSize(nil, 256<<10)
	)
	finish := func() error {
		if file == nil {
			return nil
		}
		f := file
		file = nil
		return errors.Join(out.Flush(), disk.Sync(f), f.Close())
	}
	err := store.Scan(ctx, source, func(*store.Chunk) bool { return true }, func(chunk *store.Chunk, _ bool) error {
		for _, line := range chunk.Lines() {
			l, err := record.Split(line)
			if err != nil || chunk.File.Legacy() {
				continue // the export's own check finds what is missing
			}
			if string(l.TS[:len(time.DateOnly)]) > day {
				day = string(l.TS[:len(time.DateOnly)])
				if err = finish(); err == nil {
					file, _, err = disk.Open(filepath.Join(dir, filepath.Base("audit-"+day+".jsonl")), os.O_WRONLY|os.O_EXCL)
				}
				if err != nil {
					return err
				}
				out.Reset(file)
			}
			// Content that an unfinished erase still has to remove goes no further.
			if !s.picked.Has(l.Seq) || report.Struck.Has(l.Seq) {
				line = l.Envelope
			} else {
				line = line[:len(line)-1]
			}
			_, _ = out.Write(line) // Flush reports an error
			_, _ = out.WriteString("}\n")
			if l.Seq >= s.last.Seq {
				return cmp.Or(disk.WriteFile(filepath.Join(dir, verify.HeadName), append(l.Head(), '\n')), store.ErrStop)
			}
		}
		return nil
	})
	return errors.Join(err, finish())
}

// writeKeys writes the keys that sign the range or lead to it, and returns those that no rotation vouches for.
func writeKeys(dir string, s *selection, report *verify.Report) (roots []keys.Public, err error) {
	var names []string
	var before []*record.Line
	vouched := map[string]bool{}
	for _, l := range report.Handovers {
		if l.Seq < s.first {
			before, names = append(before, l), append(names, string(l.Key))
		}
		vouched[store.KeyAfter(l)] = true
	}
	for _, signer := range report.Keys {
		if signer.LastSeq >= s.first && signer.FirstSeq <= s.last.Seq && !slices.Contains(names, signer.Fingerprint) {
			names = append(names, signer.Fingerprint)
		}
	}
	folder := keys.Dir{Path: filepath.Join(dir, keysName)}
	for _, name := range names {
		public := report.Trusted[name].Public
		if err := disk.WriteFile(folder.PublicPath(name), public.Encode()); err != nil {
			return nil, err
		}
		if !vouched[name] {
			roots = append(roots, public)
		}
	}
	return roots, verify.WriteHandovers(dir, before)
}
