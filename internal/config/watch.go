package config

import (
	"io/fs"
	"os"
	"time"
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
	changed := !w.looked || w.racy || (info == nil) != (w.info == nil) || info != nil && !Unchanged(w.info, info)
	w.looked, w.info, w.racy = true, info, info != nil && time.Since(info.ModTime()).Abs() < tick
	return changed
}

// Unchanged reports whether two looks at a path saw the same file in the same state.
func Unchanged(a, b fs.FileInfo) bool {
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime()) && a.Mode() == b.Mode()
}
