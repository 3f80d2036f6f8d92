package store

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"io/fs"

	"github.com/klauspost/compress/gzip"
)

// unzipper holds the buffers that reading a file takes.
type unzipper struct {
	buffered *bufio.Reader
	gzip     gzip.Reader
}

// unzip returns r's bytes, unzipped if they are gzip's.
func unzip(r io.Reader) (unzipped io.Reader, zipped bool) { return new(unzipper).of(r) }

// of is unzip. The reader that it gave before must not be used again.
func (u *unzipper) of(r io.Reader) (unzipped io.Reader, zipped bool) {
	if u.buffered == nil {
		u.buffered = bufio.NewReaderSize(nil, 16<<10)
	}
	u.buffered.Reset(r)
	if magic, _ := u.buffered.Peek(2); !isGzip(magic) {
		return u.buffered, false
	}
	if err := u.gzip.Reset(u.buffered); err != nil {
		return failed{err}, true
	}
	return &u.gzip, true
}

func isGzip(start []byte) bool { return bytes.HasPrefix(start, []byte{0x1f, 0x8b}) }

type failed struct{ err error }

func (f failed) Read([]byte) (int, error) { return 0, f.err }

// UntilBroken reads a damaged archive as if it ended where it breaks off. A failure of the disk is still an error.
func UntilBroken(r io.Reader) *Salvage { return &Salvage{from: r} }

// Salvage is the reader that UntilBroken returns.
type Salvage struct {
	// Broken says that the archive has broken off.
	Broken bool
	from   io.Reader
}

func (s *Salvage) Read(b []byte) (int, error) {
	n, err := s.from.Read(b)
	if err != nil && !errors.Is(err, io.EOF) && !errors.As(err, new(*fs.PathError)) {
		s.Broken, err = true, io.EOF
	}
	return n, err
}
