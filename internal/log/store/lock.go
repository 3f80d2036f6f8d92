package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"audit-logger/internal/log/disk"
)

// LockName is the file that writers lock. It is never removed or renamed.
const LockName = ".audit.lock"

// writersLock does not make the file, so that the common case is one open.
func (h Home) writersLock() *flock.Flock {
	return flock.New(filepath.Join(h.Logs(), LockName), flock.SetFlag(os.O_RDWR))
}

// HoldWriters runs do while nobody else appends or rotates.
func (h Home) HoldWriters(do func() error) error {
	lock := h.writersLock()
	err := lock.Lock()
	if errors.Is(err, fs.ErrNotExist) {
		if _, err := disk.NewLock(lock.Path()); err != nil {
			return err
		}
		err = lock.Lock()
	}
	if err != nil {
		return err
	}
	defer func() { _ = lock.Unlock() }()
	return do()
}

// AwaitWriter returns once the lines that can be read now are durable. It holds writers up for an instant at most.
func (h Home) AwaitWriter() {
	lock := h.writersLock()
	if lock.RLock() == nil {
		_ = lock.Unlock()
	}
}
