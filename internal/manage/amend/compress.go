package amend

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"

	"audit-logger/internal/config"
	"audit-logger/internal/log/disk"
	"audit-logger/internal/log/store"
)

// Compress gzips closed days, if the config asks for that. It needs a writer of its own, and may be cut off at any point.
// Days that hold any of the writers' window stay plain, since each new process reads that.
func Compress(ctx context.Context, writer *store.Writer, cfg *config.Config) error {
	if !cfg.Compress {
		return nil
	}
	last, err := store.Source{Dir: writer.Home.Logs()}.Last()
	if last == nil {
		return err
	}
	ed, err := Open(writer, cfg)
	if errors.Is(err, ErrBusy) {
		return nil
	} else if err != nil {
		return err
	}
	defer ed.Close()
	files, err := ed.ChainFiles()
	for _, f := range files {
		if err == nil && !f.Current() && !strings.HasSuffix(f.Path, ".gz") && f.Last <= last.Seq-store.WindowSize {
			err = ed.zip(ctx, f.File)
		}
	}
	return err
}

// zip puts a whole archive beside a day before the day goes. Until then, readers take the plain one.
func (ed *Editor) zip(ctx context.Context, f *store.File) error {
	if info, err := os.Lstat(f.Path); err != nil || !info.Mode().IsRegular() {
		return err // a link leads to another disk, where its owner wants it
	}
	if err := checkTwin(f); err != nil {
		return err
	}
	source, err := f.Open()
	if err != nil {
		return err
	}
	err = disk.Replace(f.Path+".gz", func(draft io.Writer) error {
		_, err := fillDraft(ctx, draft, true, source, true, func(_ int64, line []byte) []byte { return line })
		return err
	})
	if err = errors.Join(err, source.Close()); err != nil {
		return err
	}
	return disk.Remove(f.Path)
}
