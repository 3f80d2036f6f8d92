package ui

import (
	"fmt"
	"hash/maphash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"audit-logger/internal/log/store"
)

// clockTick is how coarse a file system's times may be. Within it, a second change can have the time of the first.
const clockTick = 2 * time.Second

// version names a state of the log.
type version struct {
	// Edition changes with anything but an append: an edit, an erase, a rotation, other keys or settings.
	Edition int64 `json:"edition"`
	// Growth changes with an append.
	Growth int64 `json:"growth"`
}

// watcher tells a log that has only grown from one that has changed.
type watcher struct {
	mu      sync.Mutex
	version version
	closed  string // the stamps of all the files that should not change
	growing string // those of the current file and the head
	size    int64  // of the current file,
	sum     uint64 // and its hash
	hash    maphash.Hash
}

// version returns the state of the log now.
func (s *Server) version() version {
	w := &s.watcher
	w.mu.Lock()
	defer w.mu.Unlock()
	current := currentFile(&s.Source)
	places := append([]string{s.Source.Dir, s.Paths.Keys(), s.Paths.Config()}, s.Source.Paths...)
	closed, growing := stamps(places, current), stamps([]string{current, s.Paths.Head()}, "")
	edited := closed != w.closed
	if info, err := os.Stat(current); growing != w.growing || err == nil && justChanged(info) {
		edited = !w.takeIn(current) || edited
	}
	if edited {
		w.version.Edition++
	}
	if growing != w.growing {
		w.version.Growth++
	}
	w.closed, w.growing = closed, growing
	return w.version
}

// currentFile returns the one file of a source that may be appended to.
func currentFile(source *store.Source) string {
	if len(source.Paths) == 0 {
		return filepath.Join(source.Dir, store.CurrentName)
	}
	last := source.Paths[len(source.Paths)-1]
	if filepath.Base(last) == store.CurrentName {
		return last
	}
	return filepath.Join(last, store.CurrentName)
}

func justChanged(info fs.FileInfo) bool { return time.Since(time.Unix(0, changedAt(info))) < clockTick }

// takeIn reads the current file, and reports whether it still starts with all that it held before.
func (w *watcher) takeIn(path string) (onlyGrew bool) {
	sizeBefore, sumBefore := w.size, w.sum
	w.size, w.sum = 0, 0
	f, err := os.Open(path)
	if err != nil {
		return sizeBefore == 0
	}
	defer f.Close()
	sum := &w.hash // its seed is secret, so no edit can be made to match
	sum.Reset()
	kept, _ := io.CopyN(sum, f, sizeBefore) // a file that cannot be read comes out short
	onlyGrew = sizeBefore == 0 || kept == sizeBefore && sum.Sum64() == sumBefore
	gained, _ := io.Copy(sum, f)
	w.size, w.sum = kept+gained, sum.Sum64()
	return onlyGrew
}

// stamps spells out the size and last change of some files, and of those in some folders.
func stamps(places []string, except string) string {
	var all strings.Builder
	stamp := func(path string) {
		if info, err := os.Stat(path); err == nil && !info.IsDir() && path != except {
			fmt.Fprintln(&all, path, info.Size(), changedAt(info))
		}
	}
	for _, place := range places {
		stamp(place)
		entries, _ := os.ReadDir(place) // it may be a file, or not be there
		for _, entry := range entries {
			stamp(filepath.Join(place, entry.Name()))
		}
	}
	return all.String()
}
