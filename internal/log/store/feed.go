package store

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"time"

	"audit-logger/internal/log/disk"
	"audit-logger/internal/log/record"
)

// chunkSize keeps a chunk within a core's cache between reading and scanning it.
const chunkSize = 256 << 10

// feed cuts files into chunks of whole lines, one after another.
type feed struct {
	source *Source
	queue  []*File
	ahead  ahead

	file     *File // nil between files
	handle   *os.File
	info     fs.FileInfo
	reader   io.Reader
	carry    []byte // the start of a line that the last chunk had no room for
	skipping bool   // inside a line that is too long
	end      position
}

// position is how far a file has been read, for a follower to resume.
type position struct {
	info   fs.FileInfo
	offset int64
	last   []byte // the last whole line, with its newline
	sealed []byte // the last sealed line of any file

	read map[string]fs.FileInfo // each file as it was when it was opened
}

// seen reports whether a file has been read as it is now, under any name.
func (p *position) seen(f *File) bool {
	now, err := disk.Identify(f.Path)
	if err != nil {
		return false
	}
	for _, then := range p.read {
		if os.SameFile(then, now) && then.Size() == now.Size() && then.ModTime().Equal(now.ModTime()) {
			return true
		}
	}
	return false
}

// next fills c, and returns io.EOF after the last file.
func (f *feed) next(c *Chunk) error {
	c.Data, c.Fault, c.problems = nil, nil, c.problems[:0]
	for len(c.Data) == 0 && c.Fault == nil {
		if f.file == nil {
			if err := f.openNext(); err != nil {
				return err
			}
		}
		c.File = f.file
		f.fill(c)
	}
	return nil
}

func (f *feed) openNext() (err error) {
	if len(f.queue) == 0 {
		return io.EOF
	}
	file := f.queue[0]
	f.queue, f.carry, f.skipping, f.info = f.queue[1:], f.carry[:0], false, nil
	if file.Path == Stdin {
		f.file = file
		f.reader, _ = unzip(f.source.Stdin)
		return nil
	}
	early := f.ahead.take(file)
	if early != nil {
		f.handle = early.handle
	} else if f.handle, err = file.open(); err != nil {
		return err
	}
	f.ahead.begin(f.queue)
	f.file = file
	if f.info, err = f.handle.Stat(); err != nil {
		return err
	}
	if f.source.Follow {
		f.end.read[file.Path] = f.info
	}
	if file.offset > 0 {
		f.reader = f.handle
		_, err = f.handle.Seek(file.offset, io.SeekStart)
		return err
	}
	if early != nil {
		f.reader = <-early.reader
	} else {
		f.reader, _ = unzip(fromStart(f.handle))
	}
	f.end.info, f.end.offset, f.end.last = f.info, 0, f.end.last[:0]
	return nil
}

func (f *feed) closeFile() {
	if f.handle != nil {
		_ = f.handle.Close()
	}
	f.file, f.handle = nil, nil
}

// fill reads on until it has a whole line or the file ends.
func (f *feed) fill(c *Chunk) {
	buf := append(slices.Grow(c.buf[:0], chunkSize), f.carry...)
	defer func() { c.buf = buf }()
	f.carry = f.carry[:0]
	for waited := false; ; {
		if len(buf) == cap(buf) {
			buf = slices.Grow(buf, min(len(buf), 1<<20))
		}
		old := len(buf)
		n, err := f.read(buf[old:min(cap(buf), old+chunkSize)])
		buf = buf[:old+n]
		first := bytes.IndexByte(buf[old:], '\n')
		if f.skipping || first < 0 && len(buf) > record.MaxLine || first >= 0 && old+first > record.MaxLine {
			if f.skipping = first < 0 && err == nil; f.skipping {
				f.end.offset += int64(len(buf))
				buf = buf[:0]
				continue
			}
			c.Fault, f.end.last = ErrLineSize, f.end.last[:0]
			rest := len(buf)
			if first >= 0 {
				rest = old + first + 1
			}
			f.end.offset += int64(rest)
			f.reader = io.MultiReader(bytes.NewReader(bytes.Clone(buf[rest:])), f.reader)
			return
		}
		if first >= 0 {
			end := bytes.LastIndexByte(buf, '\n') + 1
			c.Data, f.carry = buf[:end], append(f.carry, buf[end:]...)
			f.advance(c.Data)
			return
		}
		switch {
		case err == nil:
			continue
		case !errors.Is(err, io.EOF):
			c.Fault = err
		case f.source.Follow && len(f.queue) == 0 && !f.file.piped:
			// The rest of the line may be on its way.
		case len(buf) > 0 && f.file.Current() && (!waited || n > 0):
			waited = true
			time.Sleep(50 * time.Millisecond) // a writer may be in the middle of it
			continue
		default:
			c.Data = buf
		}
		f.closeFile()
		return
	}
}

// read fills b from a file, but takes what a pipe has, so that a slow producer's lines are not held back.
func (f *feed) read(b []byte) (n int, err error) {
	whole := f.info != nil && f.info.Mode().IsRegular()
	for n < len(b) && err == nil && (whole || n == 0) {
		var more int
		more, err = f.reader.Read(b[n:])
		n += more
	}
	return n, err
}

func (f *feed) advance(data []byte) {
	if !f.source.Follow {
		return
	}
	f.end.offset += int64(len(data))
	f.end.last = append(f.end.last[:0], data[bytes.LastIndexByte(data[:len(data)-1], '\n')+1:]...)
	for end := len(data) - 1; end > 0; {
		start := bytes.LastIndexByte(data[:end], '\n') + 1
		if l, err := record.Split(data[start:end]); err == nil {
			f.end.sealed = l.Head()
			return
		}
		end = start - 1
	}
}
