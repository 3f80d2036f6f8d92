package config

import (
	"io/fs"
	"os"
	"time"

	"audit-logger/internal/log/disk"
)

// Watch tells a long-lived process when to read a file again, at the cost of one stat.
type Watch struct {
	Path string

	looked bool
	info   fs.FileInfo // nil while the file is missing
	racy   bool
}

// Changed reports whether the file may differ from when Changed was last called. The first answer is yes.
func (w *Watch) Changed() bool {
	info, _ := os.Stat(w.Path)
	// File times are coarse: an edit right after the one that we saw can leave them as they are.
	const tick = 20 * time.Millisecond
	changed := !w.looked || w.racy || (info == nil) != (w.info == nil) || info != nil && !disk.Unchanged(w.info, info)
	w.looked, w.info, w.racy = true, info, info != nil && time.Since(info.ModTime()).Abs() < tick
	return changed
}
