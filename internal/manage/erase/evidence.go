package erase

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"

	"audit-logger/internal/jq"
	"audit-logger/internal/log/disk"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
	"audit-logger/internal/log/verify"
	"audit-logger/internal/manage/amend"
)

// evidence is a file that a repair set aside, and the numbers of the lines to erase in it.
type evidence struct {
	*store.File
	lines *verify.SeqSet
}

// searchEvidence applies the filter to what repairs took out of the log.
func (p *Plan) searchEvidence(ctx context.Context, source store.Source, filter *jq.Filter) error {
	folder, err := store.ReadFolder(source.Dir)
	if err != nil {
		return err
	}
	since, until := source.Bounds()
	for _, f := range folder.Evidence {
		found := evidence{f, &verify.SeqSet{}}
		err := found.edit(ctx, io.Discard, func(number int64, line []byte) []byte {
			text := store.Unpad(line)
			seq, ts := record.Peek(text)
			outside := seq > 0 && (string(ts) < since || until != "" && string(ts) >= until)
			if !outside && len(text) > 0 && p.picksEvidence(ctx, source, filter, text) {
				found.lines.Add(number)
			}
			return nil
		})
		if err != nil {
			return err
		}
		if n := found.lines.Len(); n > 0 {
			p.evidence, p.EvidenceLines = append(p.evidence, found), p.EvidenceLines+n
		}
	}
	return nil
}

// picksEvidence reports whether the filter matches a line that has something to lose.
func (p *Plan) picksEvidence(ctx context.Context, source store.Source, filter *jq.Filter, line []byte) bool {
	readable := line
	if l, err := record.Split(line); err == nil && l.Encrypted() {
		if opened, err := l.Decrypt(source.Identities); err == nil {
			readable = opened
		} else if source.Locked != nil {
			source.Locked.Store(true)
		}
	}
	matched, err := filter.Match(ctx, readable)
	if errors.Is(err, record.ErrObject) {
		text := bytes.ReplaceAll(line, []byte{0}, nil) // UTF-16, as far as it is ASCII
		matched, err = filter.MatchValue(ctx, map[string]any{"text": string(text)})
		if !matched {
			p.Unreadable++
		}
	}
	if err != nil {
		p.Failed++
		p.Failure = cmp.Or(p.Failure, err.Error())
	}
	if !matched {
		return false
	}
	left := evidenceRemainder(line)
	if bare, _ := filter.Match(ctx, left); bare { // an error is no match
		p.Bare++
	}
	return !bytes.Equal(left, line)
}

// evidenceRemainder keeps the envelope of what looks like a record: it may be an authentic one of another branch.
func evidenceRemainder(line []byte) []byte {
	_, err := record.Split(line)
	return remainder(line, err != nil)
}

// edit passes the file's lines through change. A broken archive ends where it can no longer be read.
func (e evidence) edit(ctx context.Context, w io.Writer, change amend.Edit) error {
	r, err := e.Open()
	if err != nil {
		return err
	}
	defer r.Close()
	_, err = amend.EditLines(ctx, w, store.UntilBroken(r), true, change)
	return err
}

func (e evidence) reduce(number int64, line []byte) []byte {
	if !e.lines.Has(number) {
		return line
	}
	return append(evidenceRemainder(store.Unpad(line)), '\n')
}

// eraseEvidence pins each file as it is going to be, and then makes it so.
func (p *Plan) eraseEvidence(ctx context.Context) error {
	for _, e := range p.evidence {
		if err := p.checkUnchanged(e.File); err != nil {
			return fmt.Errorf("%s: %w", e.Path, err)
		}
		sum := sha256.New()
		if err := e.edit(ctx, sum, e.reduce); err != nil {
			return err
		}
		pin := p.repin(e.File, e.lines.Len(), hex.EncodeToString(sum.Sum(nil)))
		if err := p.editor.Announce(p.report, []*record.Envelope{pin}); err != nil {
			return err
		}
		err := disk.Replace(e.Path, func(w io.Writer) error {
			buffered := bufio.NewWriter(w)
			return errors.Join(e.edit(ctx, buffered, e.reduce), buffered.Flush())
		})
		if err != nil {
			return err
		}
	}
	return nil
}
