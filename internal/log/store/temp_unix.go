//go:build unix

package store

import (
	"errors"
	"fmt"
	"os"
)

// TempFile returns a private file that is gone when it is closed, or when the
// process ends in any way. Until then a Source can read it by the path returned.
func TempFile() (f *os.File, path string, err error) {
	f, err = os.CreateTemp("", "audit-logger-")
	if err != nil {
		return nil, "", err
	}
	if err := os.Remove(f.Name()); err != nil { // it is still empty
		return nil, "", errors.Join(err, f.Close())
	}
	return f, fmt.Sprint("/dev/fd/", f.Fd()), nil
}
