package keep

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
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
	"audit-logger/internal/log/verify"
	"audit-logger/internal/plain"
	"audit-logger/internal/view/transcript"
)

// Erasure is what an erase would do. It shows envelopes only, never the content that is to go.
type Erasure struct {
	// Records lose their content. The first few are in Sample.
	Records int64              `json:"records"`
	Sample  []*record.Envelope `json:"-"`
	// Torn are further records, which quote a torn line. No filter can read those, and they may hold the same text.
	Torn int64 `json:"torn_lines"`
	// OlderLines, in adopted files, are reduced to when, what and who.
	OlderLines int64 `json:"older_lines"`
	// Unfinished records were named by an earlier erase that did not get to them.
	Unfinished int64 `json:"unfinished"`
	// Bare records match by their envelopes, which stay.
	Bare int64 `json:"matching_envelopes"`
	// Strays are files beside the log's that look like copies, and are not searched.
	Strays []string `json:"other_files,omitempty"`
	// Damaged records match, but are left as they are.
	Damaged int64 `json:"damaged"`
	// Partners are the calls or results that go with erased ones, and do not match. They often repeat the same params.
	Partners int64 `json:"partners"`
	// Failed counts the records on which the filter failed, and Failure is the first error.
	Failed      int64       `json:"filter_failed"`
	Failure     string      `json:"filter_failure,omitempty"`
	Transcripts Transcripts `json:"transcripts"`

	keeper *Keeper
	report *verify.Report
	choice *choice
	reason string
	seen   int64         // the last line before the search began, which may have been torn
	fresh  verify.SeqSet // to be named in erase records
}

// Empty reports whether the log would stay as it is.
func (e *Erasure) Empty() bool { return e.Records+e.Torn+e.OlderLines+e.Unfinished == 0 }

// PlanErase finds the records that filter picks within the bounds of source, which may have identities.
func (k *Keeper) PlanErase(ctx context.Context, source store.Source, filter *jq.Filter, reason string) (*Erasure, error) {
	reason, err := k.reason(reason)
	if err != nil {
		return nil, err
	}
	if reason == "" {
		return nil, errors.New("an erase needs a reason, which stays in the log")
	}
	if picks(ctx, filter, reason) && !picks(ctx, filter, "") {
		return nil, errors.New("the filter matches the reason, which stays in the log for ever: word it without the text that is to go")
	}
	source.Dir, source.Paths = k.paths.Logs(), nil
	var seen int64
	if last, _ := (store.Source{Dir: source.Dir}).Last(); last != nil { // the check reports damage
		seen = last.Seq
	}
	c, err := choose(ctx, source, filter)
	if err != nil {
		return nil, err
	}
	// The check comes second, so that it covers all that was chosen.
	report, err := k.check(ctx)
	if err != nil {
		return nil, err
	}
	e := &Erasure{keeper: k, report: report, choice: c, reason: reason, seen: seen, Sample: c.sample,
		Bare: c.bare, Strays: report.Strays, Failed: c.failed, Unfinished: report.Lingering.Len()}
	if c.failure != nil {
		e.Failure = c.failure.Error()
	}
	for seq := range c.picked.All() {
		if !report.Intact.Has(seq) {
			e.Damaged++
		} else if !report.Struck.Has(seq) {
			e.fresh.Add(seq)
			e.Records++
		}
	}
	for seq := range c.partners.All() {
		if report.Intact.Has(seq) && !report.Struck.Has(seq) {
			e.Partners++
		}
	}
	for name, lines := range c.older {
		if pin := report.Pins[name]; pin == nil || pin.Damaged {
			e.Damaged += lines.Len()
			delete(c.older, name)
		} else {
			e.OlderLines += lines.Len()
		}
	}
	if c.tail {
		e.Torn++
	}
	for seq := range c.torn.All() {
		if e.Records > 0 && report.Intact.Has(seq) && !report.Struck.Has(seq) {
			e.fresh.Add(seq)
			e.Torn++
		}
	}
	return e, nil
}

func picks(ctx context.Context, filter *jq.Filter, reason string) bool {
	matched, _ := filter.MatchValue(ctx, map[string]any{"reason": reason}) // an error is no match
	return matched
}

// Apply states the erasure in the log, and then carries it out.
func (e *Erasure) Apply(ctx context.Context) (err error) {
	k := e.keeper
	if err := k.removeDrafts(); err != nil {
		return err
	}
	if e.Records+e.Torn > 0 {
		if err := k.update(e.report, e.addLateTorn); err != nil {
			return err
		}
	}
	older, err := k.olderFiles()
	if err != nil {
		return err
	}
	older = slices.DeleteFunc(older, func(f *store.File) bool { return e.choice.older[f.Name()] == nil })
	records, err := e.records(ctx, older)
	if err != nil {
		return err
	}
	if err := k.state(e.report, records); err != nil {
		return err
	}
	if err := e.stripChain(ctx); err != nil {
		return err
	}
	for _, f := range older {
		if err := k.rewrite(ctx, f, e.reducer(f)); err != nil {
			return err
		}
	}
	// Those of earlier erases too, in case one of them died just before this step.
	removal, err := transcript.Erase(k.paths, e.report.Log, func(seq int64) bool { return e.fresh.Has(seq) || e.report.Struck.Has(seq) })
	e.Transcripts = Transcripts(removal)
	return err
}

// addLateTorn takes in a torn line that was recovered after the plan was made, perhaps just now.
func (e *Erasure) addLateTorn(tx *store.Tx) error {
	if e.choice.tail {
		e.Torn-- // it is one of those below
	}
	for recent := range tx.Recent(record.Recovery) {
		if recent.Seq >= e.seen && !e.fresh.Has(recent.Seq) && !e.report.Struck.Has(recent.Seq) && recent.Event == record.Recovery && recent.Action == store.Torn {
			e.fresh.Add(recent.Seq)
			e.Torn++
		}
	}
	return nil
}

func (e *Erasure) records(ctx context.Context, older []*store.File) (records []*record.Envelope, err error) {
	add := func(action string, count int64) *record.Envelope {
		r := &record.Envelope{Event: record.Erase, Action: action, Reason: e.reason}
		r.Add("count", count)
		records = append(records, r)
		return r
	}
	for list, count := range e.fresh.Lists() {
		add(verify.OfContent, count).Add("records", list)
	}
	for _, f := range older {
		hash, err := e.hashAfter(ctx, f)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", f.Path, err)
		}
		r := add(verify.OfFile, e.choice.older[f.Name()].Len())
		r.Add("file", f.Name())
		r.Add("hash", hash)
	}
	return records, nil
}

// hashAfter returns what an adopted file's pin must become. The file must still be the one that was checked.
func (e *Erasure) hashAfter(ctx context.Context, f *store.File) (string, error) {
	if now, _, err := f.Hash(); err != nil || !slices.Contains(e.report.Pins[f.Name()].Hashes, now) {
		return "", errors.Join(err, errors.New("the file changed after it was checked"))
	}
	r, err := f.Open()
	if err != nil {
		return "", err
	}
	defer r.Close()
	sum := sha256.New()
	_, err = editLines(ctx, sum, r, true, e.reducer(f))
	return hex.EncodeToString(sum.Sum(nil)), err
}

func (e *Erasure) reducer(f *store.File) edit {
	lines := e.choice.older[f.Name()]
	return func(number int64, line []byte) []byte {
		if !lines.Has(number) {
			return line
		}
		return append(reduce(bytes.TrimPrefix(line, []byte("\ufeff"))), '\n')
	}
}

// stripChain removes the content of every record that an erase names. A
// rotation can move records meanwhile, so it looks again until it has met them all.
func (e *Erasure) stripChain(ctx context.Context) error {
	var left verify.SeqSet
	for seq := range e.report.Lingering.All() {
		left.Add(seq)
	}
	for seq := range e.fresh.All() {
		left.Add(seq)
	}
	for range 3 {
		files, lasts, err := e.keeper.chainFiles()
		if err != nil {
			return err
		}
		var done verify.SeqSet
		for i, f := range files {
			if !left.Any(f.First, lasts[i]) {
				continue
			}
			var met verify.SeqSet
			err := e.keeper.rewrite(ctx, f, stripper(&left, &met))
			if errors.Is(err, errMoved) || errors.Is(err, fs.ErrNotExist) {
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
		if left = rest; left.Len() == 0 {
			return nil
		}
	}
	return fmt.Errorf("the content of %s is still there, because the log changed during the erase: run `audit-logger verify`, then erase again", plain.Count(left.Len(), "record"))
}

// stripper removes content only where it is as signed: removing altered content would hide that it was altered.
func stripper(wanted, met *verify.SeqSet) edit {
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
