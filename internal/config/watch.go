package config

import (
	"io/fs"
	"os"
	"time"

	"audit-logger/internal/log/disk"
)

// Watch tells a long-lived process when to read a file again, at the cost of a stat for each of its spellings.
type Watch struct {
	Path string

	given, other look
}

// Changed reports whether the file may differ from when Changed was last called. The first answer is yes.
func (w *Watch) Changed() bool {
	given := w.given.again(w.Path)
	other := w.other.again(otherSpelling(w.Path))
	return given || other
}

// look is what was last seen of a path.
type look struct {
	settled bool
	info    fs.FileInfo // nil while the file is missing
}

func (l *look) again(path string) (changed bool) {
	info, _ := os.Stat(path)
	changed = !l.settled || (info == nil) != (l.info == nil) || info != nil && !disk.Unchanged(l.info, info)
	// File times are coarse: an edit right after the one that we saw can leave them as they are.
	const tick = 20 * time.Millisecond
	l.info, l.settled = info, info == nil || time.Since(info.ModTime()).Abs() >= tick
	return changed
}
