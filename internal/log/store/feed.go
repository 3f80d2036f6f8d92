package store

import (
	"bytes"
	"errors"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"audit-logger/internal/log/record"
)

// usualChunk keeps a chunk within a core's cache between reading and scanning it.
const usualChunk = 256 << 10

// feed cuts a file into chunks of whole lines.
type feed struct {
	source *Source
	file   *File
	last   bool      // no file comes after it
	end    *position // nil unless the source is followed

	handle   *os.File
	regular  bool
	reader   io.Reader // nil until the file is open
	ended    bool
	skipping bool // inside a line that is too long
	*buffers
}

// buffers go from one feed to the next.
type buffers struct {
	unzipper unzipper
	carry    []byte // the start of a line that the last chunk had no room for
}

var spareBuffers = sync.Pool{New: func() any { return new(buffers) }}

// next fills an empty chunk, or returns io.EOF.
func (f *feed) next(c *Chunk) error {
	if f.reader == nil {
		if err := f.open(); err != nil {
			return err
		}
	}
	c.File = f.file
	for len(c.Data) == 0 && c.Fault == nil {
		if f.ended {
			return io.EOF
		}
		f.fill(c)
	}
	return nil
}

func (f *feed) open() (err error) {
	f.buffers = spareBuffers.Get().(*buffers)
	f.carry = f.carry[:0]
	if f.file.Path == Stdin {
		f.reader, _ = f.unzipper.of(f.source.Stdin)
		return nil
	}
	if f.handle, err = f.file.open(); err != nil {
		return err
	}
	info, err := f.handle.Stat()
	if err != nil {
		return err
	}
	f.regular = info.Mode().IsRegular()
	f.end.opened(f.file, info)
	if f.file.offset > 0 {
		f.reader = io.NewSectionReader(f.handle, f.file.offset, 1<<62)
		return nil
	}
	f.reader, _ = f.unzipper.of(fromStart(f.handle))
	return nil
}

func (f *feed) close() {
	if f.handle != nil {
		_ = f.handle.Close()
	}
	if f.buffers != nil {
		spareBuffers.Put(f.buffers)
	}
	f.handle, f.buffers, f.ended = nil, nil, true
}

// fill reads on until it has a whole line or the file ends.
func (f *feed) fill(c *Chunk) {
	buf := append(slices.Grow(c.buf[:0], f.source.ChunkSize), f.carry...)
	defer func() { c.buf = buf }()
	f.carry = f.carry[:0]
	for waited := false; ; {
		if len(buf) == cap(buf) {
			buf = slices.Grow(buf, min(len(buf), 1<<20))
		}
		old := len(buf)
		n, err := f.read(buf[old:min(cap(buf), old+f.source.ChunkSize)])
		buf = buf[:old+n]
		first := bytes.IndexByte(buf[old:], '\n')
		if f.skipping || first < 0 && len(buf) > record.MaxLine || first >= 0 && old+first > record.MaxLine {
			if f.skipping = first < 0 && err == nil; f.skipping {
				f.end.skip(len(buf))
				buf = buf[:0]
				continue
			}
			c.Fault = ErrLineSize
			rest := len(buf)
			if first >= 0 {
				rest = old + first + 1
			}
			f.end.skip(rest)
			f.reader = io.MultiReader(bytes.NewReader(bytes.Clone(buf[rest:])), f.reader)
			return
		}
		if first >= 0 {
			end := linesEnd(buf)
			c.Data, f.carry = buf[:end], append(f.carry, buf[end:]...)
			f.end.advance(c.Data)
			if f.regular && len(f.carry) == 0 && errors.Is(err, io.EOF) {
				f.close()
			}
			return
		}
		switch {
		case err == nil:
			continue
		case !errors.Is(err, io.EOF):
			c.Fault = err
		case f.source.Follow && f.last && !f.file.piped:
			// The rest of the line may be on its way.
		case len(buf) > 0 && f.file.Current() && (!waited || n > 0):
			waited = true
			time.Sleep(50 * time.Millisecond) // a writer may be in the middle of it
			continue
		default:
			c.Data = buf
		}
		f.close()
		return
	}
}

// read fills b from a file, but takes what a pipe has, so that a slow producer's lines are not held back.
func (f *feed) read(b []byte) (n int, err error) {
	for n < len(b) && err == nil && (f.regular || n == 0) {
		var more int
		more, err = f.reader.Read(b[n:])
		n += more
	}
	return n, err
}

// linesEnd returns the index after the last newline, which there must be.
// bytes.LastIndexByte takes a byte at a time, and a line may be long.
func linesEnd(b []byte) int {
	const step = 512
	for len(b) > step && bytes.IndexByte(b[len(b)-step:], '\n') < 0 {
		b = b[:len(b)-step]
	}
	return bytes.LastIndexByte(b, '\n') + 1
}
