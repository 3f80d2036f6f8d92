// Package repair brings a damaged log back to one that verifies, and hides nothing in doing so.
//
// It reads every file that may hold records (source.go), chooses one authentic record for each
// "seq" (choose.go), and writes the files that must change in a hidden folder (stage.go). The
// verifier says what that log would still lack, and the owner signs for it. Lines that are taken
// out are kept as evidence. Files are added before any is removed, so after a crash it can run again.
package repair

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
	"audit-logger/internal/log/verify"
	"audit-logger/internal/manage/amend"
)

// Plan is what a repair would do.
type Plan struct {
	// Findings say what happened to each file.
	Findings []Finding `json:"findings"`
	// PutBack counts the records that readers cannot see now, or only without their content.
	PutBack int64 `json:"put_back"`
	// SetAside counts the lines that leave the log and are kept as evidence.
	SetAside int64 `json:"set_aside"`
	// Accept is what cannot be mended, in words.
	Accept []string `json:"accept"`
	// Evidence lists the files that Apply has made.
	Evidence []string `json:"evidence,omitempty"`

	editor    *amend.Editor
	report    *verify.Report // before the repair
	after     *verify.Report
	reason    string
	elsewhere []string
	log       string
	last      *record.Line // the latest record that is known to have been signed
	agreed    verify.Unaccounted
	firstBack int64 // the lowest "seq" that is put back
	rewrites  bool
}

// Finding is one thing that happened to a file. Its strings may hold hostile text.
type Finding struct {
	File string `json:"file"`
	What string `json:"what"`
}

// Empty reports whether the log would stay as it is.
func (p *Plan) Empty() bool { return p.report.OK && !p.rewrites }

// NewPlan works out how to repair the log. Elsewhere are further files and folders to take records from.
func NewPlan(ctx context.Context, editor *amend.Editor, elsewhere []string, reason string) (*Plan, error) {
	reason, err := amend.Reason(editor.Config, reason)
	if err != nil {
		return nil, err
	}
	if reason == "" {
		return nil, errors.New("a repair needs a reason, which stays in the log")
	}
	heads := editor.Paths.Heads() // before the files, so that no head is ahead of them by a later write
	report, err := editor.Verify(ctx)
	if err != nil {
		return nil, err
	}
	p := &Plan{editor: editor, report: report, reason: reason, elsewhere: elsewhere}
	s, err := p.survey(ctx, nil)
	if err != nil {
		return nil, err
	}
	if p.last, err = s.furthest(heads); err != nil {
		return nil, err
	}
	p.log = string(p.last.Log)
	if err := p.checkKeys(s); err != nil {
		return nil, err
	}
	staged, err := p.stage(ctx, s, linkTo(p.last))
	if err != nil {
		return nil, err
	}
	defer staged.discard()
	p.describe(s, staged)
	return p, p.foresee(ctx, s, staged)
}

// Refusal says why a log cannot be repaired as things stand.
type Refusal struct{ why string }

func (r *Refusal) Error() string { return "nothing was changed: " + r.why }

// checkKeys refuses a log whose keys are in doubt. Whoever replaced the key could sign any repair with the new one.
func (p *Plan) checkKeys(s *survey) error {
	for _, problem := range p.report.Problems {
		if problem.Kind == verify.Key && filepath.Ext(problem.File) == ".pub" {
			return &Refusal{problem.String()}
		}
	}
	if key := s.unknownFirstKey(p.log); key != "" {
		return &Refusal{fmt.Sprintf("the log starts with records by key %s, which is not trusted: "+
			"name its public key and this machine's with --key, or move that file away", key)}
	}
	if key := store.KeyAfter(p.last); !p.editor.Writer.Keys.HasPrivate(key) {
		return &Refusal{fmt.Sprintf("only key %s can sign for this log, and its private half is not in %s",
			key, p.editor.Paths.Keys())}
	}
	return nil
}

// foresee verifies the log as it is going to be, to learn what has to be accepted.
func (p *Plan) foresee(ctx context.Context, s *survey, staged *staging) error {
	end := p.report.Pruned
	if len(s.chosen) > 0 {
		source := store.Source{Paths: staged.paths(), Progress: p.editor.Progress}
		future, err := verify.Run(ctx, verify.Options{State: p.editor.Paths.Home, Keys: p.editor.Keys, Source: source})
		if err != nil {
			return err
		}
		for _, problem := range future.Problems {
			if !acceptable(problem.Kind) {
				return &Refusal{"no repair can answer for this: " + problem.Message}
			}
		}
		p.agreed, end = future.Unaccounted, future.LastSeq
	}
	if end < p.last.Seq || end == p.last.Seq && !s.holds(p.last) {
		p.agreed.Breaks = append(p.agreed.Breaks, verify.Break{AfterSeq: end, NextSeq: p.last.Seq + 1})
	}
	p.Accept = []string{}
	for _, e := range p.agreed.Records("") {
		p.Accept = append(p.Accept, verify.DescribeRepair(e))
	}
	return nil
}

func acceptable(kind verify.Kind) bool {
	switch kind {
	case verify.Sequence, verify.Link, verify.Start, verify.Content, verify.Pin:
		return true
	}
	return false
}

// Apply mends the files, signs for what is still missing, and checks the result.
func (p *Plan) Apply(ctx context.Context) error {
	if err := p.editor.RemoveDrafts(); err != nil || p.Empty() {
		return err
	}
	start, err := p.begin()
	if err != nil {
		return err
	}
	s, err := p.survey(ctx, &start)
	if err != nil {
		return err
	}
	staged, err := p.stage(ctx, s, start.previous)
	if err != nil {
		return err
	}
	defer staged.discard()
	if p.Evidence, err = staged.install(); err != nil {
		return err
	}
	return p.sign(ctx)
}

// beginning is the first record of a repair. All before it is in closed files.
type beginning struct {
	link
	previous link
}

// opens reports whether a file is the one that the repair began, under whatever name it has by now.
func (b *beginning) opens(f *store.File) bool {
	if f.First != b.seq {
		return false
	}
	first := f.FirstLine()
	return first != nil && linkTo(first) == b.link
}

// begin closes the current file and starts another, so that the files can be mended while writers go on.
func (p *Plan) begin() (start beginning, err error) {
	if err := p.editor.Paths.AdvanceHead(p.last); err != nil {
		return start, err
	}
	err = p.editor.Writer.Update(func(tx *store.Tx) error {
		if tx.Log() != p.log {
			return errChanged
		}
		if err := tx.Rotate(); err != nil {
			return err
		}
		start.previous = link{tx.Seq(), shorten(tx.Hash())}
		e := &record.Envelope{Event: record.Repair, Action: verify.Mended, Reason: p.reason}
		e.Add("put_back", p.PutBack)
		e.Add("set_aside", p.SetAside)
		err := tx.Append(e, nil)
		start.link = link{tx.Seq(), shorten(tx.Hash())}
		return err
	})
	return start, err
}

var errChanged = errors.New("the log changed during the repair, and nothing new was accepted: run it again")

// sign states what the mended log lacks, if that is what the owner agreed to.
func (p *Plan) sign(ctx context.Context) error {
	mended, err := p.editor.Verify(ctx)
	if err != nil {
		return err
	}
	if !p.covers(&mended.Unaccounted) {
		return errChanged
	}
	p.after = mended
	if !mended.OK {
		if err := p.editor.Announce(mended, mended.Unaccounted.Records(p.reason)); err != nil {
			return err
		}
		if p.after, err = p.editor.Verify(ctx); err != nil {
			return err
		}
	}
	if !p.after.OK {
		return fmt.Errorf("the log was mended, but still does not verify: %s", p.after.Summary())
	}
	return nil
}

// covers reports whether all of the damage was in the plan, or is evidence that this repair made.
func (p *Plan) covers(damage *verify.Unaccounted) bool {
	agreed := map[[2]int64]bool{}
	for _, b := range p.agreed.Breaks {
		agreed[[2]int64{b.AfterSeq, b.NextSeq}] = true
	}
	for _, b := range damage.Breaks {
		if !agreed[[2]int64{b.AfterSeq, b.NextSeq}] {
			return false
		}
	}
	for seq := range damage.Content.All() {
		if !p.agreed.Content.Has(seq) {
			return false
		}
	}
	for _, f := range damage.Files {
		made := slices.Contains(p.Evidence, filepath.Join(p.editor.Paths.Logs(), f.File))
		if !made && !slices.Contains(p.agreed.Files, f) {
			return false
		}
	}
	return true
}
