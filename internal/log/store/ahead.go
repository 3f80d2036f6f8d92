package store

import (
	"bytes"
	"io"
	"os"
	"strings"
)

const (
	// aheadFiles is how many archives are unzipped beside the one that is being read, and aheadSize how much of each.
	aheadFiles = 3
	aheadSize  = 4 << 20
)

// ahead unzips the starts of the next archives side by side, since one gzip stream can use only one core.
type ahead struct {
	begun map[*File]*early
	spare [][]byte
	inUse []byte // by the archive that is being read
}

// early is an archive that was opened before its turn.
type early struct {
	handle *os.File
	buf    []byte
	reader chan io.Reader
}

// begin starts on the archives at the front of a queue. One that does not open is left for its turn to report.
func (a *ahead) begin(queue []*File) {
	for _, file := range queue[:min(len(queue), aheadFiles)] {
		if !strings.HasSuffix(file.Path, ".gz") || file.piped || file.offset > 0 || a.begun[file] != nil {
			continue
		}
		handle, err := file.open()
		if err != nil {
			return
		}
		e := &early{handle: handle, buf: a.buffer(), reader: make(chan io.Reader, 1)}
		if a.begun == nil {
			a.begun = map[*File]*early{}
		}
		a.begun[file] = e
		go func() {
			unzipped, _ := unzip(fromStart(handle))
			n, _ := io.ReadFull(unzipped, e.buf) // the next read gives the same error
			e.reader <- io.MultiReader(bytes.NewReader(e.buf[:n]), unzipped)
		}()
	}
}

func (a *ahead) buffer() []byte {
	if n := len(a.spare) - 1; n >= 0 {
		buf := a.spare[n]
		a.spare = a.spare[:n]
		return buf
	}
	return make([]byte, aheadSize)
}

// take returns a file that was begun, or nil. The one taken before it must not be read again.
func (a *ahead) take(file *File) *early {
	if a.inUse != nil {
		a.spare, a.inUse = append(a.spare, a.inUse), nil
	}
	e := a.begun[file]
	if e != nil {
		a.inUse = e.buf
		delete(a.begun, file)
	}
	return e
}

func (a *ahead) close() {
	for _, e := range a.begun {
		_ = e.handle.Close()
	}
	clear(a.begun)
}
