// Package history reads the hosts' own transcripts as records, for the time before there was a log.
//
// Each transcript is drafted and redacted alone, into a scratch file. The drafts of all are then
// merged by time, numbered and given their causes. No record is signed, and each says so.
// Memory holds one row, the runs that overlap, and a few words for each file and each call that two hosts tell of.
package history

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"audit-logger/internal/action"
	"audit-logger/internal/capture/recorder"
	"audit-logger/internal/host"
	"audit-logger/internal/log/store"
)

// Reader finds and reads transcripts.
type Reader struct {
	// Hosts are asked in order. The first is the one that records need not name.
	Hosts []host.Host
	Site  host.Site
	Model func() *action.Model
	// Damaged hears of each line or file that cannot be read. Reading goes on.
	Damaged func(store.Place, error)
	// Note hears of waits.
	Note func(format string, args ...any)
}

// Records is what transcripts gave, in a private file that is gone once it is closed.
type Records struct {
	*os.File
	// Path is the name by which a store.Source reads it.
	Path string
	// Transcripts counts the files that were read.
	Transcripts int
}

// Holds reports whether a path is a transcript or a database of them, or a folder with such files and no log.
func (r *Reader) Holds(path string) bool {
	info, err := os.Stat(path)
	if err != nil || path == store.Stdin || info.IsDir() && !store.IsEmpty(path) {
		return false
	}
	found := false
	_ = eachFile(path, func(file string, err error) error {
		found = err == nil && (r.exporter(file) != nil || r.isTranscript(file, file == path))
		if found {
			return fs.SkipAll
		}
		return nil
	})
	return found
}

// Check refuses a log among transcripts. Each has its own numbers, and both may tell of one call.
func (r *Reader) Check(paths []string) error {
	for _, path := range paths {
		info, err := os.Stat(path)
		switch {
		case path == store.Stdin:
		case err != nil:
			return err
		case info.IsDir() && store.IsEmpty(path), info.Mode().IsRegular() && !startsAsLog(path):
			continue
		}
		return fmt.Errorf("%s cannot be read together with transcripts: give a log or a pipe alone", path)
	}
	return nil
}

func startsAsLog(path string) bool { return (&store.File{Path: path}).FirstLine() != nil }

// eachFile visits a regular file, or those below a folder, and what cannot be listed.
func eachFile(root string, visit func(path string, err error) error) error {
	if info, err := os.Stat(root); err == nil && info.IsDir() {
		root += string(filepath.Separator) // so that a link to it is followed
	}
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return visit(path, err)
		}
		if entry.IsDir() && entry.Name() == "node_modules" {
			return fs.SkipDir
		}
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			return visit(path, nil)
		}
		return nil
	})
}

func isJSONL(path string) bool { return strings.Contains(filepath.Base(path), ".jsonl") }

func (r *Reader) exporter(path string) host.Exporter {
	for _, h := range r.Hosts {
		if exporter, ok := h.(host.Exporter); ok && exporter.IsDatabase(path) {
			return exporter
		}
	}
	return nil
}

// Read returns the records of the transcripts in files and folders.
func (r *Reader) Read(ctx context.Context, paths []string) (*Records, error) {
	redactor, err := recorder.NewRedactor(r.Site.Paths, r.Model())
	if err != nil {
		return nil, err
	}
	scratch, _, err := store.TempFile()
	if err != nil {
		return nil, err
	}
	defer scratch.Close()
	d := &drafter{Reader: r, redactor: redactor, out: bufio.NewWriter(scratch)}
	d.spawns, d.retold = map[callName]string{}, newRetold()
	for _, path := range paths {
		if err := d.readAll(ctx, path); err != nil {
			return nil, err
		}
	}
	if err := d.out.Flush(); err != nil {
		return nil, err
	}
	if len(d.parts) == 0 {
		return nil, fmt.Errorf("no conversation could be read from %s", strings.Join(paths, ", "))
	}
	records := &Records{Transcripts: d.transcripts}
	records.File, records.Path, err = store.TempFile()
	if err != nil {
		return nil, err
	}
	if err := merge(ctx, scratch, d.parts, newLinker(d.spawns, d.retold), records.File); err != nil {
		return nil, errors.Join(err, records.Close())
	}
	return records, nil
}

func (d *drafter) readAll(ctx context.Context, root string) error {
	return eachFile(root, func(path string, err error) error {
		switch exporter := d.exporter(path); {
		case err != nil:
			d.Damaged(store.Place{Path: path}, err)
		case exporter != nil:
			return d.readDatabase(ctx, exporter, path)
		case path == root || isJSONL(path):
			return d.readFile(ctx, path, path == root)
		}
		return nil
	})
}

func (d *drafter) readDatabase(ctx context.Context, exporter host.Exporter, path string) error {
	folder, err := os.MkdirTemp("", "audit-logger-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(folder) }() // it is private, should it stay
	if err := exporter.Export(ctx, d.Site, path, folder, d.Note); err != nil && ctx.Err() == nil {
		d.Damaged(store.Place{Path: path}, fmt.Errorf("sessions are left out: %w", err))
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return d.readAll(ctx, folder)
}
