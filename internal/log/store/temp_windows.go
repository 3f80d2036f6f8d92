package store

import (
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"

	"audit-logger/internal/log/record"
)

const tempPrefix = "audit-logger-"

// TempFile returns a private file that is gone when it is closed, or when the
// process ends in any way. Until then a Source can read it by the path returned.
func TempFile() (f *os.File, path string, err error) {
	path = filepath.Join(os.TempDir(), tempPrefix+record.NewID())
	f, err = os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL|windows.O_FILE_FLAG_DELETE_ON_CLOSE, 0o600)
	return f, path, err
}
