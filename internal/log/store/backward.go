package store

import (
	"bytes"
	"errors"
	"io"
	"os"
	"slices"

	"audit-logger/internal/log/record"
)

// Backward calls visit with each record that keep accepts, newest first, and
// reads no further than it must. Keep may be nil. The record is reused: Clone
// it to keep it.
func (s Source) Backward(keep func(line []byte) bool, visit func(*record.Record) error) error {
	s.reportOddFiles()
	filter := newFilter(&s)
	var r record.Record
	return s.reverseLines(func(f *File, line []byte) error {
		damaged := func(_ int, err error) { s.report(Place{Path: f.Path}, err) }
		line, err := filter.admit(filter.unlock(line, damaged))
		if line != nil && (keep == nil || keep(line)) {
			if err = r.Decode(line); err == nil {
				return visit(&r)
			}
		}
		if err != nil {
			damaged(0, err)
		}
		return nil
	})
}

// Last returns the newest well-framed sealed line, whatever the source's bounds, or nil. It proves nothing.
func (s Source) Last() (last *record.Line, err error) {
	whole := Source{Dir: s.Dir, Paths: s.Paths, Stdin: s.Stdin}
	err = whole.reverseLines(func(_ *File, line []byte) error {
		if l, splitErr := record.Split(bytes.Clone(line)); splitErr == nil {
			last = &l
			return ErrStop
		}
		return nil
	})
	return last, err
}

func (s *Source) reverseLines(visit func(*File, []byte) error) error {
	done, err := s.Spool()
	if err != nil {
		return err
	}
	defer done()
	var places []*reverseLog
	defer func() {
		for _, place := range places {
			place.close()
		}
	}()
	err = s.each(func(dir string) error {
		places = append(places, openReverse(dir, s.wants))
		return nil
	}, func(f *File) { places = append(places, &reverseLog{files: []*File{f}, ordered: true}) })
	for i := len(places) - 1; i >= 0 && err == nil; {
		var line []byte
		switch line, err = places[i].previous(); {
		case errors.Is(err, io.EOF):
			i, err = i-1, nil
		case errors.Is(err, ErrLineSize):
			s.report(Place{Path: places[i].file.Path}, err)
			err = nil
		case err == nil:
			err = visit(places[i].file, line)
		}
	}
	if errors.Is(err, ErrStop) {
		return nil
	}
	return err
}

// reverseLog reads a folder's lines from the newest. Its cost does not grow
// with the number of days: it opens them all only if their names mislead.
type reverseLog struct {
	files   []*File // unread, oldest first
	ordered bool    // by first "seq", not only by name
	list    func() ([]*File, error)
	stopAt  func(*File) bool // if set, ends the reading before a file

	file   *File
	lines  *reverseFile
	oldest int64 // the last "seq" that was read
}

// openReverse lists the folder only once the current file has been read, which most callers never get to.
func openReverse(dir string, want func(*File) bool) *reverseLog {
	r := &reverseLog{}
	current, opened := holdCurrent(dir)
	if current != nil {
		r.files = []*File{current}
	}
	r.list = func() ([]*File, error) {
		return settled(dir, func(files []*File) ([]*File, error) {
			files = byName(files, want)
			if current == nil {
				return files, nil
			}
			// After a rotation, what has been read has another name.
			if opening(current.Path) != opened || opened == "" && r.oldest > 0 {
				if err := order(files); err != nil {
					return nil, err
				}
			}
			return slices.DeleteFunc(files, func(f *File) bool {
				read := f.Current() || r.oldest > 0 && f.First >= r.oldest
				if read {
					release([]*File{f})
				}
				return read
			}), nil
		})
	}
	return r
}

// byName puts files in the order that their names suggest.
func byName(files []*File, want func(*File) bool) []*File {
	var legacy, rest []*File
	for _, f := range files {
		switch {
		case !f.Current() && !want(f):
		case f.Legacy():
			legacy = append(legacy, f)
		default:
			rest = append(rest, f)
		}
	}
	return slices.Concat(legacy, rest)
}

// previous returns the line before the last one returned, unpadded and not blank, or io.EOF.
func (r *reverseLog) previous() ([]byte, error) {
	fresh := false // no line of this file has been returned
	for {
		if r.lines == nil {
			fresh = true
			if err := r.openPrevious(); err != nil {
				return nil, err
			}
		}
		line, err := r.lines.previous()
		if errors.Is(err, io.EOF) {
			r.closeFile()
			continue
		}
		line = Unpad(line)
		if err == nil && len(line) == 0 {
			continue
		}
		seq, _ := record.Peek(line)
		if fresh && !r.ordered && !r.file.Current() && (seq == 0 || seq != r.oldest-1) {
			r.file.held, r.lines = r.lines.file, nil
			r.files, r.ordered = append(r.files, r.file), true
			if err := order(r.files); err != nil {
				return nil, err
			}
			continue
		}
		if seq > 0 {
			r.oldest = seq
		}
		return line, err
	}
}

func (r *reverseLog) openPrevious() (err error) {
	if len(r.files) == 0 && r.list != nil {
		r.files, err = r.list()
		r.list = nil
		if err != nil {
			return err
		}
	}
	if len(r.files) == 0 || r.stopAt != nil && r.stopAt(r.files[len(r.files)-1]) {
		return io.EOF
	}
	r.files, r.file = r.files[:len(r.files)-1], r.files[len(r.files)-1]
	file, err := r.file.open()
	if err != nil {
		return err
	}
	r.lines = newReverseFile(file, -1)
	return nil
}

func (r *reverseLog) closeFile() {
	if r.lines != nil {
		_ = r.lines.file.Close()
		if archive, ok := r.lines.from.(*gzipAt); ok {
			archive.close()
		}
		r.lines = nil
	}
}

func (r *reverseLog) close() {
	r.closeFile()
	release(r.files)
}

// reverseFile reads one file's lines from the last.
type reverseFile struct {
	file   *os.File
	from   io.ReaderAt
	offset int64  // of buf in the file
	buf    []byte // ends where the next line ends
	starts []int  // of the whole lines in buf
	block  int
	err    error
}

// newReverseFile starts at size, or at the file's end if size is negative.
func newReverseFile(file *os.File, size int64) *reverseFile {
	r := &reverseFile{file: file, from: file, offset: size, block: 4 << 10}
	if size >= 0 {
		return r
	}
	if unzipped, zipped := unzip(io.NewSectionReader(file, 0, 1<<62)); zipped {
		r.from, r.offset = newGzipAt(file, unzipped)
	} else {
		r.offset, r.err = file.Seek(0, io.SeekEnd)
	}
	return r
}

func (r *reverseFile) previous() ([]byte, error) {
	tooLong := false
	for len(r.starts) == 0 {
		if r.err != nil {
			return nil, r.err
		}
		if r.offset == 0 && len(r.buf) == 0 {
			return nil, io.EOF
		}
		if len(r.buf) > record.MaxLine+1 {
			tooLong, r.buf = true, r.buf[:1]
		}
		r.extend()
	}
	last := len(r.starts) - 1
	line := bytes.TrimSuffix(r.buf[r.starts[last]:], []byte{'\n'})
	r.buf, r.starts = r.buf[:r.starts[last]], r.starts[:last]
	if tooLong || len(line) > record.MaxLine {
		return nil, ErrLineSize
	}
	return line, nil
}

// extend reads the block before buf. Blocks start small, since most callers want only a few lines.
func (r *reverseFile) extend() {
	kept := len(r.buf)
	n := int(min(r.offset, int64(max(r.block, kept))))
	r.block = min(4*r.block, 64<<10)
	r.buf = slices.Grow(r.buf, n)[:n+kept]
	copy(r.buf[n:], r.buf[:kept])
	r.offset -= int64(n)
	if _, err := r.from.ReadAt(r.buf[:n], r.offset); err != nil {
		r.err = &os.PathError{Op: "read", Path: r.file.Name(), Err: errors.New(err.Error())}
		return
	}
	if r.offset == 0 {
		r.starts = append(r.starts, 0)
	}
	for at := 0; ; {
		i := bytes.IndexByte(r.buf[at:len(r.buf)-1], '\n')
		if i < 0 {
			return
		}
		at += i + 1
		r.starts = append(r.starts, at)
	}
}
