// Package disk holds each file operation that changes the log or its keys,
// written once: private whatever the umask, and durable when it says so.
package disk

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// Fault lets tests fail an operation before it happens. A failed "write" still writes half of its bytes.
var Fault func(op, path string) error

// Do runs one operation that changes the disk.
func Do(op, path string, do func() error) error {
	if Fault != nil {
		if err := Fault(op, path); err != nil {
			return &fs.PathError{Op: op, Path: path, Err: err}
		}
	}
	return do()
}

// MkdirAll makes the missing folders of path, each 0700.
func MkdirAll(path string) error {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	parent := filepath.Dir(path)
	if parent != path {
		if err := MkdirAll(parent); err != nil {
			return err
		}
	}
	err := Do("mkdir", path, func() error { return os.Mkdir(path, 0o700) })
	if errors.Is(err, fs.ErrExist) {
		return nil // another process was first
	}
	if err != nil {
		return err
	}
	return errors.Join(os.Chmod(path, 0o700), SyncDir(parent))
}

// Open opens or makes a file for writing, and sees that it is 0600.
func Open(path string, flag int) (f *os.File, info fs.FileInfo, err error) {
	err = Do("open", path, func() (err error) {
		f, err = os.OpenFile(path, flag|os.O_CREATE, 0o600)
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	if info, err = f.Stat(); err == nil && info.Mode().IsRegular() && info.Mode().Perm() != 0o600 {
		err = f.Chmod(0o600)
	}
	if err != nil {
		return nil, nil, errors.Join(err, f.Close())
	}
	return f, info, nil
}

// Write writes all of b.
func Write(f *os.File, b []byte) error {
	if len(b) == 0 {
		return nil
	}
	reached := false
	err := Do("write", f.Name(), func() error {
		reached = true
		_, err := f.Write(b)
		return err
	})
	if !reached {
		_, _ = f.Write(b[:len(b)/2])
	}
	return err
}

// Sync returns once f's bytes would survive a power cut.
func Sync(f *os.File) error { return Do("sync", f.Name(), f.Sync) }

// SyncDir does the same for the names in a folder.
func SyncDir(path string) error {
	if runtime.GOOS == "windows" {
		return nil // folders cannot be synced there
	}
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(Sync(dir), dir.Close())
}

// Truncate cuts a file to size.
func Truncate(path string, size int64) error {
	return Do("truncate", path, func() error { return os.Truncate(path, size) })
}

// Rename durably moves a file within its folder, replacing any at the new name.
func Rename(from, to string) error {
	if err := Do("rename", from, func() error { return os.Rename(from, to) }); err != nil {
		return err
	}
	return SyncDir(filepath.Dir(to))
}

// Remove durably deletes a file.
func Remove(path string) error {
	if err := Do("remove", path, func() error { return os.Remove(path) }); err != nil {
		return err
	}
	return SyncDir(filepath.Dir(path))
}

// RemoveAll is Remove for what may be a folder, or not be there.
func RemoveAll(path string) error {
	if err := Do("remove", path, func() error { return os.RemoveAll(path) }); err != nil {
		return err
	}
	return SyncDir(filepath.Dir(path))
}

// WriteFile is Replace for bytes at hand. It makes the folder too.
func WriteFile(path string, b []byte) error {
	if err := MkdirAll(filepath.Dir(path)); err != nil {
		return err
	}
	return Replace(path, func(w io.Writer) error {
		_, err := w.Write(b)
		return err
	})
}

// Writer is an io.Writer that goes through Write.
type Writer struct{ File *os.File }

func (w Writer) Write(b []byte) (int, error) {
	if err := Write(w.File, b); err != nil {
		return 0, err
	}
	return len(b), nil
}

// Identify is os.Stat for a result that os.SameFile will compare later. On Windows os.Stat
// keeps only the path, so two looks at one path always agree, whatever was renamed in between.
func Identify(path string) (fs.FileInfo, error) {
	f, err := OpenRead(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return f.Stat()
}

// Unchanged reports whether two looks at a path saw the same file in the same state.
func Unchanged(a, b fs.FileInfo) bool {
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime()) && a.Mode() == b.Mode()
}
