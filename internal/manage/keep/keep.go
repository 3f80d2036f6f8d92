// Package keep changes a log without breaking it: it erases content, prunes
// old days and rotates the key.
//
// Each change is first stated in a signed record, and only then made. The
// verifier accepts every state in between, and the next run finishes the job,
// so a crash needs no journal. Writers are held up only to append those
// records and to swap a finished file into place.
package keep

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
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

// lockName keeps erase, prune and rotation apart. Writers do not take it.
const lockName = ".audit.keep.lock"

// ErrBusy says that another process is changing the log.
var ErrBusy = errors.New("another erase, prune or key rotation is running: try again when it is done")

// DamageError is the refusal to change a log that does not verify.
type DamageError struct{ Report *verify.Report }

func (e *DamageError) Error() string {
	return "nothing was changed, because the log does not verify: " + e.Report.Summary()
}

// Transcripts is what applying a plan did to live transcripts.
type Transcripts struct {
	Files []string `json:"changed,omitempty"`
	// Edited are those in which a passage was no longer as it had been written, so that it may still be there.
	Edited []string `json:"edited,omitempty"`
}

// Keeper holds the right to change one log, from a plan until it is applied.
type Keeper struct {
	// Keys are those trusted by name, as in verify.Options.
	Keys []keys.Public
	// LeaveDamage allows a change to a log that does not verify. What is damaged is left as it is.
	LeaveDamage bool
	// AdmitDamage lets a prune delete damaged days too. Its record says so, as does every later one.
	AdmitDamage bool
	// Progress, if set, hears how much of the log has been read.
	Progress func(read, total int64)

	writer *store.Writer
	paths  config.Paths
	config *config.Config
	lock   *flock.Flock
}

// Open takes the right to change the writer's log. Close gives it back.
func Open(writer *store.Writer, cfg *config.Config) (*Keeper, error) {
	logs := writer.Home.Logs()
	if store.IsEmpty(logs) {
		return nil, fmt.Errorf("there is no log in %s", logs)
	}
	if err := checkOwner(logs); err != nil {
		return nil, err
	}
	k := &Keeper{writer: writer, paths: config.Paths{Home: writer.Home}, config: cfg, lock: flock.New(filepath.Join(logs, lockName))}
	file, _, err := disk.Open(k.lock.Path(), os.O_RDONLY) // 0600, whatever the umask
	if err != nil {
		return nil, err
	}
	_ = file.Close()
	if locked, err := k.lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, ErrBusy
	}
	// This writer may be the one to find a torn line, which is as private as any content.
	writer.Encode = cfg.EncodeOwn
	return k, nil
}

// Close lets others change the log.
func (k *Keeper) Close() { _ = k.lock.Unlock() }

// check verifies the whole log.
func (k *Keeper) check(ctx context.Context) (*verify.Report, error) {
	report, err := verify.Run(ctx, verify.Options{State: k.paths.Home, Keys: k.Keys, Source: store.Source{Progress: k.Progress}})
	if err == nil && !report.OK && (!k.LeaveDamage && !k.AdmitDamage || report.Records == 0) {
		err = &DamageError{report}
	}
	return report, err
}

// reason returns what a user wrote as an envelope may hold it. Nothing can erase it later.
func (k *Keeper) reason(text string) (string, error) {
	text = strings.ToValidUTF8(strings.TrimSpace(text), "\ufffd")
	if len(text) > record.MaxString {
		return "", fmt.Errorf("the reason has %d bytes: shorten it to %d", len(text), record.MaxString)
	}
	redactor, err := redact.New(k.config.Patterns())
	if err != nil {
		return "", err
	}
	return redactor.Label(text), nil
}

// maxBatch is how many records are signed under one hold of the writers' lock.
const maxBatch = 256

// update is Writer.Update for the chain that a report checked.
func (k *Keeper) update(report *verify.Report, change func(*store.Tx) error) error {
	return k.writer.Update(func(tx *store.Tx) error {
		if tx.Log() != report.Log && report.OK {
			return errors.New("the log was replaced after it was checked: run the command again")
		}
		return change(tx)
	})
}

// state appends the records that announce a change.
func (k *Keeper) state(report *verify.Report, records []*record.Envelope) error {
	for len(records) > 0 {
		batch := records[:min(len(records), maxBatch)]
		records = records[len(batch):]
		err := k.update(report, func(tx *store.Tx) error {
			for _, e := range batch {
				if err := tx.Append(e, nil); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// removeDrafts deletes what a crashed rewrite left. A draft holds content that may be about to go.
func (k *Keeper) removeDrafts() error {
	entries, err := os.ReadDir(k.paths.Logs())
	for _, entry := range entries {
		if name := entry.Name(); err == nil && strings.HasPrefix(name, ".audit") && strings.HasSuffix(name, draftSuffix) {
			err = disk.Remove(filepath.Join(k.paths.Logs(), name))
		}
	}
	return err
}

// chainFiles returns the files of the chain, each with the last "seq" that it can hold.
func (k *Keeper) chainFiles() (files []*store.File, lasts []int64, err error) {
	all, err := store.List(k.paths.Logs())
	for _, f := range all {
		if f.First > 0 {
			if n := len(lasts); n > 0 {
				lasts[n-1] = f.First - 1
			}
			files, lasts = append(files, f), append(lasts, 1<<62)
		}
	}
	return files, lasts, err
}

// olderFiles returns the adopted files.
func (k *Keeper) olderFiles() (files []*store.File, err error) {
	all, err := store.List(k.paths.Logs())
	for _, f := range all {
		if f.Legacy() {
			files = append(files, f)
		}
	}
	return files, err
}
