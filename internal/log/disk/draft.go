package disk

import (
	"errors"
	"io"
	"os"
	"path/filepath"
)

// DraftSuffix ends the hidden name of whatever is unfinished.
const DraftSuffix = ".new"

// Draft is a file that takes another's place wholly or not at all. It has a
// fixed hidden name, so a crash leaves at most one, and the next try reuses it.
type Draft struct {
	file      *os.File
	target    string
	synced    bool
	published bool
}

// NewDraft starts an empty draft beside target. The caller defers Discard.
func NewDraft(target string) (*Draft, error) {
	path := filepath.Join(filepath.Dir(target), "."+filepath.Base(target)+DraftSuffix)
	file, _, err := Open(path, os.O_WRONLY|os.O_TRUNC)
	if err != nil {
		return nil, err
	}
	return &Draft{file: file, target: target}, nil
}

func (d *Draft) Write(b []byte) (int, error) {
	d.synced = false
	return Writer{d.file}.Write(b)
}

// Sync does the slow part of Publish ahead of it, for a caller that will then hold a lock.
func (d *Draft) Sync() error {
	if d.synced {
		return nil
	}
	err := Sync(d.file)
	d.synced = err == nil
	return err
}

// Publish durably puts the draft in its target's place.
func (d *Draft) Publish() error {
	err := errors.Join(d.Sync(), d.file.Close())
	if err == nil {
		err = Rename(d.file.Name(), d.target)
	}
	d.published = err == nil
	return err
}

// Discard removes the draft, unless it was published. One that stays is as a crash would have left it.
func (d *Draft) Discard() {
	if !d.published {
		_ = d.file.Close()
		_ = Remove(d.file.Name())
	}
}

// Replace gives path what fill writes, wholly or not at all.
func Replace(path string, fill func(io.Writer) error) error {
	draft, err := NewDraft(path)
	if err != nil {
		return err
	}
	defer draft.Discard()
	if err := fill(draft); err != nil {
		return err
	}
	return draft.Publish()
}
