package store

import (
	"io/fs"
	"os"
	"strings"

	"audit-logger/internal/log/disk"
)

// glance is what the names in a log's folder say at first sight.
// It takes half as long as ReadFolder, and for most events it is all that a writer needs.
type glance struct {
	folder  fs.FileInfo // as it was just before
	tidy    bool        // the log's files are the current one and closed days
	lastDay string
}

func glanceAt(dir string) (g glance) {
	f, err := os.Open(dir)
	if err != nil {
		return g
	}
	defer f.Close()
	if g.folder, err = f.Stat(); err != nil {
		return g
	}
	names, err := f.Readdirnames(0)
	g.tidy = err == nil
	for _, name := range names {
		if name != CurrentName && strings.HasPrefix(name, "audit") {
			day := (&File{Path: name}).Day()
			g.tidy, g.lastDay = g.tidy && day != "", max(g.lastDay, day)
		}
	}
	return g
}

// Prepare does the part of the next Update that needs no lock, for a caller that has other work meanwhile:
// it looks at the log's folder, and loads the likely key. Update checks both, and is the one to report a fault.
// The two must not run at the same time.
func (w *Writer) Prepare() {
	w.glanced = glanceAt(w.Home.Logs())
	if head, err := ReadHead(w.Home.Head()); err == nil {
		_, _ = w.loadKey(KeyAfter(head))
	}
}

// glance takes Prepare's, if no file has come or gone since.
func (w *Writer) glance() glance {
	earlier := w.glanced
	w.glanced = glance{}
	if now, err := os.Stat(w.Home.Logs()); err == nil && earlier.folder != nil && disk.Unchanged(earlier.folder, now) {
		return earlier
	}
	return glanceAt(w.Home.Logs())
}
