package store

import (
	"errors"
	"io"
	"os"
	"strings"
	"time"
)

// tailSize is how much of an archive's end is kept in memory, which is all that most readers want.
const tailSize = 4 << 20

// gzipAt serves falling offsets of a gzipped file. Whoever reads past its tail gets a private unzipped copy.
type gzipAt struct {
	file  *os.File
	size  int64
	tail  []byte // a ring: the byte at an offset is at offset % tailSize
	spill *os.File
}

// newGzipAt reads a damaged archive as far as it goes: the forward scan is the one to report it.
func newGzipAt(file *os.File, unzipped io.Reader) (_ *gzipAt, size int64) {
	g := &gzipAt{file: file, tail: make([]byte, tailSize)}
	for {
		n, err := unzipped.Read(g.tail[g.size%tailSize:])
		if g.size += int64(n); err != nil {
			return g, g.size
		}
	}
}

func (g *gzipAt) ReadAt(b []byte, at int64) (n int, err error) {
	if at >= g.size-tailSize {
		n = copy(b, g.tail[at%tailSize:])
		return n + copy(b[n:], g.tail), nil
	}
	if g.spill == nil {
		g.spill, _, err = TempFile()
		if err != nil {
			return 0, err
		}
		unzipped, _ := unzip(io.NewSectionReader(g.file, 0, 1<<62))
		if n, err := io.CopyN(g.spill, unzipped, g.size); n < g.size {
			return 0, errors.Join(errors.New("cannot unzip it to a temporary file"), err)
		}
	}
	return g.spill.ReadAt(b, at)
}

func (g *gzipAt) close() {
	if g.spill != nil {
		_ = g.spill.Close()
	}
}

// coldArchive reports whether a file is too costly for a writer to search for
// causes: each new process would unzip all of it, for runs that ended long ago.
func coldArchive(f *File, now time.Time) bool {
	if !strings.HasSuffix(f.Path, ".gz") {
		return false
	}
	info, err := os.Stat(f.Path)
	return err == nil && info.Size() > 128<<10 && now.Sub(info.ModTime()) > time.Hour
}
