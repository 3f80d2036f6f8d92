package ui

import (
	"hash/maphash"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"audit-logger/internal/log/store"
)

// clockTick is how coarse a file system's times may be. Within it, a second change can have the time of the first.
const clockTick = 2 * time.Second

// version names a state of the log.
type version struct {
	// Edition changes with anything but growth: an edit, an erase, a prune, other keys or settings.
	Edition int64 `json:"edition"`
	// Growth changes with an append or a rotation.
	Growth int64 `json:"growth"`
}

// stamp is a file's size and last change.
type stamp struct{ size, changed int64 }

// sight is what one look at the files has found.
type sight struct {
	at     time.Time
	stamps map[string]stamp // of all files
	fixed  map[string]stamp // of those that should never change
	// size and sum are of the newest files, unzipped and joined.
	size int64
	sum  uint64
}

// watcher tells a log that has only grown from one that has changed.
type watcher struct {
	mu      sync.Mutex
	version version
	last    sight
}

// seed is secret, so that no edit can be made to match a sum.
var seed = sync.OnceValue(maphash.MakeSeed)

// version returns the state of the log now.
func (s *Server) version() version {
	w := &s.watcher
	w.mu.Lock()
	defer w.mu.Unlock()
	now := s.glance()
	if maps.Equal(now.stamps, w.last.stamps) && !w.last.tooSoon() {
		return w.version
	}
	onlyGrew := s.compare(&now, &w.last)
	// What looks like an edit may be a rotation that is under way.
	for try := 0; try < 3 && !onlyGrew; try++ {
		again := s.glance()
		if maps.Equal(again.stamps, now.stamps) {
			break
		}
		now = again
		onlyGrew = s.compare(&now, &w.last)
	}
	if !onlyGrew {
		w.version.Edition++
	}
	if !maps.Equal(now.stamps, w.last.stamps) || now.size != w.last.size {
		w.version.Growth++
	}
	w.last = now
	return w.version
}

// distrust starts a new edition, for a change that the files' times have not shown.
func (w *watcher) distrust() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.version.Edition++
}

// tooSoon reports whether a file was seen so soon after a change that its stamp may hide another.
func (s *sight) tooSoon() bool {
	for _, each := range s.stamps {
		if s.at.Sub(time.Unix(0, each.changed)).Abs() < clockTick {
			return true
		}
	}
	return false
}

func (s *Server) places() []string {
	if len(s.Source.Paths) > 0 {
		return s.Source.Paths
	}
	return []string{s.Source.Dir}
}

// glance takes the stamps of the log, the keys and the settings.
func (s *Server) glance() sight {
	now := sight{at: time.Now(), stamps: map[string]stamp{}}
	take := func(path string) {
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			now.stamps[filepath.Clean(path)] = stamp{info.Size(), changedAt(info)}
		}
	}
	for _, place := range append([]string{s.Paths.Keys(), s.Paths.Config(), s.Paths.Head()}, s.places()...) {
		take(place)
		entries, _ := os.ReadDir(place) // it may be a file, or not be there
		for _, entry := range entries {
			if isTemporary := strings.HasPrefix(entry.Name(), "."); !isTemporary {
				take(filepath.Join(place, entry.Name()))
			}
		}
	}
	return now
}

// compare completes a glance, and reports whether the log holds all that it did before, and only more at its end.
func (s *Server) compare(now, before *sight) (onlyGrew bool) {
	files := s.logFiles()
	newest := newestOf(files)
	now.fixed = without(now.stamps, newest)
	delete(now.fixed, filepath.Clean(s.Paths.Head()))
	// Those that were the newest, and all since, must start with what was there.
	recent := slices.DeleteFunc(slices.Clone(files), func(f *store.File) bool {
		_, wasFixed := before.fixed[f.Path]
		return wasFixed && !slices.Contains(newest, f)
	})
	if before.stamps == nil || !maps.Equal(without(now.fixed, recent), before.fixed) {
		now.size, now.sum, _ = digest(newest, len(newest), sight{})
		return false
	}
	now.size, now.sum, onlyGrew = digest(recent, len(newest), *before)
	return onlyGrew
}

// newestOf returns the files that are known by their content, since they are yet to be appended to, renamed or
// gzipped. A day is gzipped once the writers' window has left it, which may be only after the next rotation.
func newestOf(files []*store.File) []*store.File {
	lastClosed := max(0, len(files)-2)
	first := lastClosed
	for first > 0 && files[first].First > max(0, files[lastClosed].First-store.WindowSize) {
		first--
	}
	return files[first:]
}

// logFiles lists what is read, in order.
func (s *Server) logFiles() (files []*store.File) {
	for _, place := range s.places() {
		if info, err := os.Stat(place); err == nil && !info.IsDir() {
			files = append(files, &store.File{Path: filepath.Clean(place)})
			continue
		}
		listed, _ := store.List(place) // each view reports that itself
		files = append(files, listed...)
	}
	return files
}

// without returns the stamps of all but some files.
func without(stamps map[string]stamp, files []*store.File) map[string]stamp {
	rest := maps.Clone(stamps)
	for _, f := range files {
		delete(rest, f.Path)
		delete(rest, f.Twin)
	}
	return rest
}

// digest returns the size and sum of the last n files, and whether all of them start as they did before.
func digest(files []*store.File, n int, before sight) (size int64, sum uint64, sameStart bool) {
	var start, newest maphash.Hash
	start.SetSeed(seed())
	newest.SetSeed(seed())
	unmatched, buffer := before.size, make([]byte, 256<<10)
	for i, f := range files {
		content, err := f.Open()
		if err != nil {
			continue // a file that cannot be read comes out short
		}
		for err == nil {
			var read int
			read, err = io.ReadFull(content, buffer)
			old := min(int64(read), unmatched)
			_, _ = start.Write(buffer[:old])
			unmatched -= old
			if i >= len(files)-n {
				_, _ = newest.Write(buffer[:read])
				size += int64(read)
			}
		}
		_ = content.Close()
	}
	return size, newest.Sum64(), unmatched == 0 && (before.size == 0 || start.Sum64() == before.sum)
}
