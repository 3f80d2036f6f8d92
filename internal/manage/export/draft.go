package export

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"audit-logger/internal/log/disk"
	"audit-logger/internal/log/verify"
)

const draftName = "unfinished-export"

// draft is an export in the making. It lies in plain sight inside the folder that was asked for, so that
// even a process that is killed outright leaves nothing elsewhere. The next export to that folder clears it.
type draft struct {
	out     string
	madeOut bool
	lock    *flock.Flock
}

// checkVacant refuses a folder that holds more than a draft.
func checkVacant(out string) (exists bool, err error) {
	entries, err := os.ReadDir(out)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	for _, entry := range entries {
		if entry.Name() != draftName || !entry.IsDir() {
			return true, fmt.Errorf("%s is not empty: name a new folder", out)
		}
	}
	return true, err
}

func newDraft(out string) (*draft, error) {
	exists, err := checkVacant(out)
	if err != nil {
		return nil, err
	}
	lock, err := disk.NewLock(filepath.Join(out, draftName, "lock"))
	if err != nil {
		return nil, err
	}
	locked, err := lock.TryLock()
	if err != nil {
		return nil, err
	}
	if !locked {
		return nil, fmt.Errorf("another export is writing to %s", out)
	}
	d := &draft{out: out, madeOut: !exists, lock: lock}
	if err := errors.Join(os.RemoveAll(d.files()), disk.MkdirAll(d.files())); err != nil {
		return nil, errors.Join(err, d.close())
	}
	return d, nil
}

// files returns the folder to fill.
func (d *draft) files() string { return filepath.Join(d.out, draftName, "files") }

// publish moves the files into place. The head goes first, so that only the whole range verifies.
func (d *draft) publish() error {
	move := func(name string) error { return os.Rename(filepath.Join(d.files(), name), filepath.Join(d.out, name)) }
	if err := move(verify.HeadName); err != nil {
		return err
	}
	entries, err := os.ReadDir(d.files())
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := move(entry.Name()); err != nil {
			return err
		}
	}
	d.madeOut = false
	return disk.SyncDir(d.out)
}

// close removes whatever was not published.
func (d *draft) close() error {
	err := errors.Join(d.lock.Unlock(), disk.RemoveAll(filepath.Join(d.out, draftName)))
	if d.madeOut {
		err = errors.Join(err, os.Remove(d.out))
	}
	return err
}
