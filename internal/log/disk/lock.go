package disk

import (
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// NewLock makes a lock file and its folder if need be, and returns the lock, not yet taken.
func NewLock(path string) (*flock.Flock, error) {
	if err := MkdirAll(filepath.Dir(path)); err != nil {
		return nil, err
	}
	f, _, err := Open(path, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	return flock.New(path), f.Close()
}
