package host

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"audit-logger/internal/config"
	"audit-logger/internal/log/disk"
)

// Installation says what to install, and where.
type Installation struct {
	Site
	Program string         // the binary that is running
	Link    string         // the folder for the hook's files; empty for the usual one
	Content config.Content // Unset keeps the current setting
	Shared  bool           // another host runs the installed binary too
}

// PlaceOwn does what every host's installation starts with: our folder, the content setting and the binary.
func (o Installation) PlaceOwn(report *Report) error {
	var settings []byte
	var err error
	if o.Content != config.Unset {
		settings, err = withContent(o.Config(), o.Content.String())
	}
	if err != nil {
		return err
	}
	if err := disk.MkdirAll(o.Own()); err != nil {
		return err
	}
	// The user may have made the folder, for a config. It is about to hold a key.
	if err := os.Chmod(o.Own(), 0o700); err != nil { //nolint:gosec // a folder
		return err
	}
	// The setting goes first, so that nothing is ever stored that it forbids.
	if settings != nil {
		if err := disk.WriteFile(RealPath(o.Config()), settings); err != nil {
			return err
		}
		report.Changed = true
	}
	return o.placeBinary(report)
}

// placeBinary copies the program to where hosts run it. A running copy keeps its old file.
func (o Installation) placeBinary(report *Report) error {
	program, err := os.ReadFile(o.Program)
	if err != nil {
		return err
	}
	old, err := os.ReadFile(o.Binary())
	replacing := err == nil
	if replacing && bytes.Equal(old, program) {
		return os.Chmod(o.Binary(), 0o700) //nolint:gosec // it must run
	}
	draft := o.Binary() + ".new"
	if err := disk.WriteFile(draft, program); err != nil {
		return err
	}
	if err := os.Chmod(draft, 0o700); err != nil { //nolint:gosec // it must run
		return err
	}
	if replacing && runtime.GOOS == "windows" {
		// Windows lets a running program be renamed, but not replaced.
		if err := os.Rename(o.Binary(), o.Binary()+".old"); err != nil {
			return err
		}
	}
	report.Changed = true
	report.Restart = report.Restart || replacing
	return disk.Rename(draft, o.Binary())
}

// RemoveBinary removes the copy that hosts run, unless it is still needed.
func (o Installation) RemoveBinary(report *Report) error {
	if o.Shared {
		return nil
	}
	if RealPath(o.Program) == RealPath(o.Binary()) {
		report.Note("%s stays, because it is the program that you ran and it reads the logs.", o.Binary())
		return nil
	}
	for _, path := range []string{o.Binary(), o.Binary() + ".old"} {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	_ = os.Remove(filepath.Dir(o.Binary())) // if it is empty
	return nil
}

// RealPath resolves the symlinks in as much of path as exists.
func RealPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(RealPath(parent), filepath.Base(path))
	}
	return path
}
