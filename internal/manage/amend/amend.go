// Package amend is what erase, prune, repair and key rotation share: the sole
// right to change a log, and the steps that change it without breaking it.
//
// Each change is first stated in a signed record, and only then made. The
// verifier accepts every state in between, and the next run finishes the job,
// so a crash needs no journal. Writers are held up only to append those
// records and to swap a finished file into place.
package amend

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"audit-logger/internal/capture/redact"
	"audit-logger/internal/config"
	"audit-logger/internal/log/disk"
	"audit-logger/internal/log/keys"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
	"audit-logger/internal/log/verify"
)

// lockName keeps erase, prune, repair and rotation apart. Writers do not take it.
const lockName = ".audit.keep.lock"

// ErrBusy says that another process is changing the log.
var ErrBusy = errors.New("another erase, prune, repair or key rotation is running: try again later")

// DamageError is the refusal to change a log that does not verify.
type DamageError struct{ Report *verify.Report }

func (e *DamageError) Error() string {
	return "nothing was changed, because the log does not verify: " + e.Report.Summary() +
		" (`audit-logger repair` shows a way back)"
}

// Editor holds the right to change one log, from a plan until it is applied.
type Editor struct {
	// Keys are those trusted by name, as in verify.Options.
	Keys []keys.Public
	// Progress, if set, hears how much of the log has been read.
	Progress func(read, total int64)

	Writer *store.Writer
	Paths  config.Paths
	Config *config.Config

	lock *flock.Flock
}

// Open takes the right to change the writer's log. Close gives it back.
func Open(writer *store.Writer, cfg *config.Config) (*Editor, error) {
	logs := writer.Home.Logs()
	if store.IsEmpty(logs) && len(writer.Home.Heads()) == 0 {
		return nil, fmt.Errorf("there is no log in %s", logs)
	}
	if err := checkOwner(logs); err != nil {
		return nil, err
	}
	lock, err := disk.NewLock(filepath.Join(logs, lockName))
	if err != nil {
		return nil, err
	}
	locked, err := lock.TryLock()
	if err != nil {
		return nil, err
	}
	if !locked {
		return nil, ErrBusy
	}
	// This writer may be the one to find a torn line, which is as private as any content.
	writer.Encode = cfg.EncodeOwn
	return &Editor{Writer: writer, Paths: config.Paths{Home: writer.Home}, Config: cfg, lock: lock}, nil
}

// Close lets others change the log.
func (ed *Editor) Close() { _ = ed.lock.Unlock() }

// Verify checks the whole log.
func (ed *Editor) Verify(ctx context.Context) (*verify.Report, error) {
	source := store.Source{Progress: ed.Progress}
	return verify.Run(ctx, verify.Options{State: ed.Paths.Home, Keys: ed.Keys, Source: source})
}

// Check is Verify for a change that must not cover damage up, which it returns as a *DamageError.
func (ed *Editor) Check(ctx context.Context) (*verify.Report, error) {
	report, err := ed.Verify(ctx)
	if err == nil && !report.OK {
		err = &DamageError{report}
	}
	return report, err
}

// Reason returns what a user wrote as an envelope may hold it. Nothing can erase it later.
func Reason(cfg *config.Config, text string) (string, error) {
	text = strings.ToValidUTF8(strings.TrimSpace(text), "\ufffd")
	if len(text) > record.MaxString {
		return "", fmt.Errorf("the reason has %d bytes: shorten it to %d", len(text), record.MaxString)
	}
	redactor, err := redact.New(cfg.Patterns())
	if err != nil {
		return "", err
	}
	return redactor.Label(text), nil
}

// maxBatch is how many records are signed under one hold of the writers' lock.
const maxBatch = 256

// Update is Writer.Update for the chain that a report checked.
func (ed *Editor) Update(report *verify.Report, change func(*store.Tx) error) error {
	return ed.Writer.Update(func(tx *store.Tx) error {
		if tx.Log() != report.Log && report.OK {
			return errors.New("the log was replaced after it was checked: run the command again")
		}
		return change(tx)
	})
}

// Announce appends the records that announce a change.
func (ed *Editor) Announce(report *verify.Report, records []*record.Envelope) error {
	for len(records) > 0 {
		batch := records[:min(len(records), maxBatch)]
		records = records[len(batch):]
		if err := ed.Update(report, func(tx *store.Tx) error { return AppendAll(tx, batch) }); err != nil {
			return err
		}
	}
	return nil
}

// AppendAll appends records that have no content.
func AppendAll(tx *store.Tx, records []*record.Envelope) error {
	for _, e := range records {
		if err := tx.Append(e, nil); err != nil {
			return err
		}
	}
	return nil
}

// RemoveDrafts deletes what a crashed rewrite or repair left. A draft holds content that may be about to go.
// So may the recap, which is made again when it is needed.
func (ed *Editor) RemoveDrafts() error {
	_ = os.Remove(ed.Paths.Recap()) // there is seldom one
	entries, err := os.ReadDir(ed.Paths.Logs())
	for _, entry := range entries {
		name := entry.Name()
		if err == nil && strings.HasPrefix(name, ".audit") && strings.HasSuffix(name, disk.DraftSuffix) {
			err = disk.RemoveAll(filepath.Join(ed.Paths.Logs(), name))
		}
	}
	return err
}

// ChainFile is a file of the chain, with the last "seq" that it can hold.
type ChainFile struct {
	*store.File
	Last int64
}

// ChainFiles returns the files of the chain, oldest first.
func (ed *Editor) ChainFiles() (files []ChainFile, err error) {
	all, err := store.List(ed.Paths.Logs())
	for _, f := range all {
		if f.First == 0 {
			continue
		}
		if n := len(files); n > 0 {
			files[n-1].Last = f.First - 1
		}
		files = append(files, ChainFile{f, math.MaxInt64})
	}
	return files, err
}

// AdoptedFiles returns the files of an older logger.
func (ed *Editor) AdoptedFiles() ([]*store.File, error) {
	all, err := store.List(ed.Paths.Logs())
	return slices.DeleteFunc(all, func(f *store.File) bool { return !f.Legacy() }), err
}
