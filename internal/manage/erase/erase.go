// Package erase removes the content of chosen records, after a signed record that names them.
package erase

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"audit-logger/internal/jq"
	"audit-logger/internal/log/memory"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
	"audit-logger/internal/log/verify"
	"audit-logger/internal/manage/amend"
	"audit-logger/internal/plain"
	"audit-logger/internal/view/transcript"
)

// Plan is what an erase would do. It shows envelopes only, never the content that is to go.
type Plan struct {
	// Records lose their content. The first few are in Sample.
	Records int64              `json:"records"`
	Sample  []*record.Envelope `json:"-"`
	// Torn are further records, which quote a torn line. No filter can read those, and they may hold the same text.
	Torn int64 `json:"torn_lines"`
	// OlderLines, in adopted files, are reduced to when, what and who.
	OlderLines int64 `json:"older_lines"`
	// EvidenceLines, which a repair set aside, lose their content.
	EvidenceLines int64 `json:"evidence_lines"`
	// Unreadable lines in that evidence are no JSON, and did not match as text.
	Unreadable int64 `json:"unreadable_evidence_lines"`
	// Unfinished records were named by an earlier erase that did not get to them.
	Unfinished int64 `json:"unfinished"`
	// Bare records match by their envelopes, which stay.
	Bare int64 `json:"matching_envelopes"`
	// Strays are files beside the log's that look like copies, and are not searched.
	Strays []string `json:"other_files,omitempty"`
	// Damaged records matched, but changed before they were checked. They are left as they are.
	Damaged int64 `json:"damaged"`
	// Partners are the calls or results that go with erased ones, and do not match. They often repeat the same params.
	Partners int64 `json:"partners"`
	// Failed counts the records on which the filter failed, and Failure is the first error.
	Failed      int64             `json:"filter_failed"`
	Failure     string            `json:"filter_failure,omitempty"`
	Transcripts amend.Transcripts `json:"transcripts"`

	editor   *amend.Editor
	report   *verify.Report
	choice   *choice
	evidence []evidence
	locked   bool // some content could not be read
	reason   string
	seen     int64         // the last line before the search began, which may have been torn
	fresh    verify.SeqSet // to be named in erase records
}

// Empty reports whether the log would stay as it is.
func (p *Plan) Empty() bool { return p.total() == 0 }

func (p *Plan) total() int64 {
	return p.Records + p.Torn + p.OlderLines + p.EvidenceLines + p.Unfinished
}

// NewPlan finds the records that filter picks within the bounds of source, which may have identities.
func NewPlan(
	ctx context.Context, editor *amend.Editor, source store.Source, filter *jq.Filter, reason string,
) (*Plan, error) {
	reason, err := amend.Reason(editor.Config, reason)
	if err != nil {
		return nil, err
	}
	if reason == "" {
		return nil, errors.New("an erase needs a reason, which stays in the log")
	}
	if picks(ctx, filter, reason) && !picks(ctx, filter, "") {
		return nil, errors.New("the filter matches the reason, which stays in the log for ever: " +
			"word it without the text that is to go")
	}
	source.Dir, source.Paths = editor.Paths.Logs(), nil
	var seen int64
	if last, _ := (store.Source{Dir: source.Dir}).Last(); last != nil { // the check reports damage
		seen = last.Seq
	}
	c, err := choose(ctx, source, filter)
	if err != nil {
		return nil, err
	}
	// The check comes second, so that it covers all that was chosen.
	report, err := editor.Check(ctx)
	if err != nil {
		return nil, err
	}
	p := &Plan{editor: editor, report: report, choice: c, reason: reason, seen: seen, Sample: c.sample,
		Bare: c.bare, Strays: report.Strays, Failed: c.failed, Unfinished: report.Lingering.Len()}
	if c.failure != nil {
		p.Failure = c.failure.Error()
	}
	for seq := range c.picked.All() {
		if !report.Intact.Has(seq) {
			p.Damaged++
		} else if !report.Struck.Has(seq) {
			p.fresh.Add(seq)
			p.Records++
		}
	}
	for seq := range c.partners.All() {
		if report.Intact.Has(seq) && !report.Struck.Has(seq) {
			p.Partners++
		}
	}
	for name, lines := range c.older {
		if report.Pins[name] == nil {
			p.Damaged += lines.Len()
			delete(c.older, name)
		} else {
			p.OlderLines += lines.Len()
		}
	}
	if err := p.searchEvidence(ctx, source, filter); err != nil {
		return nil, err
	}
	p.locked = source.Locked != nil && source.Locked.Load()
	if c.tail {
		p.Torn++
	}
	for seq := range c.torn.All() {
		if p.Records > 0 && report.Intact.Has(seq) && !report.Struck.Has(seq) {
			p.fresh.Add(seq)
			p.Torn++
		}
	}
	return p, nil
}

func picks(ctx context.Context, filter *jq.Filter, reason string) bool {
	matched, _ := filter.MatchValue(ctx, map[string]any{"reason": reason}) // an error is no match
	return matched
}

// Apply states the erasure in the log, and then carries it out.
func (p *Plan) Apply(ctx context.Context) (err error) {
	editor := p.editor
	if err := editor.RemoveDrafts(); err != nil {
		return err
	}
	if p.Records+p.Torn > 0 {
		if err := editor.Update(p.report, p.addLateTorn); err != nil {
			return err
		}
	}
	older, err := editor.AdoptedFiles()
	if err != nil {
		return err
	}
	older = slices.DeleteFunc(older, func(f *store.File) bool { return p.choice.older[f.Name()] == nil })
	records, err := p.records(ctx, older)
	if err != nil {
		return err
	}
	if err := editor.Announce(p.report, records); err != nil {
		return err
	}
	if err := p.stripChain(ctx); err != nil {
		return err
	}
	for _, f := range older {
		if err := editor.Rewrite(ctx, f, p.reducer(f)); err != nil {
			return err
		}
	}
	if err := p.eraseEvidence(ctx); err != nil {
		return err
	}
	if err := memory.ForgetNotes(editor.Paths.Home); err != nil {
		return err
	}
	// Those of earlier erases too, in case one of them died just before this step.
	removal, err := transcript.Erase(editor.Paths, p.report.Log, p.named)
	p.Transcripts = amend.Transcripts(removal)
	return err
}

// named reports whether this erase or an earlier one names a record.
func (p *Plan) named(seq int64) bool { return p.fresh.Has(seq) || p.report.Struck.Has(seq) }

// addLateTorn takes in a torn line that was recovered after the plan was made, perhaps just now.
func (p *Plan) addLateTorn(tx *store.Tx) error {
	if p.choice.tail {
		p.Torn-- // it is one of those below
	}
	for recent := range tx.Recent(record.Recovery) {
		torn := recent.Event == record.Recovery && recent.Action == store.Torn
		if torn && recent.Seq >= p.seen && !p.named(recent.Seq) {
			p.fresh.Add(recent.Seq)
			p.Torn++
		}
	}
	return nil
}

func (p *Plan) records(ctx context.Context, older []*store.File) (records []*record.Envelope, err error) {
	for list, count := range p.fresh.Lists() {
		r := &record.Envelope{Event: record.Erase, Action: verify.OfContent, Reason: p.reason}
		r.Add("count", count)
		r.Add("records", list)
		records = append(records, r)
	}
	for _, f := range older {
		hash, err := p.hashAfter(ctx, f)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", f.Path, err)
		}
		records = append(records, p.repin(f, p.choice.older[f.Name()].Len(), hash))
	}
	return records, nil
}

// repin returns the record that gives an unsigned file a new hash, for the erasure of count lines.
func (p *Plan) repin(f *store.File, count int64, hash string) *record.Envelope {
	r := &record.Envelope{Event: record.Erase, Action: verify.OfFile, Reason: p.reason}
	r.Add("count", count)
	r.Add("file", f.Name())
	r.Add("hash", hash)
	return r
}

// checkUnchanged keeps a new pin from covering up a change that came after the check.
func (p *Plan) checkUnchanged(f *store.File) error {
	now, _, err := f.Hash()
	if pin := p.report.Pins[f.Name()]; err != nil || pin == nil || !slices.Contains(pin.Hashes, now) {
		return errors.Join(err, errors.New("the file changed after it was checked"))
	}
	return nil
}

// hashAfter returns what an adopted file's pin must become.
func (p *Plan) hashAfter(ctx context.Context, f *store.File) (string, error) {
	if err := p.checkUnchanged(f); err != nil {
		return "", err
	}
	r, err := f.Open()
	if err != nil {
		return "", err
	}
	defer r.Close()
	sum := sha256.New()
	_, err = amend.EditLines(ctx, sum, r, true, p.reducer(f))
	return hex.EncodeToString(sum.Sum(nil)), err
}

func (p *Plan) reducer(f *store.File) amend.Edit {
	lines := p.choice.older[f.Name()]
	return func(number int64, line []byte) []byte {
		if !lines.Has(number) {
			return line
		}
		return append(reduce(bytes.TrimPrefix(line, []byte("\ufeff"))), '\n')
	}
}

// stripChain removes the content of every record that an erase names. A
// rotation can move records meanwhile, so it looks again until it has met them all.
func (p *Plan) stripChain(ctx context.Context) error {
	var left verify.SeqSet
	for seq := range p.report.Lingering.All() {
		left.Add(seq)
	}
	for seq := range p.fresh.All() {
		left.Add(seq)
	}
	for range 3 {
		files, err := p.editor.ChainFiles()
		if err != nil {
			return err
		}
		var done verify.SeqSet
		for _, f := range files {
			if !left.Any(f.First, f.Last) {
				continue
			}
			var met verify.SeqSet
			err := p.editor.Rewrite(ctx, f.File, stripper(&left, &met))
			if errors.Is(err, amend.ErrMoved) || errors.Is(err, fs.ErrNotExist) {
				continue
			} else if err != nil {
				return err
			}
			for seq := range met.All() {
				done.Add(seq)
			}
		}
		var rest verify.SeqSet
		for seq := range left.All() {
			if !done.Has(seq) {
				rest.Add(seq)
			}
		}
		left = rest
		if left.Len() == 0 {
			return nil
		}
	}
	return fmt.Errorf("the content of %s is still there, because the log changed during the erase: "+
		"run `audit-logger verify`, then erase again", plain.Count(left.Len(), "record"))
}

// stripper removes content only where it is as signed: removing altered content would hide that it was altered.
func stripper(wanted, met *verify.SeqSet) amend.Edit {
	return func(_ int64, line []byte) []byte {
		if seq, _ := record.Peek(line); !wanted.Has(seq) {
			return line
		}
		l, err := record.Split(bytes.TrimSuffix(line, []byte{'\n'}))
		if err != nil || !l.ContentMatches() {
			return line
		}
		met.Add(l.Seq)
		return append(l.Head(), '\n')
	}
}
